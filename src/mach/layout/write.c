/* Writing out the ordered fragments: edits and instructions with their registers, jumps, the
 * prologue and epilogues, landing pads, and the unwind state at each label. */
#include "mach/layout/write.h"

#include "mach/layout/notes.h"
#include "mach/layout/pads.h"
#include "mach/maps/maps.h"

/* A jump this frequent, in runs per call, is replaced by a copy of the short code that it goes
 * to. */
#define WORTH_COPYING 0.3f

/* A jump this many times rarer than the average case of a switch gets no copy of it. */
#define RARE_CASE 8.0f

enum { MAX_COPIED_SIZE = 8, MAX_DISPATCH_SIZE = 24, MIN_DISPATCH_CASES = 8 };

struct writer {
    const struct layout *layout;
    struct mach *m;
    bool has_extras; /* an instruction may need a stack map, a landing pad or a note */
    /* What an unwinder believes at the end of the code so far. */
    bool record_described, frame_described, saves_described;
};

static inline void resolve_frame_address(const struct mach *m, struct insn *insn)
{
    const struct frame *frame = &m->frame;
    insn->regs[FIELD_BASE] = frame->base_reg;
    if (insn->mode == MODE_SLOT)
        insn->offset += frame->locals + (int32_t)m->slots.at[insn->symbol].offset;
    else if (insn->mode == MODE_INCOMING)
        insn->offset += frame->incoming;
    else
        insn->regs[FIELD_BASE] = m->isa->stack_reg;
    insn->mode = MODE_BASE;
    insn->symbol = 0;
}

static void bind_memory(const struct mach *m, struct insn *insn, phial_ra_loc loc)
{
    insn->mode = MODE_BASE;
    insn->regs[FIELD_BASE] = m->frame.base_reg;
    insn->offset = offset_in_frame(m, loc);
}

static inline bool is_linked(uint8_t reg)
{
    return (int8_t)reg >= FIRST_OPERAND; /* NO_REG is then -1 */
}

/* Returns the location that the field waited for, or 0. It takes no branch, which would be
 * mispredicted, and so reads locs[0] for nothing if the field is not linked. */
static inline phial_ra_loc bind_field(struct insn *insn, enum field field, const phial_ra_loc *locs)
{
    uint32_t reg = insn->regs[field], mask = -(uint32_t)is_linked((uint8_t)reg);
    phial_ra_loc loc = locs[(reg - FIRST_OPERAND) & mask] & mask;
    insn->regs[field] = (uint8_t)((reg & ~mask) | phial_ra_reg_of(loc));
    return loc;
}

/* Gives an instruction its operands' locations, and its place in the frame. */
static ALWAYS_INLINE void bind(const struct mach *m, struct insn *insn, const phial_ra_loc *locs)
{
    _Static_assert(NUM_FIELDS == 4, "each field is bound here");
    if (UNLIKELY(is_linked(insn->regs[FIELD_INDEX])))
        bind_field(insn, FIELD_INDEX, locs);
    if (UNLIKELY(is_linked(insn->regs[FIELD_EXTRA])))
        bind_field(insn, FIELD_EXTRA, locs);
    bind_field(insn, FIELD_MAIN, locs);
    phial_ra_loc base = bind_field(insn, FIELD_BASE, locs);
    if (phial_ra_kind_of(base) > PHIAL_RA_LOC_REG)
        bind_memory(m, insn, base);
    else if (is_frame_mode(insn->mode))
        resolve_frame_address(m, insn);
}

/* A move, a store or a reload. Its size is that of a spill of the value. */
static void init_copy(const struct mach *m, struct insn *insn, const phial_ra_edit *edit)
{
    struct edit_form form = m->isa->edits[edit->kind][edit->cls];
    unsigned size = m->func.machine->classes[edit->cls].spill_size;
    if (UNLIKELY(m->vector_size)) {
        size = edit->value == NONE ? size : m->func.sizes[edit->value].size;
        form = size >= VECTOR_SIZE ? m->isa->vector_edits[edit->kind] : form;
    }
    init_insn(insn, form.op, size);
    insn->regs[form.to] = (uint8_t)phial_ra_reg_of(edit->to);
    insn->regs[form.from] = (uint8_t)phial_ra_reg_of(edit->from);
    if (edit->kind != PHIAL_RA_MOVE)
        bind_memory(m, insn, edit->kind == PHIAL_RA_STORE ? edit->to : edit->from);
}

void ph_write_edit(struct mach *m, const phial_ra_edit *edit)
{
    struct insn *insn = append_room(&m->code);
    if (edit->kind == PHIAL_RA_RECOMPUTED) {
        *insn = m->recipes[m->origins[phial_ra_index_of(edit->from)].recipe];
        bind(m, insn, &edit->to);
    } else {
        init_copy(m, insn, edit);
    }
    insn->origin = edit->inst;
    m->flags_live = edit->keep_flags;
    m->isa->finish(m, insn);
    take_note(m, NOTE_EDIT, 0, edit);
}

/* Appends an instruction, still to be finished. Returns NULL if it stands for no code. */
static ALWAYS_INLINE struct insn *append_bound(struct mach *m, uint32_t i)
{
    const phial_ra_inst *inst = &m->func.insts[i];
    const struct insn *selected = selected_insn(m, i);
    const phial_ra_loc *locs = locs_of(m, inst);
    if (selected->op == M_NOTHING || is_dropped(m, inst)) {
        if (UNLIKELY(selected->is_pinned)) /* an empty fence */
            append_op(&m->code, M_NOTHING, 0);
        return NULL;
    }
    struct insn *insn = append_room(&m->code);
    *insn = *selected;
    insn->origin = i;
    m->flags_live = inst->flags & PHIAL_RA_KEEP_FLAGS;
    phial_ra_loc commuted[3];
    if (inst->flags & PHIAL_RA_COMMUTES && locs[0] != locs[1]) {
        insn->cond = opposite_cc(insn->cond); /* which is how a conditional move commutes */
        commuted[0] = locs[0];
        commuted[1] = locs[2];
        commuted[2] = locs[1];
        locs = commuted;
    }
    bind(m, insn, locs);
    return insn;
}

void ph_write_inst(struct mach *m, uint32_t inst, label_id label)
{
    struct insn *insn = append_bound(m, inst);
    if (insn && label == NONE)
        m->isa->finish(m, insn);
    else if (insn)
        m->isa->branch(m, insn, label);
}

static void write_landing_pad(struct mach *m, enum landing landing)
{
    if (m->isa->landing_pads[landing] != M_NOTHING && !m->abi->omits_landing_pads)
        append_op(&m->code, m->isa->landing_pads[landing], 0);
}

/* A routine such as setjmp returns for the second time by an indirect jump. */
static bool may_return_twice(const struct mach *m, uint32_t inst)
{
    const struct insn *call = selected_insn(m, inst);
    bool names_callee = call->mode == MODE_SYMBOL || call->mode == MODE_GOT;
    return m->func.insts[inst].flags & PHIAL_RA_CALL &&
           (!names_callee || m->f->module->symbols.at[call->symbol].returns_twice);
}

static NEVER_INLINE void write_inst_with_extras(struct mach *m, uint32_t inst)
{
    bool is_safepoint = m->func.insts[inst].flags & PHIAL_RA_SAFEPOINT;
    if (is_safepoint)
        ph_save_reported_registers(m, inst);
    ph_write_inst(m, inst, NONE);
    if (is_safepoint)
        ph_write_stack_map(m, inst);
    if (m->f->returns_twice && may_return_twice(m, inst))
        write_landing_pad(m, LANDING_SECOND_RETURN);
    take_note(m, NOTE_INST, inst, NULL);
}

/* Writes all of a fragment's edits, and all its instructions but the last. */
static ALWAYS_INLINE void write_body(const struct writer *w, const struct fragment *fragment)
{
    struct mach *m = w->m;
    const phial_ra_edit *edit = fragment->edits, *end_of_edits = fragment->end_of_edits;
    for (uint32_t i = fragment->first_inst, end = fragment->end_inst; i + 1 < end; i++) {
        for (; edit != end_of_edits && edit->inst == i; edit++)
            ph_write_edit(m, edit);
        if (UNLIKELY(w->has_extras)) {
            write_inst_with_extras(m, i);
            continue;
        }
        struct insn *insn = append_bound(m, i);
        if (insn)
            m->isa->finish(m, insn);
    }
    for (; edit != end_of_edits; edit++)
        ph_write_edit(m, edit);
}

static NEVER_INLINE void write_part(const struct writer *w, const struct fragment *part)
{
    write_body(w, part);
}

static label_id label_here(struct mach *m)
{
    label_id label = new_label(&m->code);
    append_label(&m->code, label);
    return label;
}

/* The same for a fragment with END_UNWIND. Returns where its call returns to. */
static fragment_id write_landing_call(const struct writer *w, const struct fragment *fragment)
{
    const struct layout *layout = w->layout;
    struct mach *m = w->m;
    struct call_parts parts = ph_split_at_call(m, fragment);
    write_part(w, &parts.before);
    label_id start = label_here(m);
    write_part(w, &parts.call);
    if (m->abi->framing->after_landing_call != M_NOTHING)
        append_op(&m->code, m->abi->framing->after_landing_call, 0);
    ph_add_call_site(layout, fragment, start, label_here(m));
    write_part(w, &parts.after);
    return arcs_of(layout, fragment)->target;
}

/* ---- The frame ------------------------------------------------------------------------------ */

static bool is_described(const struct writer *w, bool framed)
{
    return (w->frame_described == framed) & (w->saves_described == framed) & w->record_described;
}

/* A label can be reached with or without a frame, whatever stands before it. */
static void describe_frame(struct writer *w, bool framed)
{
    struct mach *m = w->m;
    const struct isa *isa = m->isa;
    const struct frame *frame = &m->frame;
    if (!has_early_record(frame)) {
        if (w->frame_described != framed)
            append_unwind(m, UNWIND_FRAME, CLASS_INT, framed ? frame->base_reg : isa->stack_reg,
                          framed ? frame->incoming : m->target->object->isa->pushed_by_call);
    } else if (!w->record_described) {
        append_unwind(m, UNWIND_FRAME, CLASS_INT, isa->frame_reg, frame->record.depth);
        if (!m->abi->framing->saves_outlive_epilogue)
            describe_record(m, UNWIND_SAVED);
        w->record_described = true;
    }
    if (w->saves_described != framed)
        describe_saves(m, framed ? UNWIND_SAVED : UNWIND_RESTORED);
    w->frame_described = w->saves_described = framed;
    take_note(m, NOTE_FRAME, framed, NULL);
}

static void write_entry(struct writer *w)
{
    struct mach *m = w->m;
    if (m->options.is_indirect_target)
        write_landing_pad(m, LANDING_ENTRY);
    if (has_early_record(&m->frame))
        m->abi->framing->push_record(m);
    w->record_described = true;
}

static void write_exit(struct writer *w)
{
    if (has_early_record(&w->m->frame))
        w->m->abi->framing->pop_record(w->m);
    w->record_described = false;
    take_note(w->m, NOTE_FRAME_CODE, false, NULL);
}

/* The allocator knows only the low half of a vector register, so this comes before all its work. */
static void fill_save_area(struct mach *m)
{
    struct save_area area = m->save_area;
    unsigned end = m->abi->num_float_args;
    for (unsigned reg = end - area.num_vectors; reg < end; reg++) {
        struct insn store = make_insn(m->isa->save_vector, VECTOR_SIZE);
        store.regs[FIELD_MAIN] = (uint8_t)reg;
        store.mode = MODE_SLOT;
        store.symbol = area.slot;
        store.offset = (int32_t)(m->slots.at[area.slot].size - VECTOR_SIZE * (end - reg));
        resolve_frame_address(m, &store);
        m->isa->finish(m, append_insn(&m->code, store));
    }
}

static void write_prologue(struct writer *w)
{
    w->m->abi->framing->prologue(w->m);
    fill_save_area(w->m);
    w->frame_described = w->saves_described = true;
    take_note(w->m, NOTE_FRAME_CODE, true, NULL);
}

static void write_epilogue(struct writer *w)
{
    w->m->abi->framing->epilogue(w->m);
    w->frame_described = false;
    w->saves_described = w->m->abi->framing->saves_outlive_epilogue;
    take_note(w->m, NOTE_FRAME_CODE, false, NULL);
}

/* ---- Fragments ------------------------------------------------------------------------------ */

static bool falls_through(const struct layout *layout, const struct fragment *fragment)
{
    const struct arc *arcs = arcs_of(layout, fragment);
    return may_fall_through(fragment) && (arcs[0].target == fragment->next ||
                                          arcs[fragment->num_arcs - 1].target == fragment->next);
}

static bool makes_call(const struct mach *m, const struct fragment *fragment)
{
    for (uint32_t i = fragment->first_inst; i < fragment->end_inst; i++)
        if (m->func.insts[i].flags & PHIAL_RA_CALL)
            return true;
    return false;
}

/* Whether a jump from `from` goes to a short run of fragments that starts the next turn of a loop
 * and ends in a wide switch, as in an interpreter. Each copy of that is predicted on its own. */
static bool goes_to_dispatch(const struct layout *layout, const struct fragment *from,
                             const struct fragment *fragment)
{
    const struct flow *flow = layout->m->flow;
    bool turns = false;
    for (size_t size = 0;; fragment = &layout->fragments.at[fragment->next]) {
        size += count_steps(fragment);
        turns |= is_loop_header(flow, flow->order[fragment->block]);
        if (size > MAX_DISPATCH_SIZE || fragment->has_prologue || fragment->has_epilogue ||
            makes_call(layout->m, fragment))
            return false;
        if (closes_loop(fragment, fragment->next))
            return false;
        if (!falls_through(layout, fragment))
            return turns && fragment->ending == END_SWITCH &&
                   fragment->num_arcs >= MIN_DISPATCH_CASES &&
                   from->frequency * RARE_CASE * (float)fragment->num_arcs > fragment->frequency;
    }
}

/* Each indirect jump of the source went to the one that the function has. They get their own again,
 * each of which is predicted on its own. */
static bool is_short_indirect_jump(const struct fragment *fragment)
{
    return fragment->ending == END_INDIRECT && !fragment->has_prologue &&
           count_steps(fragment) <= MAX_DISPATCH_SIZE;
}

/* Whether a jump from `from` is better replaced by a copy of `to`, and of any return after it. */
static bool is_worth_copying(const struct layout *layout, const struct fragment *from,
                             const struct fragment *to)
{
    const struct mach *m = layout->m;
    const struct fragment *ret = to;
    if (to->ending != END_RETURN) {
        if (to->ending != END_JUMP || to->has_prologue || to->has_epilogue || to->num_preds == 1)
            return false;
        ret = &layout->fragments.at[arcs_of(layout, to)->target];
        if (ret->ending != END_RETURN)
            return false;
    }
    uint32_t size = count_code(m, to, MAX_COPIED_SIZE) + 1 + m->frame.record.length +
                    (ret->has_epilogue ? m->frame.epilogue_length : 0);
    if (size == 1)
        return true;
    return m->options.level > 0 && size <= MAX_COPIED_SIZE &&
           from->frequency >= WORTH_COPYING * layout->fragments.at[0].frequency;
}

/* Returns the arc that is taken if the branch is not. */
static fragment_id write_branch(struct writer *w, const struct fragment *fragment, fragment_id next)
{
    const struct arc *arcs = arcs_of(w->layout, fragment);
    struct insn *insn =
        arcs[0].target == arcs[1].target ? NULL : append_bound(w->m, fragment->end_inst - 1);
    if (!insn)
        return arcs[0].target;
    bool inverts = (arcs[0].target == next) |
                   ((arcs[1].target != next) & (arcs[1].frequency > arcs[0].frequency));
    insn->cond = opposite_if(inverts, insn->cond);
    w->m->isa->branch(w->m, insn, arcs[inverts].target);
    return arcs[!inverts].target;
}

/* Returns the fragment that control goes on to, or NONE. */
static inline fragment_id write_code(struct writer *w, const struct fragment *fragment,
                                     fragment_id next)
{
    struct mach *m = w->m;
    if (fragment->has_prologue)
        write_prologue(w);
    if (UNLIKELY(fragment->ending == END_UNWIND))
        return write_landing_call(w, fragment);
    write_body(w, fragment);
    if (fragment->ending == END_BRANCH)
        return write_branch(w, fragment, next);
    if (fragment->has_epilogue || (fragment->ending == END_TAIL_CALL && fragment->framed))
        write_epilogue(w);
    if (fragment->ending == END_JUMP) {
        /* What follows may be copied here, and a call in it overwrites the saved registers. */
        if (fragment->has_epilogue)
            describe_frame(w, false);
        return arcs_of(w->layout, fragment)->target;
    }
    if (fragment->ending == END_RETURN || fragment->ending == END_TAIL_CALL)
        write_exit(w);
    if (fragment->ending == END_RETURN)
        m->isa->finish(m, append_op(&m->code, m->isa->ret, 0));
    else
        ph_write_inst(m, fragment->end_inst - 1, NONE);
    return NONE;
}

static fragment_id write_fragment(struct writer *w, const struct fragment *fragment,
                                  fragment_id next)
{
    bool is_noted = w->m->takes_notes, is_block = fragment->first_inst != fragment->end_inst;
    if (UNLIKELY(is_noted) && (is_block || fragment->edits != fragment->end_of_edits))
        take_note(w->m, is_block && !fragment->is_pad ? NOTE_BLOCK : NOTE_EDGE, fragment->block,
                  NULL);
    fragment_id to = write_code(w, fragment, next);
    if (UNLIKELY(is_noted) && is_block) {
        take_note(w->m, NOTE_INST, fragment->end_inst - 1, NULL);
        take_note(w->m, NOTE_END_OF_BLOCK, fragment->block, NULL);
    }
    return to;
}

/* Ends `from` with a jump to a fragment that does not follow, or with a copy of what is there. */
static void go_to(struct writer *w, const struct fragment *from, fragment_id to)
{
    const struct layout *layout = w->layout;
    const struct fragment *fragments = layout->fragments.at;
    if (is_short_indirect_jump(&fragments[to]) ||
        (w->m->switches.count && goes_to_dispatch(layout, from, &fragments[to])))
        while (to != NONE)
            to = write_fragment(w, &fragments[to], fragments[to].next);
    else if (from->copies_target)
        to = write_fragment(w, &fragments[to], from->next);
    while (to != NONE && to != from->next && is_worth_copying(layout, from, &fragments[to]))
        to = write_fragment(w, &fragments[to], from->next);
    if (to != NONE && to != from->next)
        append_goto(w->m, to);
}

/* Whether a jump may name `next`, into which `fragment` falls. A copy of `fragment` would name a
 * return that follows it. */
static bool is_named(const struct fragment *fragment, const struct fragment *next)
{
    return next->num_preds > 1 || (fragment->num_preds > 1 && next->ending == END_RETURN);
}

void ph_write_fragments(const struct layout *layout)
{
    struct mach *m = layout->m;
    const struct isa *isa = m->isa;
    const struct fragment *fragments = layout->fragments.at;
    struct writer w = {.layout = layout,
                       .m = m,
                       .has_extras = m->mapping || m->f->returns_twice || m->takes_notes};
    uint32_t estimate = m->func.num_insts + m->result->num_edits + m->result->num_edge_edits;
    VEC_START(m->arena, m->code.insns, estimate + 2 * layout->fragments.count + 48);
    append_op(&m->code, M_NOTHING, 0); /* so that finish() can always look back */
    if (m->code.block_labels)
        append_label(&m->code, 0);
    write_entry(&w);

    bool needs_label = false;
    for (fragment_id n = 0; n != NONE; n = fragments[n].next) {
        const struct fragment *fragment = &fragments[n];
        fragment_id next = fragment->next;
        if (fragment->align)
            append_insn(&m->code, (struct insn){.op = M_ALIGN,
                                                .offset = fragment->align,
                                                .imm = fragment->align - isa->loop_slack});
        if (needs_label)
            append_label(&m->code, n);
        bool framed = fragment->framed & !fragment->has_prologue;
        if (!is_described(&w, framed) || m->takes_notes)
            describe_frame(&w, framed);
        if (UNLIKELY(fragment->is_landed_in))
            write_landing_pad(m, LANDING_EXCEPTION);
        else if (fragment->is_case || fragment->is_addressed)
            write_landing_pad(m, fragment->is_addressed ? LANDING_BLOCK : LANDING_CASE);
        fragment_id to = write_fragment(&w, fragment, next);

        needs_label = to == NONE || to != next || is_named(fragment, &fragments[to]);
        if (to != NONE && to != next)
            go_to(&w, fragment, to);
    }
}
