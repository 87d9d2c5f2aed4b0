/* Once a function has been built: from variables to strict SSA.
 *
 * Needs:   edges, and phis with their operands in order.
 * Ensures: no unreachable block; every operand's definition dominates it.
 * Method:  a variable that is assigned twice, or read where its assignment does not dominate, is
 *          demoted. It gets a slot, a store after each assignment, and a load before each read that
 *          does not follow an assignment in its own block; promotion then builds SSA for it as for
 *          any slot. Dominators are worked out only if some read leaves the question open. A
 *          reference is demoted too, unless it is one copy, and is loaded before every read.
 *
 *          Many front ends update a temporary in place: `%t = copy $a`, then `%t = add %t, 8`.
 *          Where each read can see only the assignment that it followed in the text, those are
 *          separate values already, and need no slot. */
#include "ir/front/finish.h"
#include "ir/front/landing.h"
#include "ir/front/references.h"

enum { NEAR_BLOCKS = 24 };

struct home {
    ref slot;
    source_place place; /* of an assignment */
    uint8_t type;       /* TYPE_VOID if the variable is not demoted */
    bool is_reference;
};

struct demotion {
    struct home *homes;          /* by variable */
    variable_index *variable_of; /* by instruction; 0 unless it is demoted. NULL if none is. */
};

static void mark_assignment(struct body *body, struct demotion *demotion, variable_index variable,
                            ref r)
{
    if (!demotion->variable_of) {
        struct arena *scratch = body->scratch;
        demotion->homes = NEW_ZEROED(scratch, struct home, body->latest.count);
        demotion->variable_of = NEW_ZEROED(scratch, variable_index, body->at.f->insts.count);
    }
    demotion->variable_of[r] = variable;
    /* Assigned both a word and a long, it is a word. */
    struct home *home = &demotion->homes[variable];
    home->place = inst_at(body->at.f, r)->place;
    if (home->type != TYPE_W)
        home->type = inst_at(body->at.f, r)->type;
    home->is_reference |= inst_at(body->at.f, r)->op == OP_REFERENCE;
}

static bool is_demoted(const struct demotion *demotion, ref r)
{
    return demotion->variable_of && demotion->variable_of[r];
}

/* Checks what could not be checked on the spot, and keeps the reads whose dominance matters. */
static void check_reads(struct body *body)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < body->reads.count; i++) {
        struct noted_read read = body->reads.at[i];
        const struct inst *inst = inst_at(body->at.f, read.value);
        if (inst->op == OP_NOP)
            REFUSE(body, FLAW_NEVER_ASSIGNED, read.place, read.variable);
        if (!type_fits(inst->type, read.type))
            REFUSE(body, FLAW_WRONG_TYPE, read.place, read.variable, .actual = inst->type,
                   .wanted = read.type);
        bool follows_in_block = read.by_phi || !read.early;
        bool is_dominated = inst->block == read.block ? follows_in_block : inst->block == 0;
        bool matters = !body->check_only || inst->op == OP_PHI; /* only that can be a flaw */
        if (!is_dominated && matters)
            body->reads.at[kept++] = read;
    }
    body->reads.count = kept;
}

/* A call that throws or returns twice leaves its block midway. Declarations and references stand
 * for all of a variable's assignments. */
static bool may_separate(const struct body *body)
{
    const struct func *f = body->at.f;
    return body->separates_values && !f->has_landings && !f->returns_twice && !body->declarer &&
           !body->references.count;
}

/* Drops the reassignments of each variable that is separate values. If they are all in one block,
 * others must read only the last, like any variable that is assigned once. If not, none may be read
 * outside its own block; and reads of what the entry block assigns are not noted. */
static void separate_values(struct body *body)
{
    enum { READ_AFAR = 1, NEEDS_SLOT = 2 };
    const struct func *f = body->at.f;
    uint8_t *facts = NEW_ZEROED(body->scratch, uint8_t, body->latest.count);
    for (uint32_t i = 0; i < body->reads.count; i++) {
        const struct noted_read *read = &body->reads.at[i];
        bool is_of_last = read->value == body->latest.at[read->variable];
        facts[read->variable] |= is_of_last ? READ_AFAR : NEEDS_SLOT;
    }
    struct reassignment *all = body->reassignments.at;
    uint32_t count = body->reassignments.count, kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        variable_index variable = all[i].variable;
        const struct inst *earlier = inst_at(f, all[i].earlier);
        const struct inst *last = inst_at(f, body->latest.at[variable]);
        bool may_mix =
            earlier->block != last->block && (facts[variable] & READ_AFAR || earlier->block == 0);
        if (may_mix || earlier->type != last->type || earlier->op == OP_PHI)
            facts[variable] |= NEEDS_SLOT;
    }
    for (uint32_t i = 0; i < count; i++)
        if (facts[all[i].variable] & NEEDS_SLOT)
            all[kept++] = all[i];
    body->reassignments.count = kept;
}

static void find_reassigned(struct body *body, struct demotion *demotion)
{
    for (uint32_t i = 0; i < body->reassignments.count; i++) {
        struct reassignment again = body->reassignments.at[i];
        struct inst *earlier = inst_at(body->at.f, again.earlier);
        if (earlier->op == OP_PHI)
            FOR_OPERANDS (operand, body->at.f, earlier)
                if (*operand == again.earlier)
                    REFUSE(body, FLAW_PHI_REASSIGNED, again.place, again.variable);
        mark_assignment(body, demotion, again.variable, again.earlier);
        mark_assignment(body, demotion, again.variable, body->latest.at[again.variable]);
    }
}

static void find_references(struct body *body, struct demotion *demotion)
{
    /* By variable: its assignments as a reference, less all its assignments but the first. */
    uint32_t *balance = NEW_ZEROED(body->scratch, uint32_t, body->latest.count);
    for (uint32_t i = 0; i < body->references.count; i++)
        balance[body->references.at[i]]++;
    for (uint32_t i = 0; i < body->reassignments.count; i++)
        balance[body->reassignments.at[i].variable]--;
    for (uint32_t i = 0; i < body->references.count; i++) {
        variable_index variable = body->references.at[i];
        ref latest = body->latest.at[variable];
        struct inst *inst = inst_at(body->at.f, latest);
        if (balance[variable] != 1)
            REFUSE(body, FLAW_MIXED_REFERENCE, inst->place, variable);
        body->at.f->has_references = true;
        /* One that is only ever a copy is what the builder makes, and prints. */
        if (inst->op == OP_COPY && !is_demoted(demotion, latest)) {
            inst->op = OP_REFERENCE;
        } else {
            mark_assignment(body, demotion, variable, latest);
            demotion->homes[variable].is_reference = true;
        }
    }
}

/* Whether only `first` is entered from outside the blocks [first, last], which are few. */
static bool is_only_entrance(const struct func *f, block_index first, block_index last)
{
    if (last - first > NEAR_BLOCKS)
        return false;
    for (block_index b = first + 1; b <= last; b++) {
        const struct block *block = block_at(f, b);
        for (uint32_t i = 0; i < block->preds.count; i++)
            if (i == NEAR_BLOCKS || block->preds.at[i].block - first > last - first)
                return false;
    }
    return true;
}

/* Most such reads are in the tests of a switch, or just after a conditional expression. Those need
 * no dominators, which tidying would only have to work out again. */
static bool is_dominator(struct func *f, block_index above, block_index block)
{
    for (unsigned i = 0; i < NEAR_BLOCKS && block != above && block_at(f, block)->preds.count == 1;
         i++)
        block = block_at(f, block)->preds.at[0].block;
    return is_only_entrance(f, above, block) || dominates(ph_func_flow(f), above, block);
}

static void find_undominated(struct body *body, struct demotion *demotion)
{
    struct func *f = body->at.f;
    for (uint32_t i = 0; i < body->reads.count; i++) {
        struct noted_read read = body->reads.at[i];
        const struct inst *inst = inst_at(f, read.value);
        bool is_reached = block_at(f, read.block)->first;
        if (!is_reached || is_demoted(demotion, read.value))
            continue;
        if (inst->block != NONE && inst->block != read.block &&
            is_dominator(f, inst->block, read.block))
            continue;
        if (inst->op == OP_PHI)
            REFUSE(body, FLAW_PHI_AVOIDED, read.place, read.variable, .block = inst->block,
                   .reader = read.block);
        mark_assignment(body, demotion, read.variable, read.value);
    }
}

/* ---- Slots ---------------------------------------------------------------------------------- */

/* Where a phi's input is read. In IL, nothing can stand between a call and its `unwind`. */
static ref end_of_edge(struct func *f, struct exit edge)
{
    block_index block =
        ends_in_unwind(f, edge.block) ? ph_edge_split(f, edge.block, edge.succ) : edge.block;
    return block_at(f, block)->last;
}

/* Rewrites the reads of one instruction. `passed` says which assignments have been seen. */
static void load_operands(struct body *body, const struct demotion *demotion, ref r,
                          const bool *passed)
{
    struct func *f = body->at.f;
    struct inst user = *inst_at(f, r);
    for (uint32_t i = 0; i < count_operands(&user); i++) {
        ref value = operands_of(f, &user)[i];
        variable_index variable = demotion->variable_of[value];
        /* The last operand of a test for overflow is no read: it is the value made just before. */
        if (!variable || (user.op == OP_OVERFLOW && i == 2))
            continue;
        const struct home *home = &demotion->homes[variable];
        enum type wanted = ph_operand_type(f, &user, i);
        if (!type_fits(home->type, wanted))
            REFUSE(body, FLAW_WRONG_TYPE, user.place, variable, .actual = home->type,
                   .wanted = wanted);
        ref before = r;
        if (user.op == OP_PHI)
            before = end_of_edge(f, source_of(f, user.block, i));
        else if (passed[value] && inst_at(f, value)->block == user.block && !home->is_reference)
            continue;
        value =
            build_load(placed(builder_before(f, before), user.place), home->type, home->slot, 0);
        operands_of(f, inst_at(f, r))[i] = value;
    }
}

static bool reads_demoted(struct func *f, const struct demotion *demotion, ref r)
{
    variable_index any = 0;
    FOR_OPERANDS (operand, f, inst_at(f, r))
        any |= demotion->variable_of[*operand];
    return any != 0;
}

static bool is_in_header(const struct inst *inst)
{
    return inst->op == OP_PHI || inst->op == OP_PARAM;
}

static ref skip_header(const struct func *f, ref r)
{
    while (is_in_header(inst_at(f, r)))
        r = inst_at(f, r)->next;
    return r;
}

ref ph_build_variable_slot(struct builder at, enum type type)
{
    ref slot = build_slot(at, type_size(type), lowest_bit(MIN(type_size(type), MAX_SLOT_ALIGN)));
    inst_at(at.f, slot)->from = (uint8_t)type;
    return slot;
}

static void demote(struct body *body, const struct demotion *demotion)
{
    struct func *f = body->at.f;
    ref num_built = f->insts.count, start = skip_header(f, block_at(f, 0)->first);
    for (variable_index v = 1; v < body->latest.count; v++) {
        struct home *home = &demotion->homes[v];
        if (home->type == TYPE_VOID)
            continue;
        struct builder at = placed(builder_before(f, start), home->place);
        home->slot = ph_build_variable_slot(at, home->type);
        body->latest.at[v] = home->slot; /* for declare.c */
        if (home->is_reference)
            make_reference_slot(f, home->slot);
    }

    /* All the stores come first, so that a phi's load at the end of a block follows them. */
    for (block_index b = 0; b < f->blocks.count; b++) {
        ref rest = b == 0 ? start : skip_header(f, block_at(f, b)->first);
        FOR_INSTS (r, f, b) {
            if (inst_at(f, r)->op == OP_CALL)
                rest = ph_after_results(f, r);
            if (r >= num_built || !demotion->variable_of[r])
                continue;
            const struct inst *inst = inst_at(f, r);
            ref before = is_in_header(inst) || inst->op == OP_RESULT ? rest : inst->next;
            /* A call that throws assigns nothing. */
            if (UNLIKELY(is_returned_value(f, r))) {
                block_index edge = ph_edge_split(f, b, SUCC_RETURNED);
                before = block_at(f, edge)->last;
            }
            const struct home *home = &demotion->homes[demotion->variable_of[r]];
            struct builder at = placed(builder_before(f, before), inst_at(f, before)->place);
            build_store(at, home->type, home->slot, 0, r);
        }
    }
    bool *passed = NEW_ZEROED(body->scratch, bool, num_built);
    for (block_index b = 0; b < f->blocks.count; b++) {
        FOR_INSTS (r, f, b) {
            if (r >= num_built)
                continue;
            if (reads_demoted(f, demotion, r))
                load_operands(body, demotion, r, passed);
            passed[r] = true;
        }
    }
}

void ph_resolve_variables(struct body *body)
{
    struct demotion demotion = {0};
    if (body->reassignments.count && may_separate(body))
        separate_values(body);
    check_reads(body);
    if (body->check_only && body->reads.count == 0 && body->reassignments.count == 0 &&
        body->references.count == 0)
        return;
    find_reassigned(body, &demotion);
    if (UNLIKELY(body->references.count))
        find_references(body, &demotion);
    ph_remove_unreachable(body->at.f);
    find_undominated(body, &demotion);
    if (demotion.variable_of)
        demote(body, &demotion);
}

static void list_undominated(struct body *body, ref user, index_vec *values)
{
    struct func *f = body->at.f;
    struct inst *inst = inst_at(f, user);
    for (uint32_t i = 0; i < count_operands(inst); i++) {
        ref value = operands_of(f, inst)[i];
        block_index from = inst_at(f, value)->block;
        block_index to =
            inst->op == OP_PHI ? block_at(f, inst->block)->preds.at[i].block : inst->block;
        if ((from != NONE && !dominates(ph_func_flow(f), from, to)) ||
            ph_may_miss_result(f, user, i))
            VEC_PUSH(body->scratch, *values, value);
    }
}

void ph_demote_undominated(struct body *body)
{
    const struct func *f = body->at.f;
    index_vec values = {0};
    for (block_index b = 0; b < f->blocks.count; b++)
        FOR_INSTS (r, f, b)
            list_undominated(body, r, &values);
    if (values.count == 0)
        return;
    /* The front end's variables are done with, so their numbers serve again. */
    struct demotion demotion = {0};
    declare_variable(body, values.count);
    for (uint32_t i = 0; i < values.count; i++) {
        if (i != 0 && demotion.variable_of[values.at[i]])
            continue;
        mark_assignment(body, &demotion, i + 1, values.at[i]);
        demotion.homes[i + 1].is_reference = inst_at(f, values.at[i])->op == OP_REFERENCE;
    }
    demote(body, &demotion);
}
