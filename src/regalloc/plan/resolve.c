/* The parallel-copy resolver.
 *
 * Method: a move is ready once every move that reads its destination is done. When none is ready,
 * only cycles are left, and one is opened by putting a source in a temporary. A move with no
 * register at either end goes through one that is free at that moment, or else a borrowed one. So
 * ready moves are taken in the order that keeps most registers free. Everything is in terms of
 * locations, not values: the slot that one move stores to may be the one that another reloads.
 *
 *     r1 <- r0,  r0 <- r1,  s0 <- r1,  r2 <- s0        with r2's old contents not needed
 *
 * Only the last is ready, as nothing reads r2. That frees s0 to be stored to. The swap is left, and
 * no register is free any more, so a slot opens it:
 *
 *     r2 <- s0;  s0 <- r1;  temp <- r1;  r1 <- r0;  r0 <- temp */
#include "regalloc/plan/resolve.h"

#include "base/map.h"

/* In the order in which ready moves are taken. */
enum move_shape { REG_TO_MEMORY, REG_TO_REG, MEMORY_TO_MEMORY, MEMORY_TO_REG, NUM_SHAPES };

struct pending_move {
    struct move move;
    uint32_t blocked;     /* the move that overwrites this one's source, or NONE */
    uint32_t num_readers; /* moves not yet done that read this one's destination */
    uint32_t next_ready;
    bool done;
};

struct resolver {
    struct arena *arena;
    const struct parallel_copy *copy;
    edit_vec *out;
    struct pending_move *moves;
    uint32_t count;
    uint32_t ready[NUM_SHAPES];
    uint64_t unwritten; /* registers that hold nothing, apart from sources */
    uint64_t unread;    /* registers that a move has yet to read */
    uint32_t reg_readers[PHIAL_RA_MAX_REGS];
    phial_ra_loc borrowed; /* a register whose contents are in borrow_temp, or 0 */
};

static inline void emit_move(struct resolver *r, struct move move)
{
    r->out->at[r->out->count++] = make_edit(r->copy->model, move);
}

static void return_borrowed(struct resolver *r)
{
    if (r->borrowed)
        emit_move(r, (struct move){r->copy->borrow_temp, r->borrowed, NONE, PHIAL_RA_FOR_BORROW});
    r->borrowed = 0;
}

static phial_ra_loc find_free_reg(const struct resolver *r)
{
    uint64_t regs = r->unwritten & ~r->unread & r->copy->bank->allocatable;
    return regs ? phial_ra_reg_loc(r->copy->model.cls, first_in_order(r->copy->bank, regs)) : 0;
}

/* A borrowed register is kept for as long as only such moves follow. */
static void move_through_reg(struct resolver *r, struct move move)
{
    phial_ra_loc reg = r->borrowed ? r->borrowed : find_free_reg(r);
    if (!reg) {
        unsigned victim = first_in_order(r->copy->bank, UINT64_MAX);
        reg = r->borrowed = phial_ra_reg_loc(r->copy->model.cls, victim);
        emit_move(r, (struct move){reg, r->copy->borrow_temp, NONE, PHIAL_RA_FOR_BORROW});
    }
    emit_move(r, (struct move){move.from, reg, move.value, move.reason});
    emit_move(r, (struct move){reg, move.to, move.value, move.reason});
}

static void perform_move(struct resolver *r, struct move move)
{
    if (is_reg(move.from) || is_reg(move.to)) {
        return_borrowed(r);
        emit_move(r, move);
    } else {
        move_through_reg(r, move);
    }
    if (is_reg(move.from) && --r->reg_readers[phial_ra_reg_of(move.from)] == 0)
        r->unread &= ~reg_mask(move.from);
}

static void note_source(struct resolver *r, phial_ra_loc from)
{
    if (!is_reg(from))
        return;
    uint32_t *readers = &r->reg_readers[phial_ra_reg_of(from)];
    *readers = r->unread & reg_mask(from) ? *readers + 1 : 1;
    r->unread |= reg_mask(from);
}

static void make_ready(struct resolver *r, uint32_t i)
{
    struct move move = r->moves[i].move;
    enum move_shape shape = is_reg(move.from)
                                ? (is_reg(move.to) ? REG_TO_REG : REG_TO_MEMORY)
                                : (is_reg(move.to) ? MEMORY_TO_REG : MEMORY_TO_MEMORY);
    r->moves[i].next_ready = r->ready[shape];
    r->ready[shape] = i;
}

static void release_source(struct resolver *r, struct pending_move *move)
{
    if (move->blocked != NONE && --r->moves[move->blocked].num_readers == 0)
        make_ready(r, move->blocked);
    move->blocked = NONE;
}

static void perform_ready_moves(struct resolver *r)
{
    for (unsigned shape = 0; shape < NUM_SHAPES;) {
        if (r->ready[shape] == NONE) {
            shape++;
            continue;
        }
        struct pending_move *move = &r->moves[r->ready[shape]];
        r->ready[shape] = move->next_ready;
        perform_move(r, move->move);
        r->unwritten &= ~reg_mask(move->move.to);
        move->done = true;
        release_source(r, move);
        shape = 0;
    }
}

/* Opens the cycle that move `start` is on, at a register if it has one: that register then comes
 * free for the moves between memory locations. */
static void open_cycle(struct resolver *r, uint32_t start)
{
    uint32_t chosen = start, num_in_memory = 0, i = start;
    do {
        if (is_reg(r->moves[i].move.from))
            chosen = i;
        else
            num_in_memory += !is_reg(r->moves[i].move.to);
        i = r->moves[i].blocked;
    } while (i != start);

    /* Those moves have more use for the last free register than the temporary has. */
    uint64_t available = r->unwritten & ~r->unread & r->copy->bank->allocatable;
    phial_ra_loc temp =
        count_bits(available) > (num_in_memory > 1) ? find_free_reg(r) : r->copy->cycle_temp;
    struct pending_move *move = &r->moves[chosen];
    perform_move(r, (struct move){move->move.from, temp, move->move.value, PHIAL_RA_FOR_CYCLE});
    move->move.from = temp;
    note_source(r, temp);
    release_source(r, move);
}

/* Lists the moves that do something, and finds which waits for which. */
static void list_moves(struct resolver *r)
{
    const struct parallel_copy *copy = r->copy;
    uint32_t reg_writer[PHIAL_RA_MAX_REGS];
    uint64_t written = 0, kept = 0;
    struct map memory_writer = {0};
    for (const struct move *move = copy->moves; move != copy->moves + copy->count; move++) {
        if (move->from == move->to) {
            kept |= reg_mask(move->to);
            continue;
        }
        if (!is_reg(move->to) && memory_writer.capacity == 0)
            ph_map_reserve(r->arena, &memory_writer, copy->count);
        uint32_t *writer = is_reg(move->to) ? &reg_writer[phial_ra_reg_of(move->to)]
                                            : map_slot(r->arena, &memory_writer, move->to);
        if (is_reg(move->to) ? (written & reg_mask(move->to)) != 0 : *writer != NONE)
            continue;
        written |= reg_mask(move->to);
        *writer = r->count;
        r->moves[r->count++] = (struct pending_move){.move = *move};
        note_source(r, move->from);
    }
    r->unwritten = (copy->spare & ~kept) | written;

    for (struct pending_move *move = r->moves; move != r->moves + r->count; move++) {
        phial_ra_loc from = move->move.from;
        move->blocked = written & reg_mask(from) ? reg_writer[phial_ra_reg_of(from)]
                                                 : map_get(&memory_writer, from);
        if (move->blocked != NONE)
            r->moves[move->blocked].num_readers++;
    }
}

void ph_order_copy(struct arena *arena, const struct parallel_copy *copy, edit_vec *out)
{
    /* A move takes at most four edits with a borrowed register, and each cycle adds a move. */
    VEC_RESERVE(arena, *out, 6 * copy->count);
    struct resolver r;
    r.arena = arena;
    r.copy = copy;
    r.out = out;
    r.count = r.borrowed = 0;
    r.unread = 0;
    if (copy->count == 1) {
        r.unwritten = copy->spare;
        note_source(&r, copy->moves->from);
        perform_move(&r, *copy->moves);
        return_borrowed(&r);
        return;
    }

    struct arena_mark mark = arena_mark(arena);
    r.moves = NEW(arena, struct pending_move, copy->count);
    memset(r.ready, 0xff, sizeof r.ready);
    list_moves(&r);

    for (uint32_t i = r.count; i-- > 0;)
        if (r.moves[i].num_readers == 0)
            make_ready(&r, i);
    perform_ready_moves(&r);
    for (uint32_t i = 0; i < r.count; i++) {
        if (!r.moves[i].done) {
            open_cycle(&r, i);
            perform_ready_moves(&r);
        }
    }
    return_borrowed(&r);
    ph_arena_release(arena, mark);
}
