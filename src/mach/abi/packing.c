/* The allocator writes the stack in whole words, and so does selection. So the scalars that share a
 * word are joined into a long, which travels as the first of them; the others lose their homes.
 *
 *     call $f(..., sb %a, sh %b, s %c)        at 0, 2 and 4
 *     call $f(..., l (a & 0xffff | b << 16) & 0xffffffff | bits of c << 32)
 *
 * A parameter can be read where it lies, with rubbish above it. It is taken out of its word only if
 * a tail call may write there. This comes after the optimiser, which thus sees plain scalars. */
#include "mach/abi/packing.h"

#include "base/bits.h"
#include "mach/abi/lowering.h"

static unsigned bits_below(struct passing passing)
{
    return 8 * (passing.where % 8);
}

/* The first in a word is always at its start. */
static bool follows_in_word(struct passing passing)
{
    return passing.home == HOME_STACK && passing.kind == PASS_VALUE && bits_below(passing);
}

static struct passing *params_of(const struct func *f, const struct signature *signature)
{
    return f->passings.at + signature->first;
}

static bool is_packed(const struct func *f, const struct signature *signature)
{
    for (uint32_t i = 0; signature->stack_size && i < signature->num_params; i++)
        if (follows_in_word(params_of(f, signature)[i]))
            return true;
    return false;
}

static void join_passings(struct func *f, const struct signature *signature)
{
    struct passing *params = params_of(f, signature);
    for (uint32_t i = 0, first = 0; i < signature->num_params; i++) {
        if (follows_in_word(params[i])) {
            params[i].home = HOME_UNDECIDED;
            params[first].type = TYPE_L;
        } else if (params[i].home == HOME_STACK) {
            first = i;
        }
    }
}

/* ---- Arguments ------------------------------------------------------------------------------ */

static ref widen(struct builder at, ref value, enum type type)
{
    return build_extend(at, TYPE_L, ACCESS_UW, build_cast(at, value, type, TYPE_W));
}

static void join_arguments(struct func *f, ref call)
{
    const struct signature *signature = &f->signatures.at[inst_at(f, call)->signature];
    const struct passing *params = params_of(f, signature);
    struct builder at = builder_before(f, call);
    uint32_t arguments = inst_at(f, call)->first + 1;
    bool is_wide = false;
    for (uint32_t i = 0, first = 0; i < signature->num_params; i++) {
        if (!follows_in_word(params[i])) {
            if (params[i].home == HOME_STACK)
                first = i, is_wide = false;
            continue;
        }
        unsigned shift = bits_below(params[i]);
        ref low = f->pool.at[arguments + first];
        if (!is_wide)
            low = widen(at, low, params[first].type);
        if (is_wide || shift < 32)
            low = build_with_const(at, OP_AND, TYPE_L, low, low_bits(shift));
        ref high = widen(at, f->pool.at[arguments + i], params[i].type);
        high = build_binary(at, OP_SHL, TYPE_L, high, ph_const(f, TYPE_W, shift));
        f->pool.at[arguments + first] = build_binary(at, OP_OR, TYPE_L, low, high);
        f->pool.at[arguments + i] = ph_const(f, params[i].type, 0);
        is_wide = true;
    }
}

/* ---- Parameters ----------------------------------------------------------------------------- */

static bool shares_word(const struct passing *params, uint32_t count, uint32_t first)
{
    for (uint32_t i = first + 1; i < count; i++)
        if (params[i].home == HOME_STACK)
            return follows_in_word(params[i]);
    return false;
}

static void split_params(struct func *f)
{
    const struct signature *own = &f->signatures.at[0];
    const struct passing *params = params_of(f, own);
    ref *old = NEW_ZEROED(f->arena, ref, own->num_params), body = block_at(f, 0)->first;
    for (; inst_at(f, body)->op == OP_PARAM; body = inst_at(f, body)->next)
        old[inst_at(f, body)->args[0]] = body;
    struct builder at = builder_before(f, body);
    ref word = 0;
    for (uint32_t i = 0; i < own->num_params; i++) {
        if (params[i].home != HOME_STACK)
            continue;
        if (!follows_in_word(params[i])) {
            if (!shares_word(params, own->num_params, i))
                continue;
            word = build(builder_before(f, block_at(f, 0)->first),
                         (struct inst){.op = OP_PARAM, .type = TYPE_L, .args = {i}});
        }
        if (!old[i])
            continue;
        unsigned shift = bits_below(params[i]);
        ref bits =
            shift ? build_binary(at, OP_SHR, TYPE_L, word, ph_const(f, TYPE_W, shift)) : word;
        ph_inst_unlink(f, old[i]);
        ph_take_over(at, old[i], build_cast(at, bits, TYPE_W, params[i].type));
    }
    join_passings(f, own);
}

/* ---- A function ----------------------------------------------------------------------------- */

static bool passes_on_stack(const struct func *f)
{
    for (uint32_t i = 1; i < f->signatures.count; i++)
        if (f->signatures.at[i].stack_size)
            return true;
    return false;
}

/* Calls may share a signature, so those change last. */
void ph_join_packed_words(struct func *f)
{
    if (!passes_on_stack(f))
        return;
    bool may_overwrite_params = false;
    for (ref r = 1, count = f->insts.count; r < count; r++) {
        const struct inst *inst = inst_at(f, r);
        if (inst->op != OP_CALL || inst->block == NONE)
            continue;
        const struct signature *signature = &f->signatures.at[inst->signature];
        may_overwrite_params |= signature->stack_size && inst->sub & (CALL_TAIL | CALL_MUST_TAIL);
        if (is_packed(f, signature))
            join_arguments(f, r);
    }
    if (may_overwrite_params && is_packed(f, &f->signatures.at[0]))
        split_params(f);
    for (uint32_t i = 1; i < f->signatures.count; i++)
        if (f->signatures.at[i].stack_size)
            join_passings(f, &f->signatures.at[i]);
}
