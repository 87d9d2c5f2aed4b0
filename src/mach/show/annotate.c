/* Wording the notes that were taken while a function's code was written. */
#include "mach/layout/notes.h"

#include "explain/facts.h"
#include "ir/remarks.h"

struct annotator {
    struct mach *m;
    struct facts facts;
    phial_ra_names names;
    uint32_t *first_ending, *next_ending; /* lists of ranges, by their last instruction */
    struct buffer text;                   /* of the current comment */
};

static void put_name(struct annotator *a, char sigil, const char *const *names, uint32_t index)
{
    put_char(&a->text, sigil);
    if (names[index])
        put_text(&a->text, names[index]);
    else
        put_unsigned(&a->text, index);
}

static void put_location(struct annotator *a, const char *before, phial_ra_loc loc)
{
    put_text(&a->text, before);
    ph_put_location(&a->text, a->m->func.machine, loc);
}

static void put_held(struct annotator *a, const char *before, uint32_t value, phial_ra_loc loc)
{
    put_text(&a->text, before);
    put_name(a, '%', a->names.values, value);
    put_location(a, " in ", loc);
}

static void put_map(struct annotator *a, uint32_t block, const char *title, struct register_map map)
{
    put_name(a, '@', a->names.blocks, block);
    put_text(&a->text, title);
    for (uint32_t i = 0; i < map.count; i++)
        put_held(a, i ? ", " : " ", map.at[i].value, map.at[i].reg);
    if (map.count == 0)
        put_text(&a->text, " none");
}

static void put_edit(struct annotator *a, const phial_ra_edit *edit)
{
    static const char *const verbs[] = {[PHIAL_RA_MOVE] = "move ",
                                        [PHIAL_RA_STORE] = "store ",
                                        [PHIAL_RA_RELOAD] = "reload ",
                                        [PHIAL_RA_RECOMPUTED] = "recompute "};
    put_text(&a->text, verbs[edit->kind]);
    if (edit->value == NONE)
        put_text(&a->text, "contents");
    else
        put_name(a, '%', a->names.values, edit->value);
    if (edit->kind != PHIAL_RA_RECOMPUTED)
        put_location(a, " from ", edit->from);
    put_location(a, " to ", edit->to);
    put_text(&a->text, ": ");
    put_text(&a->text, ph_reason_phrase(edit->reason));
}

static void put_inst(struct annotator *a, uint32_t i)
{
    const struct mach *m = a->m;
    const phial_ra_inst *inst = &m->func.insts[i];
    const char *before = "defines ";
    for (uint32_t k = inst->first_operand; k < inst->first_operand + inst->num_operands; k++) {
        unsigned role = m->func.operands[k].role;
        if ((role == PHIAL_RA_DEF || role == PHIAL_RA_EARLY_DEF) && m->result->locs[k] &&
            !(inst->flags & PHIAL_RA_COPY)) {
            put_held(a, before, m->func.operands[k].value, m->result->locs[k]);
            before = ", ";
        }
    }
    before = buffer_size(&a->text) ? "; ends " : "ends ";
    for (uint32_t r = a->first_ending[i]; r != NONE; r = a->next_ending[r], before = ", ")
        put_held(a, before, a->facts.ranges[r].value, a->facts.ranges[r].loc);
}

static bool is_held(struct register_map map, phial_ra_loc loc)
{
    for (uint32_t i = 0; i < map.count; i++)
        if (map.at[i].reg == loc)
            return true;
    return false;
}

/* A range also stops where an edit takes the value elsewhere, which that edit's comment tells, and
 * where the next block in number is not one that needs it. Those are not listed. */
static void list_endings(struct annotator *a)
{
    const struct mach *m = a->m;
    uint32_t *block_ended = NEW_NONE(m->arena, uint32_t, m->func.num_insts);
    for (uint32_t b = 0; b < m->func.num_blocks; b++)
        block_ended[m->func.blocks[b].first_inst + m->func.blocks[b].num_insts - 1] = b;
    struct map moved = {0};
    for (uint32_t i = 0; i < m->result->num_edits; i++)
        *map_slot(m->arena, &moved, pair_key(m->result->edits[i].inst, m->result->edits[i].from)) =
            0;

    a->first_ending = NEW_NONE(m->arena, uint32_t, m->func.num_insts);
    a->next_ending = NEW(m->arena, uint32_t, a->facts.num_ranges);
    for (uint32_t r = a->facts.num_ranges; r-- > 0;) {
        phial_ra_range range = a->facts.ranges[r];
        uint32_t last = range.end_inst - 1, block = block_ended[last];
        bool goes_on = block == NONE ? map_get(&moved, pair_key(range.end_inst, range.loc)) != NONE
                                     : phial_ra_kind_of(range.loc) != PHIAL_RA_LOC_REG ||
                                           is_held(a->facts.exit[block], range.loc);
        if (!goes_on) {
            a->next_ending[r] = a->first_ending[last];
            a->first_ending[last] = r;
        }
    }
}

static void put_note(struct annotator *a, const struct note *note)
{
    switch (note->kind) {
    case NOTE_BLOCK:
        put_map(a, note->index, " live in:", a->facts.entry[note->index]);
        break;
    case NOTE_END_OF_BLOCK:
        put_map(a, note->index, " live out:", a->facts.exit[note->index]);
        break;
    case NOTE_EDGE:
        put_text(&a->text, "on an edge from ");
        put_name(a, '@', a->names.blocks, note->index);
        break;
    case NOTE_EDIT:
        put_edit(a, note->edit);
        break;
    case NOTE_INST:
        put_inst(a, note->index);
        break;
    default:
        break;
    }
}

/* By block of the function; of no length where there is none. */
static const struct string *index_remarks(const struct mach *m, const struct remarks *remarks)
{
    struct string *texts = NEW_ZEROED(m->arena, struct string, m->f->blocks.count);
    for (uint32_t i = 0; i < remarks->list.count; i++)
        texts[remarks->list.at[i].block] = remarks->list.at[i].text;
    return texts;
}

void ph_annotate(struct mach *m, phial_ra *ra, const struct remarks *remarks)
{
    struct annotator a = {.m = m, .names = ph_mach_names(m), .text = {.arena = m->arena}};
    a.facts = ph_find_facts(ra, &m->func, m->result, m->arena);
    list_endings(&a);
    const struct string *remarked = index_remarks(m, remarks);
    for (uint32_t i = 0, last = 0; i < m->notes.count; i++) {
        const struct note *note = &m->notes.at[i];
        if (note->kind == NOTE_FRAME || note->kind == NOTE_FRAME_CODE)
            continue;
        bool is_further = note->position > last;
        last = note->position;
        if (note->kind == NOTE_BLOCK && remarked[m->flow->order[note->index]].length)
            VEC_PUSH(m->arena, m->code.comments,
                     (struct comment){remarked[m->flow->order[note->index]], last, false});
        a.text.next = a.text.start;
        put_note(&a, note);
        uint32_t length = (uint32_t)buffer_size(&a.text);
        if (length == 0)
            continue;
        bool has_code = (note->kind == NOTE_EDIT || note->kind == NOTE_INST) && is_further &&
                        has_row(&m->code.insns.at[note->position - 1]);
        struct string text = {NEW_COPY(m->arena, char, a.text.start, length), length};
        VEC_PUSH(m->arena, m->code.comments, (struct comment){text, note->position, has_code});
    }
}
