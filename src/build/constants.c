/* Constants, and the addresses of symbols. */
#include "build/quick.h"
#include "ir/floats.h"

static phial_value enter_constant(phial_builder *b, enum type type, uint64_t bits, const char *call)
{
    ENTER_AS(b, call, (phial_value){0});
    require_function(b);
    return value_handle(b, ph_const(&b->func, type, bits));
}

static phial_value constant(phial_builder *b, enum type type, uint64_t bits, const char *call)
{
    if (UNLIKELY(!has_room_for_insts(b) || !has_room_for_constants(b)))
        return enter_constant(b, type, bits, call);
    return value_handle(b, ph_const(&b->func, type, bits));
}

phial_value phial_i32(phial_builder *b, int32_t value)
{
    return constant(b, TYPE_W, (uint64_t)value, __func__);
}

phial_value phial_i64(phial_builder *b, int64_t value)
{
    return constant(b, TYPE_L, (uint64_t)value, __func__);
}

phial_value phial_f32(phial_builder *b, float value)
{
    return constant(b, TYPE_S, bits_of_single(value), __func__);
}

phial_value phial_f64(phial_builder *b, double value)
{
    return constant(b, TYPE_D, bits_of_double(value), __func__);
}

phial_value phial_host_pointer(phial_builder *b, const void *pointer)
{
    return constant(b, TYPE_L, (uintptr_t)pointer, __func__);
}

phial_value phial_host_function(phial_builder *b, phial_function function)
{
    return constant(b, TYPE_L, (uintptr_t)function, __func__);
}

phial_value phial_int(phial_builder *b, phial_type type, int64_t value)
{
    ENTER_FOR(b, phial_value);
    require_function(b);
    const struct scalar_type *scalar = ph_scalar_type(b, type);
    if (!is_integer(scalar->type))
        MISUSE(b, "the type is PHIAL_%s, but must be an integer", scalar->name);
    uint64_t bits = extend_bits((uint64_t)value, scalar->access);
    return value_handle(b, ph_const(&b->func, scalar->type, bits));
}

phial_value phial_address_of(phial_builder *b, phial_symbol symbol)
{
    ENTER_FOR(b, phial_value);
    require_function(b);
    symbol_index index = symbol_of(b, symbol);
    unsigned flags = b->flags.at[index];
    unsigned access =
        (flags & PHIAL_EXTERN ? SYMBOL_EXTERN : 0) | (flags & PHIAL_THREAD ? SYMBOL_THREAD : 0);
    return value_handle(b, address_operand(&b->body, index, access, TYPE_L, b->place));
}
