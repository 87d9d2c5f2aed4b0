/* Adding or counting x86-64's instructions on vectors, and finding their operands. */
#include "target/amd64/vector/unit.h"

static value_id new_result(struct unit u, const struct row *row)
{
    bool defines_rm = row->form == F_EXTRACT || row->form == F_EXTRACT_IMM || row->reg == W_DIGIT;
    unsigned width = defines_rm ? row->rm : row->reg;
    if (width != W_VEC && width != W_XMM)
        return temporary(u.s);
    return ph_new_vector(u.s, width == W_VEC ? u.size : VECTOR_SIZE);
}

/* An instruction on integers or scalars has the size of a lane, and at least that of a word. */
static unsigned size_of(struct unit u, const struct row *row)
{
    if (row->reg == W_VEC || row->rm == W_VEC)
        return u.size;
    return MAX(u.lane, 4);
}

value_id ph_amd64_emit(struct unit u, unsigned row, value_id first, struct address rm, unsigned imm)
{
    if (!u.s) {
        *u.cost += !can_use(u, row) ? LACKING : row == X_PMULLD ? 2 : 1;
        return SOME_VALUE;
    }
    assert(can_use(u, row));
    value_id result = new_result(u, &ph_amd64_rows[row]);
    put(u.s, row, size_of(u, &ph_amd64_rows[row]), result, first, rm)->imm = imm;
    return result;
}

value_id ph_amd64_emit_blend(struct unit u, value_id mask, value_id yes, value_id no)
{
    if (!u.s)
        return op2(u, X_VPBLENDVB, no, yes);
    const value_id values[] = {[FROM_RESULT] = ph_new_vector(u.s, u.size),
                               [FROM_FIRST] = no,
                               [FROM_SECOND] = yes,
                               [FROM_THIRD] = mask};
    ph_add_insn(u.s, X_VPBLENDVB, u.size, &ph_amd64_forms[F_BLEND].constraints, values,
                &(struct address){0});
    return values[FROM_RESULT];
}

value_id ph_amd64_resize(struct unit u, value_id x)
{
    if (!u.s)
        return x;
    value_id result = ph_new_vector(u.s, u.size);
    put(u.s, X_RESIZE, u.size, result, 0, in_register(x));
    return result;
}

static bool is_filled(const struct vector_bytes *bytes, unsigned size, uint8_t byte)
{
    return bytes->at[0] == byte && memcmp(bytes->at, bytes->at + 1, size - 1) == 0;
}

/* The row that makes a constant from nothing, or M_NOTHING. */
static row_id maker_of(const struct vector_bytes *bytes, unsigned size)
{
    return is_filled(bytes, size, 0) ? X_ZEROF : is_filled(bytes, size, 0xff) ? X_ONES : M_NOTHING;
}

value_id ph_amd64_vector_constant(struct selector *s, const struct vector_bytes *bytes,
                                  unsigned size)
{
    row_id maker = maker_of(bytes, size);
    return ph_vector_recipe(s, size,
                            maker ? make_recipe(maker, size, in_register(0))
                                  : make_recipe(X_MOVV, size, ph_vector_literal(s, bytes, size)));
}

value_id ph_amd64_bytes(struct unit u, const struct vector_bytes *bytes)
{
    return u.s ? ph_amd64_vector_constant(u.s, bytes, u.size) : SOME_VALUE;
}

value_id ph_amd64_lanes_of(struct unit u, uint64_t bits)
{
    struct vector_bytes bytes = {0};
    for (unsigned i = 0; u.s && i < u.size; i++)
        bytes.at[i] = (uint8_t)(bits >> i % u.lane * 8);
    return ph_amd64_bytes(u, &bytes);
}

/* Only with VEX may a vector in memory be unaligned. */
struct address ph_amd64_source(struct unit u, ref r)
{
    struct vector_bytes bytes;
    if (!u.s)
        return in_register(SOME_VALUE);
    const struct inst *load = has_avx2(u) ? match_load(u.s, r) : NULL;
    if (load)
        return address_of_access(u.s, load);
    unsigned size = type_size(u.s->insts[r].type);
    if (!hoists_constants(u.s) && ph_vector_constant(u.f, r, &bytes) && !maker_of(&bytes, size))
        return ph_vector_literal(u.s, &bytes, size);
    return in_register(value_of(u.s, r));
}
