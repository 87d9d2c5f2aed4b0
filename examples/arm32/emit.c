/* Printing an allocated function as assembly, with a stack map for each safepoint.
 *
 * A frame, from high addresses to low:
 *
 *     the return address, the saved registers, padding, the slots    <- sp, a multiple of 8
 *     lr, r12, ..., r0                                               while new_node runs
 *
 * So a map can give every root, even one in a register, as a count of words from sp. */
#include "function.h"

#include <stdio.h>

enum { WORD_SIZE = 4, STACK_ALIGN = 8, NUM_PUSHED_BY_NEW_NODE = 14 };
enum { NO_BASE = INT16_MAX }; /* as in runtime.c */

struct emitter {
    const struct backend *b;
    const phial_ra_func *func;
    const phial_ra_result *result;
    unsigned pushed, reserved; /* the frame's bytes: of registers, and below those */
    uint32_t next_edit, next_map;
};

/* ---- Edits ---------------------------------------------------------------------------------- */

/* The register that holds word `n` of a pair; or with n = 0, a register itself. */
static unsigned reg_of(const struct emitter *e, phial_ra_loc loc, unsigned n)
{
    return phial_ra_reg_of(phial_ra_part(e->func->machine, loc, WORD_CLASS, n));
}

static unsigned offset_of(phial_ra_loc slot, unsigned n)
{
    return phial_ra_index_of(slot) + n * WORD_SIZE;
}

/* An edit's ends never overlap, so a pair is simply two words. None of this changes the flags. */
static void emit_edit(const struct emitter *e, const phial_ra_edit *edit)
{
    for (unsigned n = 0; n < (edit->cls == PAIR_CLASS ? 2 : 1); n++) {
        if (edit->kind == PHIAL_RA_MOVE) {
            printf("\tmov r%u, r%u\n", reg_of(e, edit->to, n), reg_of(e, edit->from, n));
        } else if (edit->kind == PHIAL_RA_STORE) {
            printf("\tstr r%u, [sp, #%u]\n", reg_of(e, edit->from, n), offset_of(edit->to, n));
        } else if (edit->kind == PHIAL_RA_RELOAD) {
            printf("\tldr r%u, [sp, #%u]\n", reg_of(e, edit->to, n), offset_of(edit->from, n));
        } else {
            unsigned reg = reg_of(e, edit->to, n);
            uint32_t word = (uint32_t)(e->b->numbers[phial_ra_index_of(edit->from)] >> 32 * n);
            printf("\tmovw r%u, #%u\n", reg, (unsigned)(word & 0xffff));
            if (word >> 16)
                printf("\tmovt r%u, #%u\n", reg, (unsigned)(word >> 16));
        }
    }
}

/* ---- The frame ------------------------------------------------------------------------------ */

/* Prints the saved registers and `last` as a list, and returns their size. A pair that the function
 * writes is among them as its two words. */
static unsigned emit_saved(const struct emitter *e, const char *last)
{
    unsigned size = WORD_SIZE;
    printf("{");
    for (unsigned reg = 0; reg < PHIAL_RA_MAX_REGS; reg++)
        if (e->result->saved[WORD_CLASS] >> reg & 1) {
            printf("r%u, ", reg);
            size += WORD_SIZE;
        }
    printf("%s}", last);
    return size;
}

/* Not every size fits in a `sub`, so it goes through lr, which is free once it is pushed. */
static void emit_prologue(struct emitter *e)
{
    printf("\n\t.global %s\n\t.type %s, %%function\n", e->b->name, e->b->name);
    printf("%s:\n\tpush ", e->b->name);
    e->pushed = emit_saved(e, "lr");
    unsigned size = e->pushed + e->result->frame_size;
    e->reserved = (size + STACK_ALIGN - 1) / STACK_ALIGN * STACK_ALIGN - e->pushed;
    printf("\n\tmovw lr, #%u; sub sp, sp, lr\n", e->reserved);
}

static void emit_epilogue(const struct emitter *e)
{
    printf("movw lr, #%u; add sp, sp, lr; pop ", e->reserved);
    emit_saved(e, "pc");
}

/* ---- Stack maps ----------------------------------------------------------------------------- */

static int words_from_sp(phial_ra_loc loc)
{
    if (phial_ra_kind_of(loc) == PHIAL_RA_LOC_REG)
        return (int)phial_ra_reg_of(loc) - NUM_PUSHED_BY_NEW_NODE;
    return (int)(phial_ra_index_of(loc) / WORD_SIZE);
}

/* Follows a safepoint's `bl`. Writes a `struct stack_map` of runtime.c, and its roots. */
static void emit_stack_map(const struct emitter *e, const phial_ra_stack_map *map)
{
    unsigned count = 0;
    printf("1:\t.pushsection .rodata; .balign 2\n2:\n");
    for (uint32_t i = 0; i < map->num_roots; i++) {
        phial_ra_root root = e->result->roots[map->first_root + i];
        if (phial_ra_kind_of(root.base) == PHIAL_RA_LOC_CONSTANT)
            continue; /* it points into null, which stays where it is */
        printf("\t.short %d, %d\n", words_from_sp(root.loc),
               root.base ? words_from_sp(root.base) : NO_BASE);
        count++;
    }
    printf("\t.popsection; .pushsection stack_maps, \"a\"; .balign 4\n");
    printf("\t.word 1b, 2b, %u, %u\n\t.popsection\n", count, (e->pushed + e->reserved) / WORD_SIZE);
}

/* ---- Instructions and blocks ---------------------------------------------------------------- */

/* An edge leads straight to its target, unless it has a block of its own. */
static void emit_edge_label(const struct emitter *e, uint32_t edge)
{
    for (uint32_t s = 0; s < e->result->num_splits; s++)
        if (e->result->splits[s].edge == edge) {
            printf(".L%s.edge%u", e->b->name, (unsigned)edge);
            return;
        }
    printf(".L%s.%u", e->b->name, (unsigned)e->func->edges[edge].target);
}

static void emit_instruction(const struct emitter *e, const phial_ra_block *block, uint32_t i)
{
    const struct instruction *inst = &e->b->insts[i];
    const phial_ra_loc *locs = e->result->locs;
    uint32_t first = e->func->insts[i].first_operand;
    if (!*inst->text)
        return;
    putchar('\t');
    for (const char *c = inst->text; *c; c++) {
        if (*c != '%') {
            putchar(*c);
            continue;
        }
        char kind = *++c;
        if (kind == '#')
            printf("#%u", inst->offset);
        else if (kind == 's')
            printf("%s", inst->callee);
        else if (kind == 'x')
            emit_epilogue(e);
        else if (kind == 'e')
            emit_edge_label(e, block->first_edge + (uint32_t)(*++c - '0'));
        else
            printf("r%u", reg_of(e, locs[first + (uint32_t)(*++c - '0')], kind == 'h'));
    }
    putchar('\n');
}

/* The edits and the maps are sorted by instruction, so a cursor serves for each. */
static void emit_block(struct emitter *e, uint32_t index)
{
    const phial_ra_result *result = e->result;
    const phial_ra_block *block = &e->func->blocks[index];
    printf(".L%s.%u:\n", e->b->name, (unsigned)index);
    for (uint32_t i = block->first_inst; i < block->first_inst + block->num_insts; i++) {
        while (e->next_edit < result->num_edits && result->edits[e->next_edit].inst == i)
            emit_edit(e, &result->edits[e->next_edit++]);
        emit_instruction(e, block, i);
        if (e->next_map < result->num_stack_maps && result->stack_maps[e->next_map].inst == i)
            emit_stack_map(e, &result->stack_maps[e->next_map++]);
    }
}

static void emit_split(const struct emitter *e, const phial_ra_split *split)
{
    emit_edge_label(e, split->edge);
    printf(":\n");
    for (uint32_t i = 0; i < split->num_edits; i++)
        emit_edit(e, &e->result->edge_edits[split->first_edit + i]);
    printf("\tb .L%s.%u\n", e->b->name, (unsigned)e->func->edges[split->edge].target);
}

void emit_function(const struct backend *b, const phial_ra_func *func,
                   const phial_ra_result *result)
{
    struct emitter e = {.b = b, .func = func, .result = result};
    emit_prologue(&e);
    for (uint32_t block = 0; block < func->num_blocks; block++)
        emit_block(&e, block);
    for (uint32_t s = 0; s < result->num_splits; s++)
        emit_split(&e, &result->splits[s]);
}
