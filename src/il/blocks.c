/* The addresses of blocks, as in `$f@label`. One may come before its function, in data or in
 * another function, so they are only noted until the file ends. */
#include "il/reader.h"
#include "ir/front/indirect.h"

symbol_index ph_read_block_address(struct reader *reader, symbol_index function)
{
    struct arena *scratch = reader->lexer.scratch;
    struct block_addresses *blocks = &reader->blocks;
    source_place place = place_of(&reader->lexer, reader->at);
    struct string label = ph_name_at(&reader->lexer, reader->at);
    reader->at = end_of(label);
    if (blocks->all.count == 0)
        ph_names_init(&blocks->labels, scratch, 0);
    uint64_t key = pair_key(function, ph_intern(&blocks->labels, label));
    symbol_index *symbol = map_slot(scratch, &blocks->symbols, key);
    if (*symbol == NONE) {
        *symbol = ph_add_block_symbol(reader->module, function, label);
        VEC_PUSH(scratch, blocks->all, (struct block_address){function, *symbol, {label, place}});
    }
    return *symbol;
}

static struct definition *function_of(const struct reader *reader,
                                      const struct block_address *address)
{
    const struct symbol *symbol = &reader->module->symbols.at[address->function];
    if (symbol->definition == NONE ||
        !reader->module->definitions.at[symbol->definition].is_function)
        FAIL_AT(&reader->lexer, address->label.place,
                "$%.*s is not a function of this file, so it has no block @%.*s",
                NAME_ARGS(symbol->name), NAME_ARGS(address->label.name));
    return &reader->module->definitions.at[symbol->definition];
}

/* The reader made the function's arrays, which are constant only to the rest of the compiler. */
static void list_block(const struct reader *reader, const struct block_address *address,
                       uint32_t total)
{
    struct definition *function = function_of(reader, address);
    struct function_text *text = (struct function_text *)function->recipe;
    if (function->num_blocks == 0) {
        function->blocks = NEW(reader->arena, symbol_index, total);
        text->addressed = NEW(reader->arena, struct addressed_label, total);
    }
    ((symbol_index *)function->blocks)[function->num_blocks] = address->symbol;
    text->addressed[function->num_blocks++] = address->label;
}

void ph_define_blocks(struct reader *reader)
{
    const struct block_address *all = reader->blocks.all.at;
    uint32_t count = reader->blocks.all.count;
    struct map totals = {0};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *total = map_slot(reader->lexer.scratch, &totals, all[i].function);
        *total = *total == NONE ? 1 : *total + 1;
    }
    for (uint32_t i = 0; i < count; i++) {
        list_block(reader, &all[i], map_get(&totals, all[i].function));
        ph_define_block(reader->module, all[i].symbol, all[i].function, all[i].label.place);
    }
    reader->blocks = (struct block_addresses){0};
}
