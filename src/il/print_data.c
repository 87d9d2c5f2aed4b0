/* Printing what stands outside the bodies of functions: names, strings, linkage and data. */
#include "il/print.h"
#include "ir/front/aggregate.h"
#include "ir/front/define.h"
#include "ir/front/indirect.h"
#include "ir/names.h"

static void print_name(struct buffer *out, const struct symbol *symbol)
{
    put_text(out, symbol->quoted ? "$\"" : "$");
    for (const char *at = symbol->name.at; at != end_of(symbol->name); at++) {
        if (*at == '"' || *at == '\\')
            put_char(out, '\\');
        put_char(out, *at);
    }
    put_text(out, symbol->quoted ? "\"" : "");
}

void ph_print_symbol(struct buffer *out, const struct symbol *symbol)
{
    if (!symbol->is_block) {
        print_name(out, symbol);
        return;
    }
    const char *start = symbol->name.at + strlen(BLOCK_PREFIX), *label = end_of(symbol->name);
    while (*--label != '@')
        continue;
    struct string function = {start, (uint32_t)(label - start)};
    print_name(out, &(struct symbol){.name = function, .quoted = ph_needs_quotes(function)});
    put_bytes(out, label, (size_t)(end_of(symbol->name) - label));
}

void ph_print_string(struct buffer *out, struct string bytes)
{
    put_char(out, '"');
    for (uint32_t i = 0; i < bytes.length; i++) {
        unsigned char c = (unsigned char)bytes.at[i];
        if (c < ' ' || c > '~' || c == '"' || c == '\\')
            ph_put_format(out, "\\%03o", c);
        else
            put_char(out, (char)c);
    }
    put_char(out, '"');
}

void ph_print_debug_file(struct buffer *out, const struct module *module, file_index file)
{
    put_text(out, "dbgfile ");
    ph_print_string(out, module->debug_files.at[file]);
    put_char(out, '\n');
}

void ph_print_linkage(struct buffer *out, const struct definition *definition)
{
    put_text(out, definition->exported ? "export " : "");
    put_text(out, definition->thread ? "thread " : "");
    put_text(out, definition->common ? "common " : "");
    if (!definition->section.at)
        return;
    put_text(out, "section ");
    ph_print_string(out, definition->section);
    put_char(out, ' ');
    if (definition->section_flags.at) {
        ph_print_string(out, definition->section_flags);
        put_char(out, ' ');
    }
}

/* A float is printed as its bits. */
static void print_item(struct buffer *out, const struct module *module, const struct item *item)
{
    if (item->kind == ITEM_ZEROS) {
        put_text(out, "z ");
        put_unsigned(out, item->value);
        return;
    }
    enum scalar scalar = SCALAR_B;
    while (ph_scalar_size(scalar) != item->size)
        scalar++;
    ph_put_format(out, "%c ", ph_scalar_letter(scalar));
    if (item->kind == ITEM_STRING) {
        ph_print_string(out, (struct string){item->bytes, item->length});
        return;
    }
    if (item->kind == ITEM_ADDRESS) {
        ph_print_symbol(out, &module->symbols.at[item->symbol]);
        if (item->value == 0)
            return;
        put_text(out, " + ");
    }
    put_signed(out, (int64_t)item->value);
}

void ph_print_data(struct buffer *out, const struct module *module,
                   const struct definition *definition)
{
    ph_print_linkage(out, definition);
    put_text(out, "data ");
    ph_print_symbol(out, &module->symbols.at[definition->symbol]);
    ph_put_format(out, " = align %u {", (unsigned)definition->align);
    for (uint32_t i = 0; i < definition->num_items; i++) {
        put_text(out, i ? ", " : " ");
        print_item(out, module, &definition->items[i]);
    }
    put_text(out, " }\n");
}
