#include "ir/atomic.h"

const char *ph_sync_problem(const struct inst *inst, enum sync sync)
{
    bool only_moves = inst->op == OP_SYNC_LOAD || inst->op == OP_SYNC_STORE;
    if (only_moves && is_vector_access(inst->sub))
        return "an access of a vector can be neither volatile nor atomic";
    if (sync == SYNC_VOLATILE)
        return only_moves ? NULL : "only a load or a store can be volatile";
    if (inst->op != OP_FENCE && is_float_access(inst->sub))
        return "an atomic access must be of an integer";
    if (inst->op == OP_SYNC_LOAD && releases(sync) && sync != SYNC_SEQ_CST)
        return "a load cannot release";
    if (inst->op == OP_SYNC_STORE && acquires(sync) && sync != SYNC_SEQ_CST)
        return "a store cannot acquire";
    return NULL;
}
