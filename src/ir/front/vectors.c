#include "ir/front/vectors.h"

#include "ir/names.h"

/* Returns false if floats lack the operation. */
static bool settle_sign(struct inst *inst)
{
    if (inst->op == OP_VCMP || inst->op == OP_VROUND || inst->op == OP_VITOF)
        return true;
    if (has_float_lanes(subject_type(inst))) {
        inst->sub = inst->sub == SIGNED_OR_FLOAT ? SIGN_NONE : inst->sub;
        return inst->sub == SIGN_NONE;
    }
    if (inst->sub == SIGNED_OR_FLOAT)
        inst->sub = SIGN_SIGNED;
    if (leaves_lanes(inst->op))
        inst->sub = !ph_needs_sign(inst) ? SIGN_NONE : inst->sub ? inst->sub : SIGN_UNSIGNED;
    return true;
}

bool ph_complete_vector(struct inst *inst)
{
    if (!is_vector(subject_type(inst)))
        return false;
    if (inst->op == OP_VCMP)
        inst->type = mask_type(inst->from);
    else if (leaves_lanes(inst->op))
        inst->type = ph_ops[inst->op].result == TYPED_ANY ? lane_type(inst->from) : TYPE_W;
    else if (ph_ops[inst->op].first == TYPED_FROM)
        inst->from = ph_vector_source(inst->op, inst->type);
    return settle_sign(inst) && ph_has_valid_lanes(inst);
}

ref ph_add_vector(struct body *body, struct inst inst, source_place place)
{
    fill_inst(append_inst(body, inst.op, place), &inst);
    body->at.f->has_vectors = true;
    return body->at.f->insts.count - 1;
}

static struct inst join(enum type type, ref low, ref high)
{
    return (struct inst){.op = OP_VJOIN,
                         .type = type,
                         .from = ph_vector_source(OP_VJOIN, type),
                         .args = {low, high}};
}

static struct inst prepare_constant(struct body *body, enum type type, const uint8_t *bytes,
                                    source_place place)
{
    enum type half = ph_vector_source(OP_VJOIN, type);
    ref halves[2];
    for (unsigned i = 0; i < 2; i++, bytes += type_size(half))
        halves[i] = is_vector(half)
                        ? ph_add_vector(body, prepare_constant(body, half, bytes, place), place)
                        : constant_operand(body, TYPE_L, load_word((const char *)bytes));
    return join(type, halves[0], halves[1]);
}

struct inst ph_prepare_not(struct body *body, enum type type, ref x, source_place place)
{
    struct inst ones = {.op = OP_VSPLAT,
                        .type = ph_vector_type(ACCESS_L, type_size(type)),
                        .args = {constant_operand(body, TYPE_L, UINT64_MAX)}};
    return (struct inst){
        .op = OP_VXOR, .type = type, .args = {x, ph_add_vector(body, ones, place)}};
}

/* Starts from the lanes that are numbers, or else from lane 0, and inserts the others. */
static struct inst prepare_by_inserts(struct body *body, enum type type, const ref *lanes,
                                      source_place place)
{
    uint8_t bytes[VECTOR_SIZE] = {0};
    uint32_t settled = 0, size = lane_size(type);
    for (uint32_t i = 0; i < num_lanes(type); i++) {
        const struct inst *lane = inst_at(body->at.f, lanes[i]);
        if (lane->op != OP_CONST)
            continue;
        settled |= 1u << i;
        for (uint32_t j = 0; j < size; j++)
            bytes[i * size + j] = (uint8_t)(lane->bits >> 8 * j);
    }
    struct inst last = {.op = OP_VSPLAT, .type = type, .args = {lanes[0]}};
    if (settled)
        last = prepare_constant(body, type, bytes, place);
    for (uint32_t i = 0; i < num_lanes(type); i++) {
        if (settled ? settled >> i & 1 : lanes[i] == lanes[0])
            continue;
        ref before = ph_add_vector(body, last, place);
        last = (struct inst){.op = OP_VINSERT, .type = type, .args = {before, lanes[i], i}};
    }
    return last;
}

struct inst ph_prepare_lanes(struct body *body, enum type type, const ref *lanes,
                             source_place place)
{
    if (type == TYPE_L2)
        return join(type, lanes[0], lanes[1]);
    if (type_size(type) == VECTOR_SIZE)
        return prepare_by_inserts(body, type, lanes, place);
    enum type half = ph_vector_source(OP_VJOIN, type);
    ref halves[2];
    for (unsigned i = 0; i < 2; i++, lanes += num_lanes(half))
        halves[i] = ph_add_vector(body, ph_prepare_lanes(body, half, lanes, place), place);
    return join(type, halves[0], halves[1]);
}

struct inst ph_prepare_shuffle(struct body *body, enum type type, ref x, ref y,
                               const uint8_t *lanes, source_place place)
{
    struct vector_bytes bytes = {0};
    for (unsigned i = 0, size = lane_size(type); i < type_size(type); i++)
        bytes.at[i] = (uint8_t)(lanes[i / size] * size + i % size);
    ref picks = ph_add_vector(body, prepare_constant(body, type, bytes.at, place), place);
    return (struct inst){.op = OP_VSHUFFLE, .type = type, .args = {x, y, picks}};
}
