/* Drawing an allocated function: the code of each instruction and edit, for the page.
 *
 * Each is finished and printed on its own, so that every line of the page is one thing that the
 * allocator saw or added. Only the output has the prologue, the layout, and merged neighbours. */
#include <phial/regalloc_explain.h>

#include "mach/layout/write.h"

struct lister {
    struct mach m;      /* a copy, whose code is that of one instruction at a time */
    struct buffer line; /* the printer's text */
    /* Stand-ins, through which the printer asks for the names of one symbol or label. */
    struct piece piece;
    struct object object;
    struct string symbol;
};

static void name_label(struct lister *l, struct insn *insn, const char *prefix, uint32_t number)
{
    l->piece.label_prefix_length = (uint32_t)strlen(prefix);
    memcpy(l->piece.label_prefix, prefix, l->piece.label_prefix_length);
    insn->symbol = number;
}

/* Labels below the number of blocks are blocks; finishing makes the others. */
static void name_reference(struct lister *l, struct insn *insn)
{
    uint32_t num_blocks = l->m.func.num_blocks;
    if (insn->op == M_LABEL || insn->mode == MODE_JUMP || insn->mode == MODE_LABEL) {
        bool is_block = insn->symbol < num_blocks;
        name_label(l, insn, is_block ? "@" : ".L", insn->symbol - (is_block ? 0 : num_blocks));
    } else if (insn->mode == MODE_TABLE) {
        name_label(l, insn, ".Ltable", insn->symbol);
        insn->mode = MODE_LABEL;
    } else if (insn->mode == MODE_LITERAL) {
        name_label(l, insn, ".Lconstant", 8 * literal_size(insn));
        insn->mode = MODE_LABEL;
        insn->offset = insn->shift = 0;
    } else if (may_name_symbol(insn->mode)) {
        const struct module *module = l->m.f->module;
        if (insn->symbol < module->symbols.count)
            l->symbol = module->symbols.at[insn->symbol].name;
        insn->symbol = 0;
    }
}

/* The printer's lines as one: "\ta\n\tb\n" becomes "a; b". */
static const char *join_lines(struct arena *arena, const char *at, const char *end)
{
    char *text = NEW(arena, char, 2 * (end - at)), *to = text;
    for (const char *stop; at != end; at = stop + 1) {
        at += *at == '\t';
        stop = memchr(at, '\n', (size_t)(end - at));
        to = (char *)memcpy(to, at, (size_t)(stop - at)) + (stop - at);
        *to++ = ';';
        *to++ = ' ';
    }
    to[-2] = '\0';
    return text;
}

/* Prints the code and clears it. Returns NULL if there is none. */
static const char *take_code(struct lister *l)
{
    struct code *code = &l->m.code;
    l->line.next = l->line.start;
    for (uint32_t i = 1; i < code->insns.count; i++) {
        struct insn *insn = &code->insns.at[i];
        if (!has_row(insn) && insn->op != M_LABEL)
            continue;
        name_reference(l, insn);
        if (insn->op == M_LABEL) {
            put_label(&l->line, &l->piece, insn->symbol);
            put_text(&l->line, ":\n");
        } else {
            char *to = buffer_room(&l->line, MAX_INSN_TEXT + 2 * (size_t)l->symbol.length);
            l->line.next = l->m.isa->print(to, insn, &l->piece);
        }
    }
    code->insns.count = 1;
    code->num_labels = l->m.func.num_blocks;
    return buffer_size(&l->line) ? join_lines(code->arena, l->line.start, l->line.next) : NULL;
}

static const char *const *list_insts(struct lister *l)
{
    struct mach *m = &l->m;
    const char **texts = NEW(m->arena, const char *, m->func.num_insts);
    for (uint32_t b = 0; b < m->func.num_blocks; b++) {
        const phial_ra_block *block = &m->func.blocks[b];
        uint32_t end = block->first_inst + block->num_insts;
        for (uint32_t i = block->first_inst; i < end; i++) {
            bool branches = i + 1 == end && m->endings[b] == END_BRANCH;
            ph_write_inst(m, i, branches ? m->func.edges[block->first_edge].target : NONE);
            texts[i] = take_code(l);
        }
    }
    return texts;
}

static const char *const *list_edits(struct lister *l, const phial_ra_edit *edits, uint32_t count)
{
    const char **texts = NEW(l->m.arena, const char *, count);
    for (uint32_t i = 0; i < count; i++) {
        ph_write_edit(&l->m, &edits[i]);
        texts[i] = take_code(l);
    }
    return texts;
}

void ph_mach_explain(const struct mach *m, phial_ra *ra, struct buffer *out)
{
    struct lister l = {.m = *m, .line = {.arena = m->arena}, .symbol = STRING("")};
    l.piece = (struct piece){
        .is_text = true, .object = &l.object, .spellings = m->target->object->spellings};
    l.object.spellings = &l.symbol;
    l.m.code = (struct code){.arena = m->arena, .num_labels = m->func.num_blocks};
    append_insn(&l.m.code, make_insn(M_NOTHING, 0)); /* so that finish() can always look back */

    phial_ra_listing listing;
    listing.insts = list_insts(&l);
    listing.edits = list_edits(&l, m->result->edits, m->result->num_edits);
    listing.edge_edits = list_edits(&l, m->result->edge_edits, m->result->num_edge_edits);
    phial_ra_names names = ph_mach_names(m);
    phial_status status = phial_ra_explain(ra, &m->func, m->result, &names, &listing,
                                           &(phial_writer){ph_collect_bytes, out});
    if (status != PHIAL_OK)
        ph_fail(m->arena->fault, status, NONE, "%s", phial_ra_error(ra));
}
