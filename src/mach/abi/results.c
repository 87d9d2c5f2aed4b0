/* Several results, which are scalars or vectors. No C convention has these, so this one is phial's
 * own.
 *
 * Each result takes the next of the ABI's result registers of its class. Those that find none take
 * 8 bytes each or a vector's size, in order, of room that the caller gives as it would for a large
 * structure. The first two registers of each class are C's, and a pair of scalars goes wherever C's
 * structure would.
 *
 *     (l, d, w)    amd64: rax, xmm0, edx     arm64: x0, d0, w1     rv64: a0, fa0, a1
 *     (l, d)       amd64: rax, xmm0          arm64: x0, x1         rv64: a0, fa0 */
#include "mach/abi/lowering.h"

void ph_place_results(const struct lowering *l, struct placed_signature *places)
{
    const struct abi *abi = l->abi;
    const struct passing *passings = results_of(l->f, &places->old);
    struct placed_results *results = &places->results;
    results->count = places->old.num_results;
    results->first_passing = places->old.first + places->old.num_params;
    results->parts = NEW(l->scratch, struct part, results->count);
    results->is_structure = abi->pairs_in_memory && results->count == 2 &&
                            MAX(type_size(passings[0].type), type_size(passings[1].type)) == 8;
    bool is_pair =
        results->count == 2 && !is_vector(passings[0].type) && !is_vector(passings[1].type);
    unsigned taken[NUM_CLASSES] = {0}, widest = widest_register(l->f->module->features);
    for (uint32_t i = 0; i < results->count; i++) {
        enum type type = passings[i].type;
        if (is_pair && abi->type_in_pair)
            type = abi->type_in_pair(type, passings[1 - i].type);
        enum reg_class cls = class_of(type);
        if (taken[cls] < abi->result_regs[cls].count && !results->is_structure &&
            type_size(type) <= widest) {
            uint32_t reg = abi->result_regs[cls].regs[taken[cls]++];
            results->parts[i] = (struct part){type, HOME_REGISTER, .where = reg};
        } else {
            results->parts[i] = (struct part){type, HOME_STACK, .offset = results->size_in_memory};
            results->size_in_memory += MAX(type_size(type), POINTER_SIZE);
        }
    }
    if (results->size_in_memory) {
        const struct aggregate room = {.size = MAX_STACK_BYTES, .opaque = true};
        abi->place_result(&places->state, &room, TYPE_L, &places->result);
    }
}

uint32_t ph_add_result_passings(struct func *f, const struct placed_results *results)
{
    uint32_t first = f->passings.count;
    for (const struct part *part = results->parts; part != results->parts + results->count; part++)
        if (part->home == HOME_REGISTER)
            VEC_PUSH(f->arena, f->passings,
                     (struct passing){.kind = PASS_VALUE,
                                      .type = part->type,
                                      .home = HOME_REGISTER,
                                      .where = part->where});
    return f->passings.count - first;
}

void ph_receive_results(struct lowering *l, ref call, const struct placed_results *results,
                        ref hidden)
{
    struct func *f = l->f;
    ref *old = NEW(l->scratch, ref, results->count), *made = NEW(l->scratch, ref, results->count);
    for (uint32_t i = 0; i < results->count; i++) {
        old[i] = inst_at(f, call)->next;
        assert(inst_at(f, old[i])->op == OP_RESULT && inst_at(f, old[i])->args[1] == i);
        ph_inst_unlink(f, old[i]);
    }
    struct builder at = builder_before(f, inst_at(f, call)->next);
    for (uint32_t i = 0, number = 0; i < results->count; i++) {
        struct inst result = {.op = OP_RESULT, .type = results->parts[i].type};
        if (results->parts[i].home == HOME_REGISTER) {
            result.args[0] = call;
            result.args[1] = number++;
            made[i] = build(at, result);
        }
    }
    for (uint32_t i = 0; i < results->count; i++) {
        struct part part = results->parts[i];
        ref value = part.home == HOME_REGISTER
                        ? build_cast(at, made[i], part.type, inst_at(f, old[i])->type)
                        : build_load(at, part.type, hidden, (int32_t)part.offset);
        ph_take_over(at, old[i], value);
    }
}

void ph_send_results(struct lowering *l, ref ret)
{
    struct func *f = l->f;
    uint32_t count = inst_at(f, ret)->count, first = inst_at(f, ret)->first, kept = 0;
    struct builder at = builder_before(f, ret);
    for (uint32_t i = 0; i < count; i++) {
        struct part part = l->own_results.parts[i];
        enum type type = f->passings.at[l->own_results.first_passing + i].type;
        ref value = build_cast(at, f->pool.at[first + i], type, part.type);
        if (is_narrower(type, part.type))
            value = build_extend(at, part.type, ACCESS_SW, value);
        if (part.home == HOME_REGISTER)
            f->pool.at[first + kept++] = value;
        else
            build_store(at, type, l->hidden, (int32_t)part.offset, value);
    }
    if (count && l->own_results.is_structure && l->abi->returns_hidden_pointer)
        f->pool.at[first + kept++] = l->hidden;
    inst_at(f, ret)->count = kept;
}
