/* The parallel-copy resolver for registers that overlap.
 *
 * Method: as in plan/resolve.c, a move is ready once nothing still reads its destination. But one
 * may now wait for several, so what is left when none is ready is a knot and not a simple cycle. It
 * is cut a source at a time: one that is in a destination's way goes to a register that no move
 * wants, or else to memory.
 *
 *     d0 <- d1,  s2 <- s0,  s3 <- s1        with d0 over s0 and s1, d1 over s2 and s3, and no more
 *
 * comes out as
 *
 *     temp <- d1;  s2 <- s0;  s3 <- s1;  d0 <- temp
 *
 * A move that overlaps its own source waits for itself, and goes the same way. To borrow a register
 * is to store each value that overlaps it, in that value's own class. */
#include "regalloc/overlap/resolve.h"

#include "base/map.h"

struct knotted_move {
    struct move move;
    uint32_t blocked;     /* the move that overwrites its source in memory, or NONE */
    uint32_t num_readers; /* of its destination in memory */
    bool done;
};

struct untangler {
    struct arena *arena;
    const struct aliased_copy *copy;
    edit_vec *out;
    VEC(struct knotted_move) moves;
    index_vec to_regs;         /* the moves into registers that are not done */
    index_vec stores, carries; /* the ready moves into memory: from registers, and others */
    VEC(struct move) placed;   /* the registers that hold what they will at the end */
    VEC(struct move) restores;
    uint64_t usable, wanted; /* units: those whose old contents may go; those of destinations */
    uint64_t unread, filled; /* those that a move has yet to read; those of `placed` */
    uint32_t readers[MAX_UNITS];
    uint32_t num_temps[PHIAL_RA_MAX_CLASSES];
};

static uint64_t units_at(const struct untangler *u, phial_ra_loc loc)
{
    return units_of_loc(u->copy->banks, loc);
}

static unsigned class_moved(const struct untangler *u, struct move move)
{
    return u->copy->values[move.value].cls;
}

static void emit_aliased(struct untangler *u, struct move move)
{
    phial_ra_edit edit = make_edit(u->copy->model, move);
    edit.cls = (uint8_t)class_moved(u, move);
    VEC_PUSH(u->arena, *u->out, edit);
}

static phial_ra_loc next_temporary(struct untangler *u, unsigned cls)
{
    return u->copy->temporary(u->copy->owner, cls, u->num_temps[cls]++);
}

/* The first allocatable register of the class that lies within `units`, or 0. */
static phial_ra_loc reg_within(const struct untangler *u, unsigned cls, uint64_t units)
{
    const struct bank *bank = &u->copy->banks[cls];
    uint64_t regs = bank->allocatable & ~regs_on_units(bank->aliasing, ~units);
    return regs ? phial_ra_reg_loc(cls, first_in_order(bank, regs)) : 0;
}

static void start_reading(struct untangler *u, phial_ra_loc from)
{
    u->unread |= units_at(u, from);
    FOR_BITS (unit, units_at(u, from))
        u->readers[unit]++;
}

static void make_store_ready(struct untangler *u, uint32_t i)
{
    index_vec *list = is_reg(u->moves.at[i].move.from) ? &u->stores : &u->carries;
    VEC_PUSH(u->arena, *list, i);
}

static void stop_reading(struct untangler *u, struct knotted_move *move)
{
    FOR_BITS (unit, units_at(u, move->move.from))
        if (--u->readers[unit] == 0)
            u->unread &= ~bit(unit);
    if (move->blocked != NONE && --u->moves.at[move->blocked].num_readers == 0)
        make_store_ready(u, move->blocked);
    move->blocked = NONE;
}

/* Copies a value to `aside.to`, from where the moves that read it then will. Another value in the
 * same register may have another size. */
static void set_aside(struct untangler *u, struct move aside)
{
    emit_aliased(u, aside);
    for (uint32_t i = 0; i < u->moves.count && u->unread & units_at(u, aside.from); i++) {
        struct knotted_move *move = &u->moves.at[i];
        if (!move->done && move->move.from == aside.from && move->move.value == aside.value) {
            stop_reading(u, move);
            start_reading(u, move->move.from = aside.to);
        }
    }
}

/* A move that has yet to read some of `units`. */
static struct move reader_of(const struct untangler *u, uint64_t units)
{
    const struct knotted_move *move = u->moves.at;
    while (move->done || !(units_at(u, move->move.from) & units))
        move++;
    return move->move;
}

static phial_ra_loc lend_to_memory(struct untangler *u, phial_ra_loc reg, value_id value)
{
    phial_ra_loc temp = next_temporary(u, class_of_reg(reg));
    set_aside(u, (struct move){reg, temp, value, PHIAL_RA_FOR_BORROW});
    return temp;
}

/* Empties a register. What belongs there comes back when all else is done. */
static phial_ra_loc borrow_aliased(struct untangler *u, unsigned cls)
{
    phial_ra_loc reg = reg_within(u, cls, u->usable | u->filled);
    if (!reg)
        ph_fail(u->arena->fault, PHIAL_ERR_INPUT, NONE,
                "a move needs a register of class %u, and none is free or named by the moves", cls);
    uint64_t units = units_at(u, reg);
    for (uint32_t i = u->placed.count; i-- > 0;) {
        struct move kept = u->placed.at[i];
        if (!(units_at(u, kept.to) & units))
            continue;
        phial_ra_loc temp = lend_to_memory(u, kept.to, kept.value);
        VEC_PUSH(u->arena, u->restores,
                 (struct move){temp, kept.to, kept.value, PHIAL_RA_FOR_BORROW});
        u->filled &= ~units_at(u, kept.to);
        u->usable |= units_at(u, kept.to);
        u->placed.at[i] = u->placed.at[--u->placed.count];
    }
    while (u->unread & units) {
        struct move reader = reader_of(u, units);
        lend_to_memory(u, reader.from, reader.value);
    }
    return reg;
}

static void carry_through_reg(struct untangler *u, struct move move)
{
    unsigned cls = class_moved(u, move);
    uint64_t idle = u->usable & ~u->unread & ~u->filled;
    phial_ra_loc reg = reg_within(u, cls, idle & ~u->copy->unsaved);
    reg = reg ? reg : reg_within(u, cls, idle);
    reg = reg ? reg : borrow_aliased(u, cls);
    emit_aliased(u, (struct move){move.from, reg, move.value, move.reason});
    emit_aliased(u, (struct move){reg, move.to, move.value, move.reason});
}

static void note_placed(struct untangler *u, struct move move)
{
    VEC_PUSH(u->arena, u->placed, move);
    u->filled |= units_at(u, move.to);
}

static void perform_aliased(struct untangler *u, uint32_t i)
{
    struct knotted_move *move = &u->moves.at[i];
    if (is_reg(move->move.from) || is_reg(move->move.to))
        emit_aliased(u, move->move);
    else
        carry_through_reg(u, move->move);
    if (is_reg(move->move.to))
        note_placed(u, move->move);
    move->done = true;
    stop_reading(u, move);
}

/* Performs a ready move into a register, if there is one from such a source. */
static bool fill_a_reg(struct untangler *u, bool from_reg)
{
    for (uint32_t n = 0; n < u->to_regs.count; n++) {
        uint32_t i = u->to_regs.at[n];
        struct move move = u->moves.at[i].move;
        if (is_reg(move.from) == from_reg && !(units_at(u, move.to) & u->unread)) {
            u->to_regs.at[n] = u->to_regs.at[--u->to_regs.count];
            perform_aliased(u, i);
            return true;
        }
    }
    return false;
}

static bool perform_one_of(struct untangler *u, index_vec *ready)
{
    if (ready->count == 0)
        return false;
    perform_aliased(u, VEC_POP(*ready));
    return true;
}

static void cut_knot(struct untangler *u)
{
    struct move reader = reader_of(u, units_at(u, u->moves.at[u->to_regs.at[0]].move.to));
    unsigned cls = class_moved(u, reader);
    uint64_t idle = u->usable & ~(u->wanted | u->unread | u->filled | u->copy->unsaved);
    phial_ra_loc reg = reg_within(u, cls, idle);
    set_aside(u, (struct move){reader.from, reg ? reg : next_temporary(u, cls), reader.value,
                               PHIAL_RA_FOR_CYCLE});
}

/* Does all that can be done short of opening a cycle in memory, freeing registers first. */
static void untangle(struct untangler *u)
{
    for (;;) {
        if (perform_one_of(u, &u->stores) || fill_a_reg(u, true) ||
            perform_one_of(u, &u->carries) || fill_a_reg(u, false))
            continue;
        if (u->to_regs.count == 0)
            return;
        cut_knot(u);
    }
}

static void open_memory_cycle(struct untangler *u, struct knotted_move *move)
{
    unsigned cls = class_moved(u, move->move);
    phial_ra_loc temp = next_temporary(u, cls);
    carry_through_reg(u,
                      (struct move){move->move.from, temp, move->move.value, PHIAL_RA_FOR_CYCLE});
    stop_reading(u, move);
    move->move.from = temp;
}

static void list_aliased_move(struct untangler *u, struct move move, struct map *memory_writer)
{
    if (is_reg(move.to)) {
        if (u->wanted & units_at(u, move.to))
            return;
        u->wanted |= units_at(u, move.to);
        VEC_PUSH(u->arena, u->to_regs, u->moves.count);
    } else {
        uint32_t *writer = map_slot(u->arena, memory_writer, move.to);
        if (*writer != NONE)
            return;
        *writer = u->moves.count;
    }
    VEC_PUSH(u->arena, u->moves, (struct knotted_move){.move = move});
    start_reading(u, move.from);
}

static void list_aliased_moves(struct untangler *u)
{
    const struct move *first = u->copy->moves, *end = first + u->copy->count;
    struct map memory_writer = {0};
    for (const struct move *move = first; move != end; move++)
        if (move->from != move->to)
            list_aliased_move(u, *move, &memory_writer);
    u->usable = u->copy->spare | u->wanted;
    for (const struct move *move = first; move != end; move++)
        if (move->from == move->to && units_at(u, move->to) & ~(u->wanted | u->filled))
            note_placed(u, *move);

    for (uint32_t i = 0; i < u->moves.count; i++) {
        struct knotted_move *move = &u->moves.at[i];
        move->blocked = map_get(&memory_writer, move->move.from);
        if (move->blocked != NONE)
            u->moves.at[move->blocked].num_readers++;
    }
    for (uint32_t i = u->moves.count; i-- > 0;)
        if (!is_reg(u->moves.at[i].move.to) && u->moves.at[i].num_readers == 0)
            make_store_ready(u, i);
}

/* Most copies are into registers only, in an order that already works. */
static bool works_as_given(const struct aliased_copy *copy)
{
    uint64_t written = 0;
    for (uint32_t i = 0; i < copy->count; i++) {
        const struct move *move = &copy->moves[i];
        uint64_t from = units_of_loc(copy->banks, move->from);
        uint64_t to = units_of_loc(copy->banks, move->to);
        if (move->from == move->to)
            continue;
        if (!to || to & from || written & (from | to))
            return false;
        written |= to;
    }
    return true;
}

void ph_resolve_aliased(struct arena *arena, const struct aliased_copy *copy, edit_vec *out)
{
    struct untangler u = {.arena = arena, .copy = copy, .out = out};
    if (works_as_given(copy)) {
        for (uint32_t i = 0; i < copy->count; i++)
            if (copy->moves[i].from != copy->moves[i].to)
                emit_aliased(&u, copy->moves[i]);
        return;
    }
    list_aliased_moves(&u);
    untangle(&u);
    for (uint32_t i = 0; i < u.moves.count; i++) {
        if (!u.moves.at[i].done && u.moves.at[i].blocked != NONE) {
            open_memory_cycle(&u, &u.moves.at[i]);
            untangle(&u);
        }
    }
    for (uint32_t i = 0; i < u.restores.count; i++)
        emit_aliased(&u, u.restores.at[i]);
}

static phial_ra_loc temporary_slot(void *owner, unsigned cls, uint32_t n)
{
    struct plan *plan = owner;
    uint32_t *slot = map_slot(plan->arena, &plan->temporaries, pair_key(cls, n));
    if (*slot == NONE)
        *slot = add_slot(plan, cls, 0, plan->job->end);
    return *slot;
}

void ph_plan_aliased_copy(struct plan *plan, edit_vec *out, phial_ra_edit model,
                          const struct move *moves, uint32_t count, uint64_t spare)
{
    const struct job *job = plan->job;
    struct aliased_copy copy = {
        .banks = job->banks,
        .values = job->func.values,
        .moves = moves,
        .count = count,
        .spare = spare,
        .unsaved = plan->unsaved_units[job->func.machine->overlaps[model.cls].file],
        .temporary = temporary_slot,
        .owner = plan,
        .model = model};
    ph_resolve_aliased(plan->arena, &copy, out);
}

void ph_join_edge_moves(struct plan *plan, unsigned classes, edge_id edge, uint32_t first,
                        const struct move *kept, uint32_t num_kept)
{
    const struct bank *banks = plan->job->banks;
    unsigned leader = lowest_bit(classes);
    bool stores = false;
    for (uint32_t m = plan->last_edge_move[edge]; m != NONE && m >= first;
         m = plan->edge_moves.at[m].previous) {
        plan->edge_moves.at[m].cls = (uint8_t)leader;
        stores |= !is_reg(plan->edge_moves.at[m].move.to);
    }
    uint64_t held = 0, shared = 0;
    for (uint32_t i = 0; i < num_kept; i++) {
        held |= units_of_loc(banks, kept[i].to);
        if (stores)
            add_edge_move(plan, edge, leader, kept[i]);
    }
    FOR_BITS (cls, classes)
        shared |= units_of_regs(banks[cls].aliasing->units,
                                banks[cls].allocatable & ~plan->edge_regs[cls][edge].unshared);
    FOR_BITS (cls, classes) {
        struct edge_regs *regs = &plan->edge_regs[cls][edge];
        *regs =
            (struct edge_regs){~held, regs->unshared & ~regs_on_units(banks[cls].aliasing, shared)};
    }
}
