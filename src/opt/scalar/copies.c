#include "opt/scalar/copies.h"

#include "ir/build.h"
#include "ir/library.h"
#include "opt/scalar/slices.h"

/* In bytes. A target may copy a blit, or store zeros, with wider registers than the IR has, so
 * those go further. */
enum { MAX_MOVE = 32, MAX_EXPANDED = 64, MAX_BLIT = 128, MAX_CLEARED = 128 };

/* All the loads come first, so the two may overlap. */
static void build_move(struct func *f, ref before, ref to, ref from, uint32_t size)
{
    ref parts[MAX_EXPANDED / 8 + 2] = {0}, *part = parts;
    assert(size <= MAX_EXPANDED);
    struct builder at = folding_before(f, before);
    for (uint32_t done = 0; done < size; done += access_size(widest_access(size - done))) {
        enum access access = widest_access(size - done);
        *part++ = build_load_as(at, type_of_access(access), access, from, (int32_t)done);
    }
    part = parts;
    for (uint32_t done = 0; done < size; done += access_size(widest_access(size - done)))
        build_store_as(at, widest_access(size - done), to, (int32_t)done, *part++);
}

static void build_fill(struct func *f, ref before, ref to, ref byte, uint32_t size)
{
    struct builder at = folding_before(f, before);
    ref value = build_extend(at, TYPE_L, ACCESS_UB, byte);
    value = build_with_const(at, OP_MUL, TYPE_L, value, UINT64_MAX / 0xff);
    for (uint32_t done = 0; done < size; done += access_size(widest_access(size - done)))
        build_store_as(at, widest_access(size - done), to, (int32_t)done, value);
}

void ph_expand_blit(struct func *f, ref blit)
{
    const struct inst *inst = inst_at(f, blit);
    build_move(f, blit, inst->args[0], inst->args[1], inst->args[2]);
    ph_inst_remove(f, blit);
}

/* Whether a call passes what the library function `symbol` takes, and expects what it returns. */
static bool fits_library_function(const struct func *f, const struct inst *call,
                                  symbol_index symbol)
{
    const struct signature *signature = &f->signatures.at[call->signature];
    const struct passing *passings = f->passings.at + signature->first;
    if (signature->num_params != 3 || signature->num_results > 1)
        return false;
    for (uint32_t i = 0; i < 3 + signature->num_results; i++) {
        bool is_byte = i == 1 && symbol == SYMBOL_MEMSET && passings[i].type == TYPE_W;
        if (passings[i].kind != PASS_VALUE || (passings[i].type != TYPE_L && !is_byte))
            return false;
    }
    return true;
}

/* Returns the call's result, or 0 if it must stay. */
static ref expand_memory_call(struct func *f, ref call, symbol_index symbol)
{
    const ref *operands = f->pool.at + inst_at(f, call)->first;
    if (!fits_library_function(f, inst_at(f, call), symbol) ||
        inst_at(f, operands[3])->op != OP_CONST)
        return 0;
    ref to = operands[1], from = operands[2];
    uint64_t size = inst_at(f, operands[3])->bits;
    bool clears = inst_at(f, from)->op == OP_CONST && inst_at(f, from)->bits == 0;
    if (symbol == SYMBOL_MEMSET && size <= (clears ? MAX_CLEARED : MAX_EXPANDED))
        build_fill(f, call, to, from, (uint32_t)size);
    else if (symbol != SYMBOL_MEMSET && size <= (symbol == SYMBOL_MEMCPY ? 8 : MAX_MOVE))
        build_move(f, call, to, from, (uint32_t)size);
    else if (symbol == SYMBOL_MEMCPY && size <= MAX_BLIT)
        build_blit(folding_before(f, call), to, from, (uint32_t)size);
    else
        return 0;
    return to;
}

/* The type of which the function `name` gives the absolute value, or TYPE_VOID. */
static enum type absolute_type(struct string name)
{
    if (name.length > 5)
        return TYPE_VOID;
    if (string_equal(name, STRING("abs")))
        return TYPE_W;
    if (string_equal(name, STRING("labs")) || string_equal(name, STRING("llabs")))
        return TYPE_L;
    if (string_equal(name, STRING("fabsf")))
        return TYPE_S;
    return string_equal(name, STRING("fabs")) ? TYPE_D : TYPE_VOID;
}

bool ph_is_unary_call(const struct func *f, ref call, enum type type)
{
    const struct signature *signature = &f->signatures.at[inst_at(f, call)->signature];
    const struct passing *passings = f->passings.at + signature->first;
    return signature->num_params == 1 && signature->num_results == 1 &&
           passings[0].kind == PASS_VALUE && passings[0].type == type && passings[1].type == type;
}

static ref expand_absolute(struct func *f, ref call, enum type type)
{
    if (!ph_is_unary_call(f, call, type))
        return 0;
    ref x = f->pool.at[inst_at(f, call)->first + 1];
    unsigned top = type_width(type) - 1;
    struct builder at = folding_before(f, call);
    if (is_float(type)) {
        enum type bits = twin_type(type);
        x = build_with_const(at, OP_AND, bits, build_cast(at, x, type, bits), low_bits(top));
        return build_cast(at, x, bits, type);
    }
    ref sign = build_with_const(at, OP_SAR, type, x, top);
    return build_binary(at, OP_SUB, type, build_binary(at, OP_XOR, type, x, sign), sign);
}

bool ph_expand_library_call(struct func *f, ref call, unsigned features, unsigned *cleanups)
{
    symbol_index symbol = library_callee(f, call);
    if (symbol == NONE)
        return false;
    enum type absolute = absolute_type(f->module->symbols.at[symbol].name);
    ref result = 0;
    if (is_known_symbol(symbol) && features & HAS_UNALIGNED_ACCESS)
        result = expand_memory_call(f, call, symbol);
    else if (absolute != TYPE_VOID)
        result = expand_absolute(f, call, absolute);
    if (!result)
        return false;
    for (ref r = inst_at(f, call)->next; inst_at(f, r)->op == OP_RESULT; r = inst_at(f, r)->next)
        become_copy(f, r, result);
    *cleanups |= uses_slot(f, call) ? CLEANUP_PROMOTE : 0;
    ph_inst_remove(f, call);
    return true;
}
