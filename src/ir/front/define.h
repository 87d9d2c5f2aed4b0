/* Building a module: its symbols, and the definitions of data and functions with their linkage.
 *
 * aggregate.h adds its types, link.h joins its files, and body.h builds a function once the
 * compiler asks the front end for it. */
#ifndef PHIAL_IR_FRONT_DEFINE_H
#define PHIAL_IR_FRONT_DEFINE_H

#include "ir/front/limits.h"
#include "ir/module.h"

/* A module with only the known symbols. */
void ph_module_init(struct module *module, const struct front_end *front_end, struct arena *arena);

/* A new symbol, even if another has its name. That is not copied, is not empty, and has no control
 * character. `quoted` is what ph_needs_quotes() says of it. */
symbol_index ph_add_symbol(struct module *module, struct string name, bool quoted);
bool ph_needs_quotes(struct string name);

/* `path` is not copied. */
file_index ph_add_debug_file(struct module *module, struct string path);

/* Adds a definition. A second one of a symbol fails with PHIAL_ERR_INPUT, unless both are common:
 * the first then grows to hold either. */
void ph_define(struct module *module, const struct definition *definition);

/* ---- Functions ------------------------------------------------------------------------------ */

static inline bool has_linkage_of_data(const struct definition *definition)
{
    return definition->thread || definition->common;
}

/* Makes `definition`, which has no linkage of data, that of a function. `references` are copied. */
void ph_offer_function(struct module *module, struct definition *definition, const void *recipe,
                       uint32_t size, const struct reference *references, uint32_t num_references);

/* ---- Data ----------------------------------------------------------------------------------- */

/* It starts with only its `scratch`, and serves one definition after another. */
struct data_builder {
    struct arena *scratch;
    VEC(struct item) items;
    uint64_t size; /* a front end refuses more than MAX_OBJECT_SIZE */
};

static inline bool holds_only_zeros(const struct definition *definition)
{
    return definition->common;
}

static inline bool can_hold_address(unsigned size)
{
    return size >= 4;
}

static inline void add_item(struct data_builder *data, struct item item)
{
    VEC_PUSH(data->scratch, data->items, item);
    data->size += item_size(&item);
}

static inline void add_number(struct data_builder *data, unsigned size, uint64_t bits)
{
    add_item(data, (struct item){ITEM_NUMBER, (uint8_t)size, .value = bits & low_bits(8 * size)});
}

static inline void add_address(struct data_builder *data, unsigned size, symbol_index symbol,
                               uint64_t offset)
{
    assert(can_hold_address(size));
    add_item(data, (struct item){ITEM_ADDRESS, (uint8_t)size, .symbol = symbol, .value = offset});
}

/* The bytes are not copied. */
static inline void add_bytes(struct data_builder *data, struct string bytes)
{
    add_item(data, (struct item){ITEM_STRING, 1, .length = bytes.length, .bytes = bytes.at});
}

void ph_add_zeros(struct data_builder *data, uint64_t count);

/* Makes `definition` that of the items so far, which leave `data`. An `align` of 0 is the usual. */
void ph_offer_data(struct module *module, struct definition *definition, struct data_builder *data,
                   uint32_t align);

#endif
