/* Once a function has been read: from temporaries to strict SSA.
 *
 * Needs:   edges, and phis with their operands in order.
 * Ensures: no unreachable block; every operand's definition dominates it.
 * Method:  a temporary that is assigned twice, or read where its assignment does not dominate,
 *          is a variable. It gets a slot, a store after each assignment, and a load before each
 *          read that does not follow an assignment in its own block. Dominators are worked out
 *          only if some read leaves the question open. */
#include "il/parser.h"

struct variable {
    ref slot;
    uint32_t place; /* of an assignment */
    uint8_t type;   /* TYPE_VOID if the temporary is not a variable */
};

struct variables {
    struct variable *by_temporary;
    uint32_t *temporary_of; /* by instruction; 0 if it assigns none. NULL if none does. */
};

static void mark_assignment(struct parser *p, struct variables *variables, uint32_t temporary,
                            ref r)
{
    if (!variables->temporary_of) {
        struct arena *scratch = p->lexer.scratch;
        variables->by_temporary =
            NEW_ZEROED(scratch, struct variable, p->temporaries.entries.count);
        variables->temporary_of = NEW_ZEROED(scratch, uint32_t, p->f->insts.count);
    }
    variables->temporary_of[r] = temporary;
    /* Assigned both a word and a long, it is a word. */
    struct variable *variable = &variables->by_temporary[temporary];
    variable->place = inst_at(p->f, r)->place;
    if (variable->type != TYPE_W)
        variable->type = inst_at(p->f, r)->type;
}

/* Checks what could not be checked on the spot, and keeps the reads whose dominance matters. */
static void check_reads(struct parser *p)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < p->reads.count; i++) {
        struct read read = p->reads.at[i];
        const struct inst *inst = inst_at(p->f, read.value);
        if (inst->op == OP_NOP)
            FAIL_AT(&p->lexer, read.place, "%%%.*s is read but never assigned",
                    TEMPORARY_ARGS(p, read.temporary));
        if (!type_fits(inst->type, read.type))
            ph_fail_type(p, read.place, read.temporary, inst->type, read.type);
        bool settled = inst->block == read.block ? read.by_phi || !read.early : inst->block == 0;
        if (!settled && (!p->check_only || inst->op == OP_PHI))
            p->reads.at[kept++] = read;
    }
    p->reads.count = kept;
}

static void find_reassigned(struct parser *p, struct variables *variables)
{
    for (uint32_t i = 0; i < p->reassignments.count; i++) {
        struct reassignment again = p->reassignments.at[i];
        struct inst *earlier = inst_at(p->f, again.earlier);
        if (earlier->op == OP_PHI)
            FOR_OPERANDS (operand, p->f, earlier)
                if (*operand == again.earlier)
                    FAIL_AT(&p->lexer, again.place,
                            "%%%.*s is defined by a phi that also reads it, and is assigned again",
                            TEMPORARY_ARGS(p, again.temporary));
        mark_assignment(p, variables, again.temporary, again.earlier);
        mark_assignment(p, variables, again.temporary,
                        p->temporaries.entries.at[again.temporary].value);
    }
}

static void find_undominated(struct parser *p, struct variables *variables)
{
    struct func *f = p->f;
    for (uint32_t i = 0; i < p->reads.count; i++) {
        struct read read = p->reads.at[i];
        const struct inst *inst = inst_at(f, read.value);
        if (!block_at(f, read.block)->first ||
            (variables->temporary_of && variables->temporary_of[read.value]))
            continue;
        if (inst->block != NONE && inst->block != read.block &&
            dominates(ph_func_flow(f), inst->block, read.block))
            continue;
        if (inst->op == OP_PHI)
            FAIL_AT(&p->lexer, read.place,
                    "%%%.*s is defined by a phi in @%.*s, which some path to @%.*s avoids",
                    TEMPORARY_ARGS(p, read.temporary), BLOCK_ARGS(p, inst->block),
                    BLOCK_ARGS(p, read.block));
        mark_assignment(p, variables, read.temporary, read.value);
    }
}

/* ---- Slots ---------------------------------------------------------------------------------- */

/* Inserts a load of the variable, or a store if `value` is not 0. */
static ref access_variable(struct func *f, const struct variable *variable, ref before, ref value)
{
    struct inst inst = {.op = value ? OP_STORE : OP_LOAD,
                        .type = value ? TYPE_VOID : variable->type};
    inst.sub = access_of_type(variable->type);
    inst.args[0] = variable->slot;
    inst.args[1] = value;
    inst.place = inst_at(f, before)->place;
    ref r = ph_inst_new(f, inst);
    ph_inst_insert(f, before, r);
    return r;
}

/* Rewrites the reads of one instruction. `passed` says which assignments have been seen. */
static void load_operands(struct parser *p, const struct variables *variables, ref r,
                          const bool *passed)
{
    struct func *f = p->f;
    struct inst user = *inst_at(f, r);
    for (uint32_t i = 0; i < count_operands(&user); i++) {
        ref value = operands_of(f, &user)[i];
        uint32_t temporary = variables->temporary_of[value];
        if (!temporary)
            continue;
        const struct variable *variable = &variables->by_temporary[temporary];
        enum type wanted = ph_operand_type(f, &user, i);
        if (!type_fits(variable->type, wanted))
            ph_fail_type(p, user.place, temporary, variable->type, wanted);
        ref before = r;
        if (user.op == OP_PHI)
            before = block_at(f, block_at(f, user.block)->preds.at[i].block)->last;
        else if (passed[value] && inst_at(f, value)->block == user.block)
            continue;
        value = access_variable(f, variable, before, 0);
        inst_at(f, value)->place = user.place;
        operands_of(f, inst_at(f, r))[i] = value;
    }
}

static ref skip_header(const struct func *f, ref r)
{
    while (inst_at(f, r)->op == OP_PHI || inst_at(f, r)->op == OP_PARAM)
        r = inst_at(f, r)->next;
    return r;
}

static void demote(struct parser *p, const struct variables *variables)
{
    struct func *f = p->f;
    ref num_parsed = f->insts.count, start = skip_header(f, block_at(f, 0)->first);
    for (uint32_t t = 1; t < p->temporaries.entries.count; t++) {
        struct variable *variable = &variables->by_temporary[t];
        if (variable->type == TYPE_VOID)
            continue;
        uint32_t size = type_size(variable->type);
        struct inst slot = {.op = OP_SLOT,
                            .type = TYPE_L,
                            .sub = (uint8_t)lowest_bit(size),
                            .from = variable->type,
                            .args = {size},
                            .place = variable->place};
        variable->slot = ph_inst_new(f, slot);
        ph_inst_insert(f, start, variable->slot);
    }

    /* All the stores come first, so that a phi's load at the end of a block follows them. */
    for (uint32_t b = 0; b < f->blocks.count; b++) {
        ref body = b == 0 ? start : skip_header(f, block_at(f, b)->first);
        FOR_INSTS (r, f, b) {
            if (r >= num_parsed || !variables->temporary_of[r])
                continue;
            const struct inst *inst = inst_at(f, r);
            ref before = inst->op == OP_PHI || inst->op == OP_PARAM ? body : inst->next;
            access_variable(f, &variables->by_temporary[variables->temporary_of[r]], before, r);
        }
    }
    bool *passed = NEW_ZEROED(p->lexer.scratch, bool, num_parsed);
    for (uint32_t b = 0; b < f->blocks.count; b++) {
        FOR_INSTS (r, f, b) {
            if (r < num_parsed) {
                load_operands(p, variables, r, passed);
                passed[r] = true;
            }
        }
    }
}

void ph_resolve_temporaries(struct parser *p)
{
    struct variables variables = {0};
    check_reads(p);
    if (p->check_only && p->reads.count == 0 && p->reassignments.count == 0)
        return;
    find_reassigned(p, &variables);
    ph_remove_unreachable(p->f);
    find_undominated(p, &variables);
    if (variables.temporary_of)
        demote(p, &variables);
}
