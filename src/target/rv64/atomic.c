/* Selecting volatile and atomic accesses on RISC-V, by the A extension.
 *
 * The fences are those of the psABI. A sequentially consistent store has one after it too, so that
 * it suits the loads of either of the ISA manual's mappings.
 *
 * There is no atomic update of less than a word. A byte or a half is a field of the aligned word
 * that holds it, and the rest of that word is written back as it was. retry.c has the loops. */
#include "target/rv64/atomic.h"

#include "mach/select/atomic.h"
#include "target/rv64/select.h"

static void put_fence(struct selector *s, enum row_name op)
{
    ph_rv64_put(s, op, 0, 0, 0);
}

static void select_move(struct selector *s, const struct inst *inst)
{
    bool is_total = inst->flags == SYNC_SEQ_CST;
    if (inst->op == OP_SYNC_LOAD) {
        need_result(s);
        if (is_total)
            put_fence(s, R_FENCE);
        ph_rv64_load(s, inst->sub, inst->type, inst);
        if (acquires(inst->flags))
            put_fence(s, R_FENCE_ACQUIRE);
        return;
    }
    if (releases(inst->flags))
        put_fence(s, R_FENCE_RELEASE);
    ph_rv64_select_store(s, inst);
    if (is_total)
        put_fence(s, R_FENCE);
}

/* A difference is made as a sum. */
static value_id update_operand(struct selector *s, const struct inst *inst)
{
    value_id value = operand_value(s, inst->args[1], inst->type);
    bool negates = inst->op == OP_UPDATE && inst->args[2] == UPDATE_SUB;
    return negates ? put(s, R_SUB, 0, ZERO_VALUE, value) : value;
}

static void put_amo(struct selector *s, const struct inst *inst, value_id old, value_id address,
                    value_id value)
{
    static const row_id rows[NUM_UPDATES][2] = {
        [UPDATE_EXCHANGE] = {R_AMOSWAP_W, R_AMOSWAP}, [UPDATE_ADD] = {R_AMOADD_W, R_AMOADD},
        [UPDATE_SUB] = {R_AMOADD_W, R_AMOADD},        [UPDATE_AND] = {R_AMOAND_W, R_AMOAND},
        [UPDATE_OR] = {R_AMOOR_W, R_AMOOR},           [UPDATE_XOR] = {R_AMOXOR_W, R_AMOXOR}};
    ph_rv64_put(s, rows[inst->args[2]][inst->type == TYPE_L], old, address, value)->imm =
        ordering_bits(inst->flags);
}

static void select_whole(struct selector *s, const struct inst *inst)
{
    value_id address = value_of(s, inst->args[0]), value = update_operand(s, inst);
    if (inst->op == OP_UPDATE) {
        put_amo(s, inst, result_of(s) ? result_of(s) : ZERO_VALUE, address, value);
        return;
    }
    if (inst->type == TYPE_W && s->insts[inst->args[1]].op != OP_CONST)
        value = put(s, R_SEXT_W, 0, value, 0);
    value_id desired = operand_value(s, inst->args[2], inst->type);
    begin_retry_loop(s, R_CAS_LOOP, inst, need_result(s), address, value);
    add_in_field(s, FIELD_EXTRA, desired, PHIAL_RA_USE);
}

/* Where a byte or a half lies. A shift of a word reads only the low five bits of `shift`. */
struct field_place {
    value_id word, shift, ones;
};

static value_id into_field(struct selector *s, const struct field_place *place, value_id value)
{
    return put(s, R_SLLW, 0, put(s, R_AND, 0, value, place->ones), place->shift);
}

static void update_field(struct selector *s, const struct inst *inst,
                         const struct field_place *place, value_id old)
{
    value_id value = update_operand(s, inst);
    if (inst->args[2] == UPDATE_OR || inst->args[2] == UPDATE_XOR) {
        put_amo(s, inst, old, place->word, into_field(s, place, value));
    } else if (inst->args[2] == UPDATE_AND) {
        value_id cleared = into_field(s, place, put_imm(s, R_XORI, 0, value, -1));
        put_amo(s, inst, old, place->word, put_imm(s, R_XORI, 0, cleared, -1));
    } else {
        value = into_field(s, place, value);
        value_id mask = put(s, R_SLLW, 0, place->ones, place->shift);
        begin_retry_loop(s, R_UPDATE_LOOP, inst, old, place->word, value);
        add_in_field(s, FIELD_EXTRA, mask, PHIAL_RA_USE);
    }
}

/* The loop is given the bits that a swap flips, in place of the desired value. */
static void swap_field(struct selector *s, const struct inst *inst, const struct field_place *place,
                       value_id old)
{
    value_id expected = operand_value(s, inst->args[1], TYPE_W);
    value_id flips = put(s, R_XOR, 0, expected, operand_value(s, inst->args[2], TYPE_W));
    flips = into_field(s, place, flips);
    expected = into_field(s, place, expected);
    value_id mask = put(s, R_SLLW, 0, place->ones, place->shift);
    begin_retry_loop(s, R_CAS_LOOP, inst, old, place->word, expected);
    add_in_field(s, FIELD_EXTRA, flips, PHIAL_RA_USE);
    add_operand(s, phial_ra_fixed(phial_ra_use(mask), FIELD_MASK_REG));
}

static void select_field(struct selector *s, const struct inst *inst)
{
    value_id address = value_of(s, inst->args[0]), old = temporary(s);
    struct field_place place;
    place.word = put_imm(s, R_ANDI, 0, address, -4);
    place.shift = put_imm(s, R_SLLI, 0, address, 3);
    place.ones = ph_rv64_integer(s, (int64_t)low_bits(8 * access_size(inst->sub)));
    if (inst->op == OP_CAS)
        swap_field(s, inst, &place, old);
    else
        update_field(s, inst, &place, old);
    if (result_of(s))
        put(s, R_AND, result_of(s), put(s, R_SRLW, 0, old, place.shift), place.ones);
}

void ph_rv64_select_sync(struct selector *s, const struct inst *inst)
{
    static const row_id fences[NUM_SYNCS] = {[SYNC_ACQUIRE] = R_FENCE_ACQUIRE,
                                             [SYNC_RELEASE] = R_FENCE_RELEASE,
                                             [SYNC_ACQ_REL] = R_FENCE_TSO,
                                             [SYNC_SEQ_CST] = R_FENCE};
    if (inst->op == OP_SYNC_LOAD || inst->op == OP_SYNC_STORE)
        select_move(s, inst);
    else if (inst->op != OP_FENCE)
        (access_size(inst->sub) < 4 ? select_field : select_whole)(s, inst);
    else if (fences[inst->flags])
        put_fence(s, fences[inst->flags]);
}
