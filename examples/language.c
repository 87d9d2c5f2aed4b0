/* A small language, compiled for a machine of three registers, and run.
 *
 *   language 'n = 5; f = 1; while n { f = f * n; n = n - 1; } print f;'
 *
 * Variables are the letters a to z. There are + - * / % < and parentheses, `if`, `while` and
 * `print`. The parser builds no SSA: a variable is one value, assigned many times, and the
 * allocator does the rest. The machine's arithmetic has two addresses, its division works in r0,
 * and its `print` is a call that destroys r0 and r1. */
#include <phial/regalloc.h>

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NUM_REGS = 3, LIMIT = 4096, NUM_VARIABLES = 26 };

/* The arithmetic operators are their own characters. */
enum opcode { START = 128, COPY, PRINT, JUMP, BRANCH, HALT, MOVE, SET };

static _Noreturn void die(const char *message)
{
    fprintf(stderr, "language: %s\n", message);
    exit(1);
}

/* ---- The IR: what the allocator is not told ------------------------------------------------- */

struct compiler {
    const char *text;
    phial_ra_builder *builder;
    int opcodes[LIMIT];        /* by instruction */
    uint64_t constants[LIMIT]; /* by value; the variables are the first values */
    uint32_t block_at[LIMIT];  /* by label */
    uint32_t num_labels, depth;
};

static uint32_t limited(uint32_t index)
{
    if (index >= LIMIT)
        die("the program is too large");
    return index;
}

static uint32_t constant(struct compiler *c, uint64_t number)
{
    uint32_t value = limited(phial_ra_add_value(c->builder, 0, PHIAL_RA_RECOMPUTE));
    c->constants[value] = number;
    return value;
}

static void add(struct compiler *c, int opcode, const phial_ra_operand *operands, uint32_t count)
{
    static const uint64_t r0_and_r1 = 3;
    unsigned flags = opcode == COPY                   ? PHIAL_RA_COPY
                     : opcode == '+' || opcode == '*' ? PHIAL_RA_COMMUTES
                                                      : 0;
    const uint64_t *clobbers = opcode == PRINT ? &r0_and_r1 : NULL;
    c->opcodes[limited(phial_ra_add_inst(c->builder, operands, count, flags, clobbers))] = opcode;
}

static void assign(struct compiler *c, uint32_t variable, uint32_t value)
{
    add(c, COPY, (phial_ra_operand[]){phial_ra_def(variable), phial_ra_use(value)}, 2);
}

static uint32_t operate(struct compiler *c, int opcode, uint32_t left, uint32_t right)
{
    uint32_t result = limited(phial_ra_add_value(c->builder, 0, 0));
    phial_ra_operand operands[] = {phial_ra_make_operand(result, PHIAL_RA_DEF, PHIAL_RA_TIED, 1),
                                   phial_ra_use(left),
                                   phial_ra_make_operand(right, PHIAL_RA_USE, PHIAL_RA_ANY, 0)};
    if (opcode == '/' || opcode == '%')
        operands[1] = phial_ra_fixed(operands[1], 0);
    add(c, opcode, operands, 3);
    return result;
}

/* An edge goes to a label at first, since its block may not have a number yet. */
static void place(struct compiler *c, uint32_t label)
{
    c->block_at[label] = phial_ra_add_block(c->builder, NULL, 0, 0);
}

static void jump(struct compiler *c, uint32_t label)
{
    add(c, JUMP, NULL, 0);
    phial_ra_add_edge(c->builder, label, NULL, 0);
}

/* ---- The parser ----------------------------------------------------------------------------- */

static char peek(struct compiler *c)
{
    while (isspace((unsigned char)*c->text))
        c->text++;
    return *c->text;
}

static bool accept(struct compiler *c, const char *token)
{
    bool found = peek(c) && strncmp(c->text, token, strlen(token)) == 0;
    c->text += found ? strlen(token) : 0;
    return found;
}

static void expect(struct compiler *c, const char *token)
{
    if (!accept(c, token)) {
        fprintf(stderr, "language: expected '%s' before '%.20s'\n", token, c->text);
        exit(1);
    }
}

static uint32_t parse_variable(struct compiler *c)
{
    if (peek(c) < 'a' || peek(c) > 'z')
        die("expected a variable");
    return (uint32_t)(*c->text++ - 'a');
}

static uint32_t parse_expression(struct compiler *c, int level)
{
    static const char *const operators[] = {"<", "+-", "*/%"};
    if (level < 3) {
        uint32_t value = parse_expression(c, level + 1);
        while (peek(c) && strchr(operators[level], peek(c))) {
            char opcode = *c->text++;
            value = operate(c, opcode, value, parse_expression(c, level + 1));
        }
        return value;
    }
    if (accept(c, "(")) {
        limited(c->depth++);
        uint32_t value = parse_expression(c, 0);
        expect(c, ")");
        return value;
    }
    if (!isdigit((unsigned char)peek(c)))
        return parse_variable(c);
    char *end;
    uint64_t number = strtoull(c->text, &end, 10);
    c->text = end;
    return constant(c, number);
}

static void parse_statement(struct compiler *c)
{
    bool loops = accept(c, "while");
    if (loops || accept(c, "if")) {
        uint32_t test = c->num_labels++, body = c->num_labels++, end = limited(c->num_labels++);
        jump(c, test);
        place(c, test);
        add(c, BRANCH, (phial_ra_operand[]){phial_ra_use(parse_expression(c, 0))}, 1);
        phial_ra_add_edge(c->builder, body, NULL, 0);
        phial_ra_add_edge(c->builder, end, NULL, 0);
        place(c, body);
        for (expect(c, "{"); !accept(c, "}");)
            parse_statement(c);
        jump(c, loops ? test : end);
        place(c, end);
        return;
    }
    if (accept(c, "print")) {
        add(c, PRINT, (phial_ra_operand[]){phial_ra_fixed(phial_ra_use(parse_expression(c, 0)), 0)},
            1);
    } else {
        uint32_t variable = parse_variable(c);
        expect(c, "=");
        assign(c, variable, parse_expression(c, 0));
    }
    expect(c, ";");
}

static void parse_program(struct compiler *c, phial_ra_func *func, phial_ra_edge *edges)
{
    for (int i = 0; i < NUM_VARIABLES; i++)
        phial_ra_add_value(c->builder, 0, 0);
    phial_ra_add_block(c->builder, NULL, 0, 0);
    add(c, START, NULL, 0);
    uint32_t zero = constant(c, 0);
    for (uint32_t variable = 0; variable < NUM_VARIABLES; variable++)
        assign(c, variable, zero);
    while (peek(c))
        parse_statement(c);
    add(c, HALT, NULL, 0);
    if (phial_ra_build(c->builder, func) != PHIAL_OK)
        die(phial_ra_builder_error(c->builder));

    /* A function is only arrays, so any of them can be replaced by one's own. */
    for (uint32_t e = 0; e < limited(func->num_edges); e++)
        edges[e] = (phial_ra_edge){c->block_at[func->edges[e].target], 0};
    func->edges = edges;
}

/* ---- Emitting ------------------------------------------------------------------------------- */

/* `to` and `from` index the machine's words: its registers, and then its frame. */
struct instruction {
    int opcode;
    uint32_t to, from;
    uint64_t number; /* a constant; or for a jump, an entry of `addresses` */
};

struct program {
    struct instruction code[LIMIT];
    uint32_t length;
    uint32_t addresses[2 * LIMIT]; /* of each block, and then of each edge's own block */
};

static void emit(struct program *program, struct instruction instruction)
{
    program->code[limited(program->length++)] = instruction;
}

static uint32_t word_of(phial_ra_loc loc)
{
    if (phial_ra_kind_of(loc) == PHIAL_RA_LOC_REG)
        return phial_ra_reg_of(loc);
    return limited(NUM_REGS + phial_ra_index_of(loc) / sizeof(uint64_t));
}

static void emit_edit(struct program *program, const struct compiler *c, const phial_ra_edit *edit)
{
    if (edit->kind == PHIAL_RA_RECOMPUTED)
        emit(program, (struct instruction){SET, word_of(edit->to), 0,
                                           c->constants[phial_ra_index_of(edit->from)]});
    else
        emit(program, (struct instruction){MOVE, word_of(edit->to), word_of(edit->from), 0});
}

static void emit_inst(struct program *program, int opcode, const phial_ra_loc *locs, uint32_t edge)
{
    if (opcode == BRANCH)
        emit(program, (struct instruction){BRANCH, 0, word_of(locs[0]), LIMIT + edge++});
    if (opcode == BRANCH || opcode == JUMP)
        emit(program, (struct instruction){JUMP, 0, 0, LIMIT + edge});
    else if (opcode == PRINT || opcode == HALT)
        emit(program, (struct instruction){.opcode = opcode});
    else if (opcode < START) /* the inputs have traded places if the result is not in the first's */
        emit(program, (struct instruction){opcode, word_of(locs[0]),
                                           word_of(locs[locs[0] == locs[1] ? 2 : 1]), 0});
}

static void emit_program(struct program *program, const struct compiler *c,
                         const phial_ra_func *func, const phial_ra_result *result)
{
    uint32_t edit = 0;
    for (uint32_t b = 0; b < func->num_blocks; b++) {
        const phial_ra_block *block = &func->blocks[b];
        program->addresses[b] = program->length;
        for (uint32_t i = block->first_inst; i < block->first_inst + block->num_insts; i++) {
            for (; edit < result->num_edits && result->edits[edit].inst == i; edit++)
                emit_edit(program, c, &result->edits[edit]);
            emit_inst(program, c->opcodes[i], result->locs + func->insts[i].first_operand,
                      block->first_edge);
        }
    }

    /* An edge leads straight to its target, unless it has moves that fit at neither end. */
    for (uint32_t e = 0; e < func->num_edges; e++)
        program->addresses[LIMIT + e] = program->addresses[func->edges[e].target];
    for (uint32_t s = 0; s < result->num_splits; s++) {
        const phial_ra_split *split = &result->splits[s];
        program->addresses[LIMIT + split->edge] = program->length;
        for (uint32_t i = 0; i < split->num_edits; i++)
            emit_edit(program, c, &result->edge_edits[split->first_edit + i]);
        emit(program, (struct instruction){JUMP, 0, 0, func->edges[split->edge].target});
    }
}

/* ---- Running -------------------------------------------------------------------------------- */

static uint64_t calculate(int opcode, uint64_t a, uint64_t b)
{
    if (opcode == '/' || opcode == '%') {
        if (b == 0)
            die("division by zero");
        return opcode == '/' ? a / b : a % b;
    }
    return opcode == '+' ? a + b : opcode == '-' ? a - b : opcode == '*' ? a * b : a < b;
}

/* Returns the last number that the program printed. */
static uint64_t run(const struct program *program)
{
    uint64_t words[LIMIT] = {0}, printed = 0;
    for (uint32_t next = 0; program->code[next].opcode != HALT;) {
        struct instruction now = program->code[next++];
        if (now.opcode == JUMP || now.opcode == BRANCH) {
            if (now.opcode == JUMP || words[now.from])
                next = program->addresses[now.number];
        } else if (now.opcode == MOVE || now.opcode == SET) {
            words[now.to] = now.opcode == MOVE ? words[now.from] : now.number;
        } else if (now.opcode == PRINT) {
            printed = words[0];
            printf("%" PRIu64 "\n", printed);
            words[0] = words[1] = 0xdead;
        } else {
            words[now.to] = calculate(now.opcode, words[now.to], words[now.from]);
        }
    }
    return printed;
}

int main(int argc, char **argv)
{
    /* Each start below 100 whose Collatz sequence sets a record; then the record, 118 steps. */
    static const char sample[] = "s = 1;"
                                 "while s < 100 {"
                                 "    n = s; k = 0;"
                                 "    while 1 < n {"
                                 "        o = n % 2;"
                                 "        if o { n = 3 * n + 1; }"
                                 "        if o < 1 { n = n / 2; }"
                                 "        k = k + 1;"
                                 "    }"
                                 "    if r < k { r = k; print s; }"
                                 "    s = s + 1;"
                                 "}"
                                 "print r;";
    static const uint8_t order[] = {0, 1, 2};
    static const phial_ra_class words = {.order = order,
                                         .num_regs = NUM_REGS,
                                         .num_order = NUM_REGS,
                                         .spill_size = sizeof(uint64_t)};
    static const phial_ra_machine machine = {.classes = &words, .num_classes = 1};
    static struct compiler compiler;
    static struct program program;
    static phial_ra_edge edges[LIMIT];

    compiler.text = argc > 1 ? argv[1] : sample;
    compiler.builder = phial_ra_builder_new(&machine, NULL);
    phial_ra *ra = phial_ra_new(NULL);
    if (!compiler.builder || !ra)
        die("out of memory");
    phial_ra_func func;
    const phial_ra_result *result;
    parse_program(&compiler, &func, edges);
    if (phial_ra_run(ra, &func, NULL, &result) != PHIAL_OK ||
        phial_ra_check(ra, &func, result) != PHIAL_OK)
        die(phial_ra_error(ra));
    emit_program(&program, &compiler, &func, result);
    phial_ra_free(ra);
    phial_ra_builder_free(compiler.builder);

    uint64_t last = run(&program);
    return argc > 1 || last == 118 ? 0 : 1;
}
