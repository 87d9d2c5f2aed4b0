/* Text to trees. Every mistake that can be seen in the text is found here, so a function that is
 * compiled late has none. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "syntax.h"

static const struct form {
    const char *name;
    enum kind kind;
    int num_operands;
} forms[] = {
    {"if", IF, 3},     {"let", LET, 2}, {"do", DO, 2},   {"+", ADD, 2},
    {"-", SUB, 2},     {"*", MUL, 2},   {"<", LESS, 2},  {"=", SAME, 2},
    {"cons", CONS, 2}, {"car", CAR, 1}, {"cdr", CDR, 1}, {"print", PRINT, 1},
};

struct parser {
    struct program *program;
    FILE *file;
    int line;
    char token[MAX_NAME]; /* the next one; "" at the end */
    int num_variables;
    char variables[MAX_VARIABLES][MAX_NAME];
};

static void require(const struct parser *p, bool condition, const char *message)
{
    if (!condition)
        fail(p->program->errors, p->line, message);
}

static bool is_name_char(int c)
{
    return isgraph(c) && !strchr("();", c);
}

static void advance(struct parser *p)
{
    int c = getc(p->file), size = 0;
    for (bool in_comment = false; c != EOF && (in_comment || isspace(c) || c == ';');
         c = getc(p->file)) {
        in_comment = c != '\n' && (in_comment || c == ';');
        p->line += c == '\n';
    }
    if (c == '(' || c == ')') {
        p->token[size++] = (char)c;
    } else if (c != EOF) {
        require(p, is_name_char(c), "a character is not printable ASCII");
        for (; is_name_char(c); c = getc(p->file)) {
            require(p, size < MAX_NAME - 1, "a word is too long");
            p->token[size++] = (char)c;
        }
        ungetc(c, p->file);
    }
    p->token[size] = '\0';
}

static bool accept(struct parser *p, const char *token)
{
    bool found = strcmp(p->token, token) == 0;
    if (found)
        advance(p);
    return found;
}

static void read_name(struct parser *p, char name[MAX_NAME])
{
    require(p, is_name_char(p->token[0]), "expected a name");
    memcpy(name, p->token, MAX_NAME);
    advance(p);
}

static const struct form *find_form(const char *name)
{
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
        if (strcmp(forms[i].name, name) == 0)
            return &forms[i];
    return NULL;
}

/* A function is made at its first mention, and all the others must agree with that. */
static int mention_function(struct parser *p, const char *name, int num_params, int line)
{
    struct function *functions = p->program->functions;
    int i = 0;
    while (i < p->program->num_functions && strcmp(functions[i].name, name) != 0)
        i++;
    if (i == p->program->num_functions) {
        require(p, p->program->num_functions++ < MAX_FUNCTIONS, "too many functions");
        functions[i] = (struct function){.line = line, .num_params = num_params};
        snprintf(functions[i].name, MAX_NAME, "%s", name);
    }
    if (functions[i].num_params != num_params)
        fail(p->program->errors, line, "the function has another number of parameters elsewhere");
    return i;
}

static void read_atom(struct parser *p, struct expr *e)
{
    require(p, is_name_char(p->token[0]), "expected an expression");
    char *end;
    long long number = strtoll(p->token, &end, 10);
    if (*end == '\0') {
        require(p, number >= INT64_MIN / 2 && number <= INT64_MAX / 2, "the number is too large");
        e->constant = 2 * number;
    } else if (strcmp(p->token, "nil") == 0) {
        e->constant = NIL;
    } else {
        e->kind = VARIABLE;
        e->index = p->num_variables;
        do
            require(p, e->index-- > 0, "no such variable");
        while (strcmp(p->variables[e->index], p->token) != 0);
    }
    advance(p);
}

static const struct expr *read_expr(struct parser *p, int depth)
{
    require(p, p->program->num_exprs < MAX_EXPRS, "too many expressions");
    require(p, depth < MAX_NESTING, "expressions nest too deeply");
    struct expr *e = &p->program->exprs[p->program->num_exprs++];
    e->line = p->line;
    if (!accept(p, "(")) {
        read_atom(p, e);
        return e;
    }

    char head[MAX_NAME], variable[MAX_NAME];
    int outer_variables = p->num_variables;
    read_name(p, head);
    const struct form *form = find_form(head);
    e->kind = form ? form->kind : CALL;
    if (e->kind == LET) {
        read_name(p, variable);
        e->operands[e->num_operands++] = read_expr(p, depth + 1);
        e->index = p->num_variables++;
        memcpy(p->variables[e->index], variable, MAX_NAME);
    }
    while (!accept(p, ")")) {
        require(p, e->num_operands < MAX_OPERANDS, "too many operands");
        e->operands[e->num_operands++] = read_expr(p, depth + 1);
    }
    p->num_variables = outer_variables;

    if (!form)
        e->index = mention_function(p, head, e->num_operands, e->line);
    else if (e->num_operands != form->num_operands)
        fail(p->program->errors, e->line, "wrong number of operands");
    return e;
}

static void read_definition(struct parser *p)
{
    char name[MAX_NAME];
    int line = p->line;
    require(p, accept(p, "(") && accept(p, "define") && accept(p, "("), "expected `(define (`");
    require(p, !find_form(p->token), "that name is built in");
    read_name(p, name);
    for (p->num_variables = 0; !accept(p, ")"); p->num_variables++) {
        require(p, p->num_variables < MAX_OPERANDS, "too many parameters");
        read_name(p, p->variables[p->num_variables]);
    }
    struct function *f = &p->program->functions[mention_function(p, name, p->num_variables, line)];
    if (f->body)
        fail(p->program->errors, line, "the function is defined twice");
    f->line = line;
    f->body = read_expr(p, 0);
    f->exprs_end = &p->program->exprs[p->program->num_exprs];
    require(p, accept(p, ")"), "expected `)`");
}

void parse(struct program *program, FILE *file)
{
    struct parser p = {.program = program, .file = file, .line = 1};
    mention_function(&p, "main", 0, 1);
    for (advance(&p); p.token[0];)
        read_definition(&p);
    require(&p, !ferror(file), "the file cannot be read");
    for (int i = 0; i < program->num_functions; i++)
        if (!program->functions[i].body)
            fail(program->errors, program->functions[i].line,
                 i ? "no such function" : "there is no function `main`");
}
