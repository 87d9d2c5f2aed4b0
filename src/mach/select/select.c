/* Instruction selection: the part that is the same for every target.
 *
 * Needs:   calls that follow the ABI, and at level 1, block frequencies.
 * Ensures: m->func is the allocator's input, in strict SSA form, with one block for each reachable
 *          block. Constants are values that can be recomputed.
 * Method:  blocks are taken in reverse of their order and instructions from last to first, so every
 *          use is seen before its definition, and only what is asked for is selected. */
#include "ir/edit.h"
#include "mach/abi/packing.h"
#include "mach/maps/maps.h"
#include "mach/select/calls.h"
#include "mach/select/exceptions.h"
#include "mach/select/insns.h"
#include "mach/select/survey.h"
#include "mach/select/vectors.h"

/* A constant is made before a loop if that makes it this many times less often. */
#define HOIST_GAIN 2.0f

/* The allocator's input, while it is being written. */
struct input {
    phial_ra_block *blocks;
    phial_ra_edge *edges;
    index_vec params;
    uint32_t *args;
    uint32_t num_edges, num_args;
    uint32_t num_args_to_come; /* those of the blocks before the current one */
    uint8_t *endings;
};

/* Gives every block its parameters, and makes room for its edges and their arguments. */
static void describe_blocks(struct selector *s, struct input *in)
{
    const struct func *f = s->f;
    const struct flow *flow = s->m->flow;
    in->blocks = NEW(s->arena, phial_ra_block, flow->num_reached);
    in->endings = NEW(s->arena, uint8_t, flow->num_reached);
    for (uint32_t b = 0; b < flow->num_reached; b++) {
        const struct block *block = block_at(f, flow->order[b]);
        uint32_t first_param = in->params.count;
        FOR_PHIS (phi, f, flow->order[b])
            if (s->usage[phi].count)
                VEC_PUSH(s->arena, in->params, value_of(s, phi));
        in->blocks[b] = (phial_ra_block){.first_param = first_param,
                                         .num_params = in->params.count - first_param,
                                         .first_edge = in->num_edges,
                                         .num_edges = block->succs.count,
                                         .frequency = block->frequency};
        in->num_edges += block->succs.count;
        in->num_args += in->blocks[b].num_params * count_preds(flow, flow->order[b]);
    }
    in->edges = NEW(s->arena, phial_ra_edge, in->num_edges);
    in->num_args_to_come = in->num_args;
    in->args = NEW(s->arena, uint32_t, in->num_args);
}

/* What is undefined needs no value, unless the phi may turn out to be a reference. */
static value_id phi_argument(struct selector *s, ref input)
{
    bool is_free = s->insts[input].op == OP_UNDEF && !s->f->has_roots;
    return is_free ? NONE : ph_consumed_value(s, input);
}

static void describe_edges(struct selector *s, struct input *in, const phial_ra_block *from)
{
    const struct func *f = s->f;
    const struct edge *succs = block_at(f, s->block)->succs.at;
    uint32_t end_of_args = in->num_args_to_come;
    for (uint32_t i = from->num_edges; i-- > 0;) {
        uint32_t target = s->m->flow->rank[succs[i].block];
        in->num_args_to_come -= in->blocks[target].num_params;
        in->edges[from->first_edge + i] = (phial_ra_edge){target, in->num_args_to_come};
    }
    uint32_t *arg = in->args + in->num_args_to_come;
    for (uint32_t i = 0; arg != in->args + end_of_args; i++) {
        struct edge succ = succs[i];
        FOR_PHIS (phi, f, succ.block)
            if (s->usage[phi].count)
                *arg++ = phi_argument(s, f->pool.at[s->insts[phi].first + succ.index]);
    }
}

static NEVER_INLINE void turn_around(struct selector *s, uint32_t first)
{
    for (uint32_t last = s->selected.count - 1; first < last; first++, last--) {
        SWAP(struct insn, s->selected.at[first], s->selected.at[last]);
        SWAP(phial_ra_inst, s->ra_insts[first], s->ra_insts[last]);
    }
}

/* Ends the code for one IR instruction, so that all that is selected stands from last to first. */
static inline void end_group(struct selector *s)
{
    if (UNLIKELY(s->selected.count - s->first_of_group > 1))
        turn_around(s, s->first_of_group);
    s->first_of_group = s->selected.count;
}

/* Where the constants that a block uses should be defined, or NONE for at each use. A register
 * that must outlive a call is worth more than the instruction that it would save. */
static block_index choose_host(const struct selector *s, block_index block)
{
    const struct flow *flow = s->m->flow;
    uint32_t loop = flow->loop_of[block];
    if (loop == 0 || s->m->options.level == 0 || flow->loops[loop].irreducible)
        return NONE;
    block_index header = flow->loops[loop].header, host = flow->idom[header];
    float frequency = block_at(s->f, block)->frequency;
    bool saves_work = frequency > HOIST_GAIN * block_at(s->f, host)->frequency;
    bool seldom_calls = frequency > HOIST_GAIN * s->m->loop_calls[loop];
    bool runs_most_turns = frequency * 2 * HOIST_GAIN > block_at(s->f, header)->frequency;
    return saves_work && seldom_calls && runs_most_turns && dominates(flow, host, block) ? host
                                                                                         : NONE;
}

/* Each handler of a threaded interpreter is rare, but some one of them loads the address of the
 * next on every turn. So the table that it reads has the host of the indirect jump. */
struct dispatch_load {
    ref load; /* or 0 */
    block_index host;
};

static struct dispatch_load find_dispatch_load(const struct selector *s)
{
    const struct block *block = block_at(s->f, s->block);
    if (LIKELY(!s->jumps_indirectly) || block->succs.count != 1 ||
        terminator_of(s->f, block->succs.at[0].block)->op != OP_IJMP)
        return (struct dispatch_load){0};
    struct edge hub = block->succs.at[0];
    ref address = terminator_of(s->f, hub.block)->args[0];
    if (s->insts[address].op != OP_PHI || s->insts[address].block != hub.block ||
        s->m->flow->loop_of[s->block] != s->m->flow->loop_of[hub.block])
        return (struct dispatch_load){0};
    ref load = *phi_input(s->f, address, hub.index);
    block_index host = choose_host(s, hub.block);
    return (struct dispatch_load){s->insts[load].op == OP_LOAD && host != NONE ? load : 0, host};
}

static void define_hosted_constants(struct selector *s)
{
    for (uint32_t i = s->first_hosted[s->block]; i != NONE; i = s->constants.at[i].next) {
        ph_begin_insn(s, s->recipes.at[i]);
        add_operand(s, phial_ra_def(s->constants.at[i].value));
    }
}

/* Returns how the block ends, and leaves s->root at the first instruction that it dealt with. */
static enum ending select_terminator(struct selector *s)
{
    const struct inst *inst = &s->insts[s->root];
    if (inst->op == OP_JMP || inst->op == OP_UNWIND) {
        ph_begin_op(s, M_NOTHING, 0);
        return inst->op == OP_JMP ? END_JUMP : END_UNWIND;
    }
    if (inst->op == OP_IJMP) {
        phial_ra_operand address = phial_ra_use(ph_consumed_value(s, inst->args[0]));
        link_operand(ph_begin_op(s, s->isa->indirect_jump, POINTER_SIZE), FIELD_BASE, 0);
        add_operand(s, address);
        return END_INDIRECT;
    }
    if (inst->op != OP_RET) {
        s->isa->select(s, inst);
        return inst->op == OP_JNZ ? END_BRANCH : inst->op == OP_SWITCH ? END_SWITCH : END_TRAP;
    }
    ref call = ph_find_tail_call(s, inst);
    if (!call) {
        ph_select_return(s, inst);
        return END_RETURN;
    }
    s->root = call;
    ph_select_call(s, call, true);
    return END_TAIL_CALL;
}

/* The target makes the address as it makes a constant. But the allocator may keep a constant across
 * a call, so the last instruction that it takes defines an ordinary value instead. */
static void select_thread_address(struct selector *s, const struct inst *inst)
{
    value_id address = s->usage[s->root].value, constant = ph_consumed_value(s, inst->args[0]);
    if (s->origins[constant].recipe != NONE) {
        ph_begin_insn(s, s->recipes.at[s->origins[constant].recipe]);
        add_operand(s, phial_ra_def(address));
        return;
    }
    for (uint32_t i = last_added(s)->first_operand; i < s->operands.count; i++)
        if (s->operands.at[i].value == constant)
            s->operands.at[i].value = address;
}

static void select_block(struct selector *s, struct input *in, uint32_t b)
{
    uint32_t num_later = s->selected.count;
    s->block = s->m->flow->order[b];
    s->root = block_at(s->f, s->block)->last;
    block_index host = s->host = choose_host(s, s->block);
    struct dispatch_load dispatch = find_dispatch_load(s);
    describe_edges(s, in, &in->blocks[b]);
    in->endings[b] = (uint8_t)select_terminator(s);
    end_group(s);
    if (s->first_hosted[s->block] != NONE) {
        define_hosted_constants(s);
        end_group(s);
    }

    const struct inst *insts = s->insts;
    const struct usage *usage = s->usage;
    for (ref r = insts[s->root].prev; r; r = insts[r].prev) {
        const struct inst *inst = &insts[r];
        unsigned properties = ph_ops[inst->op].properties;
        if (!((properties & EFFECT) | usage[r].value) || properties & PINNED)
            continue;
        s->root = r;
        if (UNLIKELY(dispatch.load))
            s->host =
                r == dispatch.load || r == insts[dispatch.load].args[0] ? dispatch.host : host;
        if (UNLIKELY(is_safepoint(inst)))
            ph_select_safepoint(s, r);
        else if (inst->op == OP_CALL)
            ph_select_call(s, r, false);
        else if (UNLIKELY(is_relocation(inst)))
            ph_select_relocation(s, inst);
        else if (inst->op == OP_THREAD)
            select_thread_address(s, inst);
        else
            s->isa->select(s, inst);
        end_group(s);
    }
    if (b == 0) {
        s->root = 0;
        ph_select_entry(s);
        end_group(s);
    }
    in->blocks[b].num_insts = s->selected.count - num_later;
}

/* The ABI's set for calls, and then the instruction set's. */
static const uint64_t *gather_clobbers(const struct mach *m)
{
    uint32_t num_masks = NUM_CLASSES * m->isa->num_clobber_sets;
    uint64_t *masks = NEW(m->arena, uint64_t, NUM_CLASSES + num_masks);
    memcpy(masks, m->abi->call_clobbers, sizeof m->abi->call_clobbers);
    memcpy(masks + NUM_CLASSES, m->isa->clobbers, num_masks * sizeof *masks);
    return masks;
}

/* Turns the instructions around, into the order in which they run. */
static void publish(struct selector *s, struct input *in)
{
    struct mach *m = s->m;
    uint32_t num_insts = s->selected.count, num_operands = 0;
    assert(in->num_args_to_come == 0);
    /* Copying a fixed number of operands, where that is enough, is quicker than counting them. */
    enum { USUAL = 4 };
    VEC_RESERVE(s->arena, s->operands, USUAL);
    phial_ra_inst *insts = NEW(s->arena, phial_ra_inst, num_insts), *to = insts;
    phial_ra_operand *operands = NEW(s->arena, phial_ra_operand, s->operands.count + USUAL);
    const phial_ra_operand *added = s->operands.at;
    for (const phial_ra_inst *last = s->ra_insts, *from = last + num_insts; from != last; to++) {
        *to = *--from;
        to->first_operand = num_operands;
        uint32_t count = from->num_operands;
        if (LIKELY(count <= USUAL))
            memcpy(operands + num_operands, added + from->first_operand, USUAL * sizeof *added);
        else
            memcpy(operands + num_operands, added + from->first_operand, count * sizeof *added);
        num_operands += count;
    }
    for (uint32_t b = 0, first = 0; b < m->flow->num_reached; first += in->blocks[b++].num_insts)
        in->blocks[b].first_inst = first;

    m->func = (phial_ra_func){
        .machine = &m->abi->machine,
        .values = s->values.at,
        .blocks = in->blocks,
        .insts = insts,
        .operands = operands,
        .edges = in->edges,
        .params = in->params.at,
        .args = in->args,
        .clobbers = gather_clobbers(m),
        .num_values = s->values.count,
        .num_blocks = m->flow->num_reached,
        .num_insts = num_insts,
        .num_operands = num_operands,
        .num_edges = in->num_edges,
        .num_params = in->params.count,
        .num_args = in->num_args,
        .num_clobber_sets = 1 + s->isa->num_clobber_sets,
        .flags = (m->options.level > 0 || s->f->profiled ? PHIAL_RA_FREQUENCIES : 0) |
                 (s->f->returns_twice ? PHIAL_RA_PRIVATE_SLOTS : 0),
    };
    m->first_selected = &VEC_LAST(s->selected);
    m->origins = s->origins;
    m->recipes = s->recipes.at;
    m->endings = in->endings;
}

static void keep_for_variables(const struct selector *s)
{
    value_id *values = NEW(s->arena, value_id, s->f->insts.count);
    for (ref r = 0; r < s->f->insts.count; r++)
        values[r] = s->usage[r].value;
    s->m->value_of = values;
    s->m->slot_map = s->slot_map;
}

struct mach *ph_select(struct func *f, const struct target *target,
                       const struct mach_options *options, struct arena *arena)
{
    struct mach *m = NEW(arena, struct mach, 1);
    *m = (struct mach){.arena = arena,
                       .f = f,
                       .target = target,
                       .isa = target->isa,
                       .abi = target->abi,
                       .options = *options};
    m->flow = ph_func_flow(f);
    if (m->abi->packs_stack)
        ph_join_packed_words(f);
    if (m->isa->prepare)
        m->isa->prepare(m);
    struct selector s = {.m = m, .f = f, .isa = m->isa, .arena = arena, .insts = f->insts.at};

    /* Growing these would copy them, and leave the old ones behind. */
    uint32_t estimate = ph_survey(&s) + 8;
    struct input in = {0};
    VEC_START(arena, s.selected, estimate);
    s.ra_insts = NEW(arena, phial_ra_inst, estimate);
    VEC_START(arena, s.operands, 2 * estimate + estimate / 2);
    VEC_START(arena, s.values, estimate);
    s.origins = NEW(arena, struct value_origin, estimate);
    VEC_START(arena, s.recipes, estimate / 8);
    VEC_START(arena, s.constants, estimate / 8);
    ph_map_reserve(arena, &s.constant_map, MIN(estimate / 8, 256));
    s.first_hosted = NEW_NONE(arena, uint32_t, f->blocks.count);
    ph_new_value(&s, CLASS_INT); /* so that 0 can mean none */

    if (UNLIKELY(f->has_landings))
        ph_share_result_registers(&s);
    describe_blocks(&s, &in);
    for (uint32_t b = m->flow->num_reached; b-- > 0;)
        select_block(&s, &in, b);
    publish(&s, &in);
    if (UNLIKELY(f->has_vectors))
        ph_size_values(&s);
    if (UNLIKELY(f->debug))
        keep_for_variables(&s);
    m->takes_notes = options->annotate || (f->debug && options->level > 0);
    if (UNLIKELY(m->mapping)) {
        ph_mark_handles(&s);
        ph_clobber_at_safepoints(m);
        ph_merge_handles(m);
    }
    return m;
}
