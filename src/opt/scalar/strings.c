/* Calls of memcmp, strcmp and strncmp that only ask whether their operands are equal.
 *
 * Ensures: nothing is read that the call may not read. Only what is promised to be C's is touched.
 * Method:  a memcmp of a few bytes becomes one or two loads from each side. Any other such call
 *          whose block branches on it is made only if the first bytes agree, which in a search they
 *          seldom do:
 *
 *                                           %d = sub (loadub %p), (loadub %q)
 *     %r = call $strcmp(%p, %q)    =>       jnz %d, @join, @call
 *     jnz %r, ...                   @call   %s = call $strcmp(%p, %q)
 *                                   @join   %r = phi %d, %s
 *                                           jnz %r, ...
 *
 *          Jump threading then takes the first edge past the join. */
#include "ir/build.h"
#include "ir/library.h"
#include "ir/values.h"
#include "opt/analysis/branch.h"
#include "opt/calls/shortcut.h"
#include "opt/passes.h"

enum { MOST_LOADED = 16 }; /* bytes */

struct comparison {
    ref call, left, right;
    uint64_t size; /* the most that it reads; never 0 */
    bool is_of_memory;
};

static bool takes_longs(const struct func *f, ref call, uint32_t num_params)
{
    const struct signature *signature = &f->signatures.at[inst_at(f, call)->signature];
    const struct passing *passings = f->passings.at + signature->first;
    bool fits = signature->num_params == num_params && signature->num_results == 1;
    for (uint32_t i = 0; fits && i <= num_params; i++)
        fits = passings[i].kind == PASS_VALUE &&
               passings[i].type == (i < num_params ? TYPE_L : TYPE_W);
    return fits;
}

/* Whether `result` is that of a comparison which is sure to read the first byte of each side. */
static bool read_comparison(const struct func *f, ref result, struct comparison *c)
{
    if (inst_at(f, result)->op != OP_RESULT)
        return false;
    ref call = inst_at(f, result)->args[0];
    symbol_index callee = library_callee(f, call);
    if (callee == NONE || is_safepoint(inst_at(f, call)))
        return false;
    struct string name = f->module->symbols.at[callee].name;
    bool is_of_memory = string_equal(name, STRING("memcmp"));
    bool has_size = is_of_memory || string_equal(name, STRING("strncmp"));
    if ((!has_size && !string_equal(name, STRING("strcmp"))) || !takes_longs(f, call, 2 + has_size))
        return false;
    const ref *operands = f->pool.at + inst_at(f, call)->first;
    *c = (struct comparison){call, operands[1], operands[2], UINT64_MAX, is_of_memory};
    if (has_size)
        c->size = inst_at(f, operands[3])->op == OP_CONST ? inst_at(f, operands[3])->bits : 0;
    return c->size != 0;
}

/* The value that `r` tests for 0, or else 0. */
static ref tested_by(const struct func *f, ref r)
{
    const struct inst *inst = inst_at(f, r);
    if (inst->op != OP_CMP)
        return inst->op == OP_JNZ ? inst->args[0] : 0;
    struct test test = test_of(f, r);
    return is_equality(test.condition) && !test.right && test.bound == 0 ? test.left : 0;
}

static ref build_difference(struct builder at, const struct comparison *c, enum op op,
                            enum access access, uint32_t offset)
{
    enum type type = type_of_access(access);
    ref left = build_load_as(at, type, access, c->left, (int32_t)offset);
    ref right = build_load_as(at, type, access, c->right, (int32_t)offset);
    return build_binary(at, op, type, left, right);
}

/* The last load may overlap the first. */
static void load_all(struct func *f, const struct comparison *c, ref result)
{
    struct builder at = folding_before(f, c->call);
    enum access access = widest_access((uint32_t)c->size);
    enum type type = type_of_access(access);
    uint32_t rest = (uint32_t)c->size - access_size(access);
    ref bits = build_difference(at, c, OP_XOR, access, 0);
    if (rest)
        bits = build_binary(at, OP_OR, type, bits, build_difference(at, c, OP_XOR, access, rest));
    become_copy(f, result, build_compare(at, COND_NE, type, bits, ph_const(f, type, 0)));
    ph_inst_remove(f, c->call);
}

/* `uses` is counted when it is first needed. */
static bool load_short_memory(struct func *f, block_index block, const uint32_t **uses,
                              struct arena *scratch)
{
    bool changed = false;
    FOR_INSTS (r, f, block) {
        ref result = tested_by(f, r);
        struct comparison c;
        if (!read_comparison(f, result, &c) || !c.is_of_memory || c.size > MOST_LOADED)
            continue;
        *uses = *uses ? *uses : ph_count_uses(f, scratch);
        if ((*uses)[result] == 1) {
            load_all(f, &c, result);
            changed = true;
        }
    }
    return changed;
}

static bool try_first_bytes(struct func *f, block_index block)
{
    ref condition = tested_by(f, block_at(f, block)->last);
    ref result = inst_at(f, condition)->op == OP_CMP ? tested_by(f, condition) : condition;
    struct comparison c;
    if (!read_comparison(f, result, &c) || inst_at(f, result)->block != block)
        return false;
    struct builder at = folding_before(f, c.call);
    ref difference = build_difference(at, &c, OP_SUB, ACCESS_UB, 0);
    ref agree = build_compare(at, COND_EQ, TYPE_W, difference, ph_const(f, TYPE_W, 0));
    block_index calling = ph_add_shortcut(f, c.call, agree, difference);
    block_at(f, calling)->frequency = block_at(f, block)->frequency / 2;
    return true;
}

unsigned ph_shorten_comparisons(struct func *f, const struct pass_context *context)
{
    const uint32_t *uses = NULL;
    block_index end = f->blocks.count;
    bool changed = false;
    for (block_index block = 0; block < end && context->features & HAS_UNALIGNED_ACCESS; block++)
        changed |= load_short_memory(f, block, &uses, context->scratch);
    for (block_index block = 0; block < end; block++)
        changed |= try_first_bytes(f, block);
    return changed ? CLEANUP_SIMPLIFY | CLEANUP_TIDY : 0;
}
