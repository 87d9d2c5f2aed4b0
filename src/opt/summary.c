/* What callers may assume about a function: how large it is, and what it cannot do. */
#include "opt/summary.h"

#include "base/bits.h"
#include "opt/alias.h"

unsigned ph_library_flags(struct string name)
{
    static const struct {
        char name[15];
        uint8_t flags;
    } known[] = {
        {"_Exit", CALL_NO_RETURN},   {"__assert_fail", CALL_NO_RETURN},
        {"_exit", CALL_NO_RETURN},   {"_longjmp", CALL_NO_RETURN},
        {"abort", CALL_NO_RETURN},   {"exit", CALL_NO_RETURN},
        {"longjmp", CALL_NO_RETURN}, {"siglongjmp", CALL_NO_RETURN},
        {"memchr", CALL_NO_WRITES},  {"memcmp", CALL_NO_WRITES},
        {"strchr", CALL_NO_WRITES},  {"strcmp", CALL_NO_WRITES},
        {"strlen", CALL_NO_WRITES},  {"strncmp", CALL_NO_WRITES},
        {"strrchr", CALL_NO_WRITES},
    };
    if (name.length == 0 || name.length >= sizeof known[0].name)
        return 0;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].name[0] == name.at[0] && known[i].name[name.length] == 0 &&
            memcmp(known[i].name, name.at, name.length) == 0)
            return known[i].flags;
    return 0;
}

bool ph_implies_c_library(struct string name)
{
    return string_equal(name, STRING("malloc")) || string_equal(name, STRING("calloc")) ||
           string_equal(name, STRING("realloc")) || string_equal(name, STRING("memset")) ||
           string_equal(name, STRING("memcpy"));
}

/* Whether an address is plainly within the function's own frame. */
static bool is_in_frame(const struct func *f, ref address)
{
    return is_in_slot(f, ph_locate(f, address, 0, 1));
}

/* The flags that a call of the function loses by this instruction, which reads or writes. */
static unsigned broken_promises(const struct func *f, const struct inst *inst)
{
    switch (inst->op) {
    case OP_LOAD:
        return is_in_frame(f, inst->args[0]) ? 0 : CALL_NO_READS;
    case OP_STORE:
        return is_in_frame(f, inst->args[0]) ? 0 : CALL_NO_READS | CALL_NO_WRITES;
    case OP_CALL:
        return ~inst->sub & (CALL_NO_READS | CALL_NO_WRITES);
    default:
        return CALL_NO_READS | CALL_NO_WRITES;
    }
}

static uint32_t param_bit(const struct func *f, ref r)
{
    const struct inst *inst = inst_at(f, r);
    if (inst->op == OP_EXT)
        inst = inst_at(f, inst->args[0]);
    return inst->op == OP_PARAM && inst->args[0] < 32 ? (uint32_t)bit(inst->args[0]) : 0;
}

/* The parameter, if any, that would decide a branch, a divisor or a callee if it were constant. */
static uint32_t deciding_param(const struct func *f, const struct inst *inst)
{
    switch (inst->op) {
    case OP_CMP:
        if (inst_at(f, inst->args[0])->op == OP_PHI) /* perhaps the bound of a loop */
            return param_bit(f, inst->args[1]);
        return inst_at(f, inst->args[1])->op == OP_CONST ? param_bit(f, inst->args[0]) : 0;
    case OP_JNZ:
    case OP_SWITCH:
        return param_bit(f, inst->args[0]);
    case OP_DIV:
    case OP_UDIV:
    case OP_REM:
    case OP_UREM:
        return param_bit(f, inst->args[1]);
    case OP_CALL:
        return param_bit(f, f->pool.at[inst->first]);
    default:
        return 0;
    }
}

static unsigned machine_size(const struct inst *inst)
{
    switch (inst->op) {
    case OP_PARAM:
    case OP_SLOT:
    case OP_PHI:
    case OP_RESULT:
    case OP_DBGLOC:
    case OP_COUNT:
    case OP_JMP:
    case OP_RET:
        return 0;
    case OP_CALL:
        return 1 + inst->count;
    case OP_BLIT:
        return 4;
    case OP_SWITCH:
        return 4 + inst->args[2] / 2;
    default:
        return 1;
    }
}

/* Every cycle has an edge that does not lead to a higher block. */
static bool may_loop(const struct func *f)
{
    for (uint32_t b = 0; b < f->blocks.count; b++)
        for (uint32_t i = 0; i < block_at(f, b)->succs.count; i++)
            if (block_at(f, b)->succs.at[i].block <= b)
                return true;
    return false;
}

void ph_summarise(struct summary *summary, const struct func *body)
{
    unsigned flags = CALL_NO_RETURN | CALL_NO_READS | CALL_NO_WRITES;
    uint64_t frame_size = body->signatures.at[0].stack_size;
    summary->body = body;
    if (summary->num_calls == 0 && !summary->is_pointed_to)
        return;
    summary->is_leaf = true;
    summary->can_inline = !body->returns_twice;
    for (ref r = 1, last = VEC_LAST(body->blocks).last; r <= last; r++) {
        const struct inst *inst = inst_at(body, r);
        summary->size += machine_size(inst);
        if (inst->op == OP_CALL && !(inst->sub & (CALL_NO_RETURN | CALL_SETS_ERRNO)))
            summary->is_leaf = false;
        summary->deciding_params |= deciding_param(body, inst);
        if (op_is(inst->op, READS | WRITES))
            flags &= ~broken_promises(body, inst);
        else if (inst->op == OP_RET)
            flags &= ~(unsigned)CALL_NO_RETURN;
        else if (inst->op == OP_SLOT)
            frame_size += inst->args[0] + bit(inst->sub) / 2;
        else if (inst->op == OP_ALLOC)
            summary->can_inline = false;
    }
    summary->frame_size = (uint32_t)MIN(frame_size, UINT32_MAX);
    /* What was stored before a trap may still be seen from outside, and a loop that reads may be
     * waiting for another thread to write. */
    if (flags & CALL_NO_RETURN)
        flags = CALL_NO_RETURN;
    else if (flags == CALL_NO_WRITES && may_loop(body))
        flags = 0;
    summary->call_flags = flags;
}
