/* Source lines in finished code.
 *
 * Needs:   laid-out code whose instructions have their origins.
 * Ensures: the instructions are the same, and each follows a row that gives its location.
 * Method:  an instruction has the location of the IR instruction that it was selected for, or of
 *          one that was folded into that. What layout added (prologues, epilogues, jumps) goes with
 *          what follows it, or else with the end of its block. */
#include "mach/emit/lines.h"

#include "ir/dbgloc.h"
#include "ir/promise.h"
#include "mach/emit/variables.h"

enum {
    MAX_FOLDED_DEPTH = 3, /* as in a branch on a comparison of a masked load */
    MAX_JUMPS_TO_RETURN = 4,
    MAX_ROWS_BACK = 64,
    /* The steps of the line that an assembler's special opcodes can make. */
    LEAST_SHORT_STEP = -5,
    MOST_SHORT_STEP = 8
};

struct lines {
    struct mach *m;
    const struct func *f;
    struct piece *piece;
    bool *is_selected;         /* by IR instruction: it has code of its own */
    bool *has_code;            /* by location */
    scope_index *call_numbers; /* by location: what the piece calls an inlined call, or 0 */
    index_vec entered;         /* the locations of those calls */
    struct map block_numbers;  /* likewise for lexical scopes, by call and scope */
    dbgloc_index *locations;   /* by finished instruction; 0 if the one before will do */
    dbgloc_index last_return;  /* a location */
    dbgloc_index current;      /* the location of the last row */
    struct code out;
};

static const struct dbgloc *dbgloc_at(const struct lines *l, dbgloc_index location)
{
    return &l->f->dbglocs.at[location];
}

/* The IR instruction that a finished one was selected for, or goes before; or 0. */
static ref root_of(const struct lines *l, const struct insn *insn)
{
    bool has_origin = has_row(insn) && insn->origin != NONE;
    return has_origin ? selected_insn(l->m, insn->origin)->origin : 0;
}

static void find_code(struct lines *l)
{
    for (uint32_t i = 0; i < l->m->func.num_insts; i++) {
        const struct insn *insn = selected_insn(l->m, i);
        l->is_selected[insn->origin] = true;
        l->has_code[row_of(l->f, dbgloc_of(l->f, insn->origin))] |= has_row(insn);
    }
}

/* ---- Locating instructions ------------------------------------------------------------------ */

/* Of `r` and what was folded into it, the one that a debugger must not miss: a load, which may
 * fault, or else what was inlined the deepest, which may be all that is left of its function. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than MAX_FOLDED_DEPTH */
static ref principal_of(const struct lines *l, ref r, unsigned depth)
{
    const struct func *f = l->f;
    struct inst *inst = inst_at(f, r);
    if (inst->op == OP_LOAD || depth == MAX_FOLDED_DEPTH)
        return r;
    ref best = r;
    FOR_OPERANDS (operand, f, inst) {
        if (l->is_selected[*operand] || !op_is(inst_at(f, *operand)->op, PURE | MAY_TRAP))
            continue;
        ref folded = principal_of(l, *operand, depth + 1);
        if (inst_at(f, folded)->op == OP_LOAD)
            return folded;
        if (dbgloc_at(l, dbgloc_of(f, folded))->depth > dbgloc_at(l, dbgloc_of(f, best))->depth)
            best = folded;
    }
    return best;
}

static dbgloc_index locate(struct lines *l, const struct insn *insn)
{
    ref root = root_of(l, insn);
    unsigned op = inst_at(l->f, root)->op;
    dbgloc_index own = dbgloc_of(l->f, root);
    if (ph_ops[op].operands == LIST || insn->mode == MODE_JUMP)
        return own;
    ref principal = principal_of(l, root, 0);
    dbgloc_index location = dbgloc_of(l->f, principal);
    if (inst_at(l->f, principal)->op != OP_LOAD)
        return op_is(op, MAY_TRAP | WRITES) ? own : location;
    l->has_code[row_of(l->f, location)] = true;
    return insn->mode == MODE_REGISTER ? own : location;
}

/* For the code that ends `block` with `last`. A return that several blocks share has no block. */
static dbgloc_index locate_end(const struct lines *l, block_index block, const struct insn *last)
{
    const struct func *f = l->f;
    bool returns = last->op == l->m->isa->ret;
    if (block == NONE)
        return returns ? l->last_return : 0;
    for (unsigned i = 0; returns && i < MAX_JUMPS_TO_RETURN; i++)
        if (block_at(f, block)->succs.count == 1)
            block = block_at(f, block)->succs.at[0].block;
    return dbgloc_of(f, block_at(f, block)->last);
}

/* Locates the instructions from `first`, which is in `block`, to the next label, which it returns.
 */
static uint32_t locate_run(struct lines *l, uint32_t first, block_index block)
{
    const struct code *code = &l->m->code;
    uint32_t end = first + 1, last = first, waiting = first;
    for (; end < code->insns.count && code->insns.at[end].op != M_LABEL; end++) {
        const struct insn *insn = &code->insns.at[end];
        ref root = root_of(l, insn);
        dbgloc_index location = root ? locate(l, insn) : 0;
        last = has_row(insn) ? end : last;
        block = root ? inst_at(l->f, root)->block : block;
        if (location && waiting == 0) /* the prologue keeps the function's first line */
            waiting = end;
        while (location && waiting <= end)
            l->locations[waiting++] = location;
    }
    const struct insn *final = &code->insns.at[last];
    if (waiting == 0)
        waiting = final->op == l->m->isa->ret ? last : end;
    for (dbgloc_index location = locate_end(l, block, final); waiting < end; waiting++)
        l->locations[waiting] = location;
    return end;
}

static void locate_code(struct lines *l)
{
    const struct mach *m = l->m;
    for (uint32_t b = 0; b < m->func.num_blocks; b++)
        if (m->endings[b] == END_RETURN)
            l->last_return = dbgloc_of(l->f, block_at(l->f, m->flow->order[b])->last);
    for (uint32_t i = locate_run(l, 0, 0); i < m->code.insns.count;) {
        label_id label = m->code.insns.at[i].symbol;
        i = locate_run(l, i, label < m->func.num_blocks ? m->flow->order[label] : NONE);
    }
}

/* ---- Rows ----------------------------------------------------------------------------------- */

static void add_row(struct lines *l, dbgloc_index location, scope_index call_number)
{
    const struct dbgloc *at = dbgloc_at(l, location);
    append_insn(&l->out, (struct insn){.op = M_LINE,
                                       .symbol = at->file,
                                       .offset = (int32_t)at->line,
                                       .imm = at->column,
                                       .origin = call_number});
}

static const struct activation *activation_of(const struct lines *l, dbgloc_index call)
{
    return &l->f->debug->activations.at[call ? dbgloc_at(l, call)->activation : OWN_ACTIVATION];
}

/* The number of a lexical scope of the inlined call `call`, or of the function itself. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than MAX_LEXICAL_DEPTH */
static scope_index enter_block(struct lines *l, dbgloc_index call, lexical_index scope)
{
    if (scope == 0 || !l->f->debug || !activation_of(l, call)->declared)
        return l->call_numbers[call];
    scope_index number = map_get(&l->block_numbers, pair_key(call, scope));
    if (number != NONE)
        return number;
    scope_index parent = enter_block(l, call, activation_of(l, call)->declared->parents[scope]);
    number = ph_piece_inlined_call(l->piece, (struct inlined_call){parent, .callee = NONE});
    return *map_slot(l->m->arena, &l->block_numbers, pair_key(call, scope)) = number;
}

/* The number of the innermost scope that `location` is in. Where an inlined call starts, its own
 * line gets a row too, since a breakpoint on that line may find no other code. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than MAX_INLINED_DEPTH */
static scope_index enter_scope(struct lines *l, dbgloc_index location)
{
    dbgloc_index call = dbgloc_at(l, location)->call;
    if (call && !l->call_numbers[call]) {
        const struct dbgloc *site = dbgloc_at(l, call);
        scope_index parent = enter_scope(l, call);
        add_row(l, call, parent);
        l->call_numbers[call] = ph_piece_inlined_call(
            l->piece, (struct inlined_call){parent, site->callee, dbgloc_at(l, location)->file,
                                            site->file, site->line, site->column});
        VEC_PUSH(l->m->arena, l->entered, call);
    }
    return enter_block(l, call, dbgloc_at(l, location)->scope);
}

/* Hare's crash reporter sees only the rows that an assembler writes as DW_LNS_copy: those at the
 * address of the row before, with the same line or a distant one. QBE writes a row for every
 * `dbgloc`, so it reports the last such row before a call. To be reported alike, wherever layout
 * has put it, each call and division starts with that row, twice. */

static bool is_short_step(const struct lines *l, dbgloc_index from, dbgloc_index to)
{
    int64_t step = (int64_t)dbgloc_at(l, to)->line - dbgloc_at(l, from)->line;
    return step >= LEAST_SHORT_STEP && step <= MOST_SHORT_STEP;
}

static bool is_same_line(const struct lines *l, dbgloc_index a, dbgloc_index b)
{
    return dbgloc_at(l, a)->line == dbgloc_at(l, b)->line;
}

static dbgloc_index reported_dbgloc(const struct lines *l, dbgloc_index location)
{
    if (dbgloc_at(l, location)->call)
        return location;
    for (dbgloc_index at = location; at > 1 && location - at < MAX_ROWS_BACK; at--)
        if (!l->has_code[at - 1] && (is_same_line(l, at - 1, at) || !is_short_step(l, at - 1, at)))
            return is_short_step(l, at, location) ? at : location;
    return location;
}

static bool is_reported(const struct inst *inst)
{
    return inst->op == OP_CALL ||
           (op_is(inst->op, PURE) && op_is(inst->op, MAY_TRAP) && !is_float(inst->type));
}

/* Returns the location that the instruction has after these rows. One that only sets up a call may
 * keep the reported column, since another row for this line and address would be a copy too. */
static dbgloc_index add_reported_rows(struct lines *l, const struct insn *insn,
                                      dbgloc_index location)
{
    const struct insn *next = insn + 1;
    bool only_sets_up = next <= &VEC_LAST(l->m->code.insns) && root_of(l, next) == root_of(l, insn);
    dbgloc_index reported = reported_dbgloc(l, location);
    scope_index number = enter_scope(l, location);
    if (is_same_line(l, reported, location) && !only_sets_up)
        reported = location;
    add_row(l, reported, number);
    add_row(l, reported, number);
    if (is_same_line(l, reported, location))
        return reported;
    add_row(l, location, number);
    return location;
}

/* For the instruction at `i`. */
static void add_rows(struct lines *l, uint32_t i)
{
    const struct insn *insn = &l->m->code.insns.at[i];
    ref root = root_of(l, insn);
    dbgloc_index own = row_of(l->f, dbgloc_of(l->f, root)),
                 location = row_of(l->f, l->locations[i]);
    if (own && is_reported(inst_at(l->f, root)) && root != root_of(l, insn - 1) &&
        keeps_backtraces(l->f->module)) {
        l->current = add_reported_rows(l, insn, own);
    } else if (location && location != l->current) {
        add_row(l, location, enter_scope(l, location));
        l->current = location;
    }
}

/* ---- Variables ------------------------------------------------------------------------------ */

/* A debugger may stop at the first address. In optimised code, the prologue is given the variables
 * of the first instruction that has a line, and so that line. Returns that instruction, or 0. */
static uint32_t find_end_of_prologue(const struct lines *l)
{
    const struct code *code = &l->m->code;
    for (uint32_t i = 0; l->f->debug && l->m->options.level > 0 && i < code->insns.count; i++) {
        if (code->insns.at[i].mode == MODE_JUMP && !l->locations[i])
            break;
        if (has_row(&code->insns.at[i]) && l->locations[i])
            return i;
    }
    return 0;
}

static dbgloc_index first_row(const struct lines *l)
{
    uint32_t end = find_end_of_prologue(l);
    dbgloc_index location = end ? l->locations[end] : 1;
    while (dbgloc_at(l, location)->call)
        location = dbgloc_at(l, location)->call;
    return location;
}

/* An instruction that has borrowed the location of the next says nothing of variables. One that has
 * that of an inlined operand runs later than that did. */
static const struct sighting *find_sightings(const struct lines *l)
{
    const struct code *code = &l->m->code;
    struct sighting *sightings = NEW_ZEROED(l->m->arena, struct sighting, code->insns.count);
    for (uint32_t i = 0; i < code->insns.count; i++) {
        ref root = root_of(l, &code->insns.at[i]);
        dbgloc_index own = root ? dbgloc_of(l->f, root) : l->locations[i];
        if (own && has_row(&code->insns.at[i]))
            sightings[i] = (struct sighting){
                l->locations[i], dbgloc_at(l, own)->call != dbgloc_at(l, l->locations[i])->call ||
                                     dbgloc_at(l, own)->view.doubts_memory};
    }
    for (uint32_t i = 0, end = find_end_of_prologue(l); i < end; i++)
        sightings[i] = (struct sighting){sightings[end].location, true};
    return sightings;
}

/* Those of a scope that has no code are left out. */
static void add_variables(const struct lines *l, struct variable_finder *finder, dbgloc_index call)
{
    const struct activation *activation = activation_of(l, call);
    for (uint32_t v = 0; activation->declared && v < activation->declared->num_variables; v++) {
        lexical_index scope = activation->declared->variables[v].scope;
        scope_index number =
            scope ? map_get(&l->block_numbers, pair_key(call, scope)) : l->call_numbers[call];
        if (number != NONE)
            ph_add_variable(finder, call, activation->first_home + v, number);
    }
}

/* Once the rows have been added. Only the points where a range starts or ends are kept. */
static void describe_variables(struct lines *l)
{
    struct variable_finder *finder = ph_find_variables(l->m, find_sightings(l), l->piece);
    add_variables(l, finder, 0);
    for (uint32_t i = 0; i < l->entered.count; i++)
        add_variables(l, finder, l->entered.at[i]);
    const bool *is_wanted = ph_choose_points(finder);
    for (uint32_t i = 0; i < l->out.insns.count; i++)
        if (l->out.insns.at[i].op == M_POINT && !*is_wanted++)
            l->out.insns.at[i].op = M_NOTHING;
}

/* ---- The whole ------------------------------------------------------------------------------ */

/* Comments move with their instructions. */
static void copy_with_rows(struct lines *l, const struct code *code)
{
    struct comment *comments = code->comments.at;
    VEC_RESERVE(code->arena, l->out.insns, 2 * (uint64_t)code->insns.count);
    /* Debuggers want a line at the first address, and take the next row to end the prologue. */
    add_row(l, first_row(l), 0);
    for (uint32_t i = 0, next = 0;; i++) {
        while (next < code->comments.count && comments[next].position == i)
            comments[next++].position = l->out.insns.count;
        if (l->f->debug)
            append_insn(&l->out, make_insn(M_POINT, 0));
        if (i == code->insns.count)
            return;
        if (has_row(&code->insns.at[i]))
            add_rows(l, i);
        append_insn(&l->out, code->insns.at[i]);
    }
}

void ph_add_lines(struct mach *m, struct piece *piece)
{
    const struct func *f = m->f;
    struct lines l = {.m = m,
                      .f = f,
                      .piece = piece,
                      .is_selected = NEW_ZEROED(m->arena, bool, f->insts.count),
                      .has_code = NEW_ZEROED(m->arena, bool, f->dbglocs.count),
                      .call_numbers = NEW_ZEROED(m->arena, scope_index, f->dbglocs.count),
                      .locations = NEW_ZEROED(m->arena, dbgloc_index, m->code.insns.count),
                      .out = {.arena = m->arena}};
    find_code(&l);
    locate_code(&l);
    copy_with_rows(&l, &m->code);
    if (f->debug)
        describe_variables(&l);
    m->code.insns = l.out.insns;
}
