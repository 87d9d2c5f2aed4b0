/* Attributes stand among the linkage of a definition, or before `declare`:
 *
 *     weak hidden function $hook() { ... }
 *     assume "plain-memory" readonly data $table = { ... }
 *     noreturn cold declare $panic
 */
#include "il/attributes.h"

#include "il/print.h"
#include "ir/front/attributes.h"
#include "ir/promise.h"

static const struct {
    char word[13];
    uint8_t flag;
} words[] = {
    {"weak", ATTRIBUTE_WEAK},
    {"hidden", ATTRIBUTE_HIDDEN},
    {"readonly", ATTRIBUTE_READ_ONLY},
    {"inline", ATTRIBUTE_ALWAYS_INLINE},
    {"noinline", ATTRIBUTE_NEVER_INLINE},
    {"noreturn", ATTRIBUTE_NO_RETURN},
    {"returnstwice", ATTRIBUTE_RETURNS_TWICE},
    {"cold", ATTRIBUTE_COLD},
};

static unsigned read_promises(struct reader *reader)
{
    ph_next_token(reader);
    source_place place = place_of(&reader->lexer, reader->at);
    struct string raw = ph_quoted_at(&reader->lexer, reader->at);
    reader->at = end_of(raw) + 1;
    if (memchr(raw.at, '\0', raw.length))
        FAIL_AT(&reader->lexer, place, "a list of promises cannot hold a zero byte");
    struct arena *scratch = reader->lexer.scratch;
    const char *list = memcpy(NEW_ZEROED(scratch, char, raw.length + 1), raw.at, raw.length);
    return ph_parse_promises(scratch->fault, list, place);
}

bool ph_read_attribute(struct reader *reader, struct attributes *attributes)
{
    char first = peek(&reader->lexer, reader->at);
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (words[i].word[0] == first && ph_accept_word(reader, string_of(words[i].word))) {
            attributes->flags |= words[i].flag;
            return true;
        }
    }
    if (first != 'a' || !ph_accept_word(reader, STRING("assume")))
        return false;
    attributes->promises |= read_promises(reader);
    return true;
}

void ph_apply_attributes(struct reader *reader, struct attributes attributes, symbol_index symbol,
                         source_place place)
{
    const char *problem =
        ph_add_attributes(reader->module, symbol, attributes.flags, attributes.promises);
    if (problem)
        FAIL_AT(&reader->lexer, place, "$%.*s %s",
                NAME_ARGS(reader->module->symbols.at[symbol].name), problem);
}

static void print_declaration(struct buffer *out, const struct symbol *symbol)
{
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (symbol->attributes & words[i].flag)
            ph_put_format(out, "%s ", words[i].word);
    FOR_BITS (n, symbol->promises)
        ph_put_format(out, "assume \"%s\" ", ph_promise_name((enum promise)bit(n)));
    put_text(out, "declare ");
    ph_print_symbol(out, symbol);
    put_char(out, '\n');
}

void ph_print_declarations(struct buffer *out, const struct module *module)
{
    for (symbol_index s = 0; s < module->symbols.count; s++) {
        const struct symbol *symbol = &module->symbols.at[s];
        if (!is_known_symbol(s) || symbol->attributes || symbol->promises)
            print_declaration(out, symbol);
    }
}
