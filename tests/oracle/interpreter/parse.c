/* Reads IL for the interpreter. It expects valid IL, and refuses only what it cannot run. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "arithmetic.h"
#include "atomics.h"
#include "machine.h"
#include "vectors.h"

#define NO_BLOCK SIZE_MAX

typedef struct Parser {
    Machine *m;
    const char *token; /* a word, a string or one other character; empty at the end */
    size_t length;
    Function *function;
    size_t scope; /* counts the functions */
} Parser;

bool is_spelled(const Name *name, const char *text)
{
    return strncmp(name->text, text, name->length) == 0 && text[name->length] == 0;
}

Name *intern(Machine *m, const char *text, size_t length)
{
    size_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = hash * 31 + (unsigned char)text[i];
    Name **link = &m->names[hash % NAME_BUCKETS];
    while (*link && ((*link)->length != length || memcmp((*link)->text, text, length) != 0))
        link = &(*link)->next;
    if (!*link) {
        *link = zeroed(sizeof(Name));
        **link = (Name){.text = text, .length = length};
    }
    return *link;
}

static void advance(Parser *p)
{
    const char *at = p->token + p->length;
    p->m->line += *p->token == '\n' && p->length > 0;
    while (*at == ' ' || *at == '\t')
        at++;
    if (*at == '#')
        at += strcspn(at, "\n");
    p->token = at;
    if (*at == '"') {
        for (at++; *at && *at != '"'; at++)
            at += at[0] == '\\' && at[1];
        p->length = (size_t)(at - p->token) + (*at != 0);
    } else {
        bool is_float = at[0] && at[1] == '_' && (at[0] == 's' || at[0] == 'd');
        p->length = strcspn(at, is_float ? " \t\n#,=(){}" : " \t\n#,=(){}+\"");
        p->length += p->length == 0 && *at;
    }
}

static bool looking_at(const Parser *p, const char *text)
{
    return *p->token == *text && is_spelled(&(Name){.text = p->token, .length = p->length}, text);
}

static bool accept(Parser *p, const char *text)
{
    if (!looking_at(p, text))
        return false;
    advance(p);
    return true;
}

static void require(const Parser *p, bool condition, const char *expected)
{
    if (!condition)
        refuse(p->m, "expected %s, not '%.*s'", expected, (int)p->length, p->token);
}

static void expect(Parser *p, const char *text)
{
    require(p, accept(p, text), text);
}

/* In types and data, commas and line ends carry no meaning. */
static void skip_separators(Parser *p)
{
    while (accept(p, "\n") || accept(p, ","))
        continue;
}

static Name *parse_name(Parser *p, char sigil)
{
    require(p, *p->token == sigil, "a name");
    Name *name = intern(p->m, p->token, p->length);
    advance(p);
    return name;
}

static bool at_integer(const Parser *p)
{
    return isdigit((unsigned char)*p->token) || *p->token == '-';
}

static uint64_t parse_constant(Parser *p)
{
    uint64_t bits = 0;
    if (at_integer(p)) {
        bits = strtoull(p->token, NULL, 10);
    } else if (strncmp(p->token, "s_", 2) == 0) {
        union {
            float value;
            uint32_t bits;
        } single = {strtof(p->token + 2, NULL)};
        bits = single.bits;
    } else {
        require(p, strncmp(p->token, "d_", 2) == 0, "a constant");
        double value = strtod(p->token + 2, NULL);
        memcpy(&bits, &value, sizeof bits);
    }
    advance(p);
    return bits;
}

static char parse_letter(Parser *p, const char *letters)
{
    char letter = *p->token;
    require(p, p->length == 1 && strchr(letters, letter), "a type");
    advance(p);
    return letter;
}

/* A vector type, or one of `letters`. */
static char parse_value_type(Parser *p, const char *letters)
{
    char type = vector_type_named(p->token, p->length);
    if (!type)
        return parse_letter(p, letters);
    advance(p);
    return type;
}

/* A symbol gets an empty object at its first mention, which its definition fills. */
static Name *parse_symbol(Parser *p)
{
    Name *name = parse_name(p, '$');
    if (!name->scope) {
        name->scope = 1;
        name->index = object_of(new_object(p->m, 0, 1));
        APPEND(p->m->object_names, p->m->named_count, name);
    }
    return name;
}

static size_t parse_layout_name(Parser *p)
{
    const Name *name = parse_name(p, ':');
    require(p, name->scope, "a defined type before this");
    return name->index;
}

static uint64_t round_up(uint64_t size, uint64_t align)
{
    return (size + align - 1) / align * align;
}

static void extend_layout(Layout *layout, uint64_t size)
{
    if (size <= layout->size)
        return;
    layout->is_member = resized(layout->is_member, size);
    memset(layout->is_member + layout->size, false, size - layout->size);
    layout->size = size;
}

/* Reads members up to a closing brace, and lays them over what `layout` holds. */
static void parse_members(Parser *p, Layout *layout)
{
    uint64_t offset = 0;
    for (skip_separators(p); !accept(p, "}"); skip_separators(p)) {
        Layout member = {1, 1, NULL}; /* an opaque type is a count of bytes */
        if (*p->token == ':')
            member = p->m->layouts[parse_layout_name(p)];
        else if (!at_integer(p))
            member.size = member.align = size_of(parse_value_type(p, "bhwlsd"));
        uint64_t size = member.size * (at_integer(p) ? parse_constant(p) : 1);
        offset = round_up(offset, member.align);
        extend_layout(layout, offset + size);
        for (uint64_t i = 0; i < size; i++, offset++)
            layout->is_member[offset] |= !member.is_member || member.is_member[i % member.size];
        if (member.align > layout->align)
            layout->align = member.align;
    }
}

static void parse_type(Parser *p)
{
    Machine *m = p->m;
    Name *name = parse_name(p, ':');
    expect(p, "=");
    Layout empty = {.align = accept(p, "align") ? parse_constant(p) : 1};
    APPEND(m->layouts, m->layout_count, empty);
    Layout *layout = &m->layouts[m->layout_count - 1];
    expect(p, "{");
    skip_separators(p);
    bool is_opaque = at_integer(p);
    if (looking_at(p, "{")) {
        for (; accept(p, "{"); skip_separators(p))
            parse_members(p, layout);
    }
    parse_members(p, layout);
    if (!is_opaque)
        extend_layout(layout, round_up(layout->size, layout->align));
    name->scope = 1;
    name->index = m->layout_count - 1;
}

static void append_item(Machine *m, size_t object, uint64_t *size, Value value, char type)
{
    if (*size + 8 > m->objects[object].size)
        resize_object(m, object, 2 * *size + 8);
    store(m, displaced(address_of(object), *size), value, type);
    *size += size_of(type);
}

static void append_zeros(Machine *m, size_t object, uint64_t *size, uint64_t count)
{
    resize_object(m, object, *size + count);
    memset(m->objects[object].tags + *size, NUMBER, count);
    *size += count;
}

/* Takes only the escapes \n, \t, \", \\ and three octal digits. */
static void append_string(Parser *p, size_t object, uint64_t *size)
{
    for (const char *at = p->token + 1; at < p->token + p->length - 1; at++) {
        int byte = (unsigned char)*at;
        if (byte == '\\' && strspn(at + 1, "01234567") >= 3) {
            byte = (at[1] - '0') * 64 + (at[2] - '0') * 8 + (at[3] - '0');
            at += 3;
        } else if (byte == '\\') {
            require(p, strchr("nt\"\\", *++at), "a simpler escape");
            byte = *at == 'n' ? '\n' : *at == 't' ? '\t' : (unsigned char)*at;
        }
        append_item(p->m, object, size, number((uint64_t)byte, 'b'), 'b');
    }
    advance(p);
}

static void parse_data(Parser *p)
{
    Machine *m = p->m;
    size_t object = parse_symbol(p)->index;
    expect(p, "=");
    m->objects[object].align = accept(p, "align") ? parse_constant(p) : 8;
    expect(p, "{");
    uint64_t size = 0;
    char type = 'b';
    for (skip_separators(p); !accept(p, "}"); skip_separators(p)) {
        if (p->length == 1 && isalpha((unsigned char)*p->token)) {
            type = parse_letter(p, "bhwlsdz");
        } else if (*p->token == '"') {
            append_string(p, object, &size);
        } else if (*p->token == '$') {
            Value address = address_of(parse_symbol(p)->index);
            address = displaced(address, accept(p, "+") ? parse_constant(p) : 0);
            append_item(m, object, &size, address, type);
        } else if (type == 'z') {
            append_zeros(m, object, &size, parse_constant(p));
        } else {
            append_item(m, object, &size, number(parse_constant(p), type), type);
        }
    }
    resize_object(m, object, size);
}

static Operand parse_operand(Parser *p)
{
    while (accept(p, "extern") || accept(p, "thread"))
        continue;
    if (*p->token == '$')
        return (Operand){.kind = SYMBOL, .name = parse_symbol(p)};
    if (*p->token != '%')
        return (Operand){.kind = CONSTANT, .bits = parse_constant(p)};
    Name *name = parse_name(p, '%');
    if (name->scope != p->scope) {
        name->scope = p->scope;
        name->index = p->function->temporary_count++;
    }
    return (Operand){.kind = TEMPORARY, .bits = name->index};
}

static size_t parse_label(Parser *p)
{
    Name *name = parse_name(p, '@');
    if (name->scope != p->scope) {
        name->scope = p->scope;
        name->index = p->function->block_count;
        p->function->labels = resized(p->function->labels, (name->index + 1) * sizeof(Name *));
        p->function->labels[name->index] = name;
        APPEND(p->function->block_starts, p->function->block_count, NO_BLOCK);
    }
    return name->index;
}

static Passing parse_passing(Parser *p)
{
    if (*p->token == ':')
        return (Passing){.type = ':', .layout = parse_layout_name(p)};
    if (accept(p, "r"))
        return (Passing){.type = 'l', .is_reference = true};
    if (accept(p, "env"))
        return (Passing){.type = 'e'};
    if (accept(p, "sb") || accept(p, "ub"))
        return (Passing){.type = 'b'};
    if (accept(p, "sh") || accept(p, "uh"))
        return (Passing){.type = 'h'};
    return (Passing){.type = parse_value_type(p, "wlsd")};
}

/* Reads arguments or parameters; returns whether `...` is among them. */
static bool parse_list(Parser *p)
{
    bool is_variadic = false;
    for (expect(p, "("); !accept(p, ")"); accept(p, ",")) {
        if (accept(p, "...")) {
            is_variadic = true;
            continue;
        }
        Argument argument = {.passing = parse_passing(p)};
        argument.operand = parse_operand(p);
        APPEND(p->m->arguments, p->m->argument_count, argument);
    }
    return is_variadic;
}

/* As in `(w, l)`. Gives the types to the arguments from `first` on, which it adds if they lack. */
static size_t parse_result_types(Parser *p, size_t first)
{
    size_t at = first;
    for (expect(p, "("); !accept(p, ")"); accept(p, ",")) {
        require(p, at - first < MOST_RESULTS, "fewer results");
        if (at == p->m->argument_count)
            APPEND(p->m->arguments, p->m->argument_count, (Argument){0});
        p->m->arguments[at++].passing = parse_passing(p);
    }
    return at - first;
}

/* From just after the first temporary. */
static void parse_result_list(Parser *p, Instruction *call)
{
    Machine *m = p->m;
    call->first_result = m->argument_count;
    APPEND(m->arguments, m->argument_count,
           (Argument){.operand = {TEMPORARY, call->temporary, NULL}});
    while (accept(p, ",")) {
        Argument result = {.operand = parse_operand(p)};
        APPEND(m->arguments, m->argument_count, result);
    }
    expect(p, "=");
    call->result_count = parse_result_types(p, call->first_result);
    call->first_argument = m->argument_count;
}

/* Weights change nothing. */
static size_t parse_target(Parser *p)
{
    size_t block = parse_label(p);
    if (accept(p, "weight"))
        parse_constant(p);
    return block;
}

/* The cases of a switch, the targets of an indirect jump, or a return's list, as arguments. */
static void parse_entries(Parser *p, Opcode opcode)
{
    while (opcode == RET ? !looking_at(p, "\n") : accept(p, ",")) {
        Argument entry = {0};
        skip_separators(p);
        if (*p->token != '@')
            entry.operand = parse_operand(p);
        if (opcode != RET)
            entry.block = parse_target(p);
        APPEND(p->m->arguments, p->m->argument_count, entry);
    }
}

/* A tail call means a call and a return of its results. Adds the one, and makes `tail` the other.
 */
static void expand_tail_call(Parser *p, Instruction *tail)
{
    Machine *m = p->m;
    Function *function = p->function;
    tail->what.opcode = CALL;
    tail->result = function->result;
    tail->temporary = function->temporary_count++;
    tail->first_result = m->argument_count;
    tail->result_count = function->result_count;
    for (size_t i = 0; i < function->result_count; i++) {
        Argument result = {.operand = {TEMPORARY, function->temporary_count++, NULL},
                           .passing = m->arguments[function->first_result + i].passing};
        APPEND(m->arguments, m->argument_count, result);
    }
    APPEND(m->instructions, m->instruction_count, *tail);
    *tail =
        (Instruction){.what.opcode = RET,
                      .line = tail->line,
                      .operands = {{tail->result.type ? TEMPORARY : ABSENT, tail->temporary, NULL}},
                      .first_argument = tail->first_result,
                      .argument_count = tail->result_count};
}

static void parse_lane_operands(Parser *p)
{
    do {
        Argument argument = {.operand = parse_operand(p)};
        APPEND(p->m->arguments, p->m->argument_count, argument);
    } while (accept(p, ","));
}

/* The types are its arguments. */
static void parse_unwind(Parser *p, Instruction *unwind)
{
    unwind->targets[0] = parse_label(p);
    expect(p, ",");
    unwind->targets[1] = parse_label(p);
    while (accept(p, ",")) {
        Argument type = {.operand = parse_operand(p)};
        APPEND(p->m->arguments, p->m->argument_count, type);
    }
}

static void parse_instruction(Parser *p)
{
    Machine *m = p->m;
    Instruction instruction = {.line = m->line, .first_argument = m->argument_count};
    if (*p->token == '%') {
        instruction.is_needed = strncmp(p->token, NEEDED_PREFIX, strlen(NEEDED_PREFIX)) == 0;
        instruction.temporary = parse_operand(p).bits;
        if (accept(p, "="))
            instruction.result = parse_passing(p);
        else
            parse_result_list(p, &instruction);
        if (instruction.result.is_reference)
            APPEND(p->function->references, p->function->reference_count, instruction.temporary);
    }
    accept(p, "safepoint"); /* nothing moves here */
    instruction.holds_reference = accept(p, "reference");
    while (looking_at(p, "nsw") || looking_at(p, "nuw")) {
        instruction.no_wrap |= looking_at(p, "nsw") ? SIGNED_FITS : UNSIGNED_FITS;
        advance(p);
    }
    while (take_access_modifier(&instruction, &(Name){.text = p->token, .length = p->length}))
        advance(p);
    instruction.what = mnemonic_for(m, parse_name(p, *p->token), instruction.result.type);
    Opcode opcode = instruction.what.opcode;
    if (opcode == SWITCH || opcode == IJMP)
        instruction.operands[0] = parse_operand(p);
    if (opcode == SWITCH || opcode == IJMP || (opcode == RET && p->function->result_count))
        parse_entries(p, opcode);
    if (opcode == LANES || opcode == LANE_COMPARE)
        parse_lane_operands(p);
    if (opcode == UNWIND)
        parse_unwind(p, &instruction);
    for (size_t operands = 0, targets = 0; !accept(p, "\n"); accept(p, ",")) {
        require(p, (operands < 3 || looking_at(p, "(")) && targets < 2, "the end of the line");
        if (instruction.what.opcode == PHI) {
            Argument input = {.block = parse_label(p)};
            input.operand = parse_operand(p);
            APPEND(m->arguments, m->argument_count, input);
        } else if (*p->token == '@') {
            instruction.targets[targets++] = parse_target(p);
        } else if (looking_at(p, "(")) {
            parse_list(p);
        } else {
            instruction.operands[operands++] = parse_operand(p);
        }
    }
    instruction.argument_count = m->argument_count - instruction.first_argument;
    if (opcode == TAIL)
        expand_tail_call(p, &instruction);
    APPEND(m->instructions, m->instruction_count, instruction);
}

/* Types and scopes change nothing here. */
static bool accept_declaration(Parser *p)
{
    if (accept(p, "dbgvar") || accept(p, "dbgparam")) {
        Named variable = {.is_indirect = accept(p, "at")};
        variable.temporary = parse_operand(p).bits;
        expect(p, ",");
        parse_name(p, ':');
        require(p, *p->token == '"' && p->length > 2, "a name");
        variable.name = p->token + 1;
        variable.length = p->length - 2;
        APPEND(p->function->variables, p->function->variable_count, variable);
    } else if (!accept(p, "dbgscope") && !accept(p, "dbgend")) {
        return false;
    }
    while (p->length && !looking_at(p, "\n"))
        advance(p);
    return true;
}

static void parse_blocks(Parser *p)
{
    Machine *m = p->m;
    Function *function = p->function;
    bool is_open = false;
    for (skip_separators(p); !accept(p, "}"); skip_separators(p)) {
        if (*p->token != '@') {
            require(p, is_open, "a label");
            if (accept_declaration(p))
                continue;
            parse_instruction(p);
            is_open = m->instructions[m->instruction_count - 1].what.opcode < JMP;
            continue;
        }
        Instruction fall = {.what.opcode = JMP, .line = m->line, .targets = {parse_label(p)}};
        if (is_open)
            APPEND(m->instructions, m->instruction_count, fall);
        function->block_starts[fall.targets[0]] = m->instruction_count;
        is_open = true;
    }
    require(p, !is_open && function->block_count > 0, "a jump before this");
    for (size_t i = 0; i < function->block_count; i++)
        require(p, function->block_starts[i] != NO_BLOCK, "all labels to be defined before this");
}

static void parse_function(Parser *p)
{
    size_t first_result = p->m->argument_count;
    size_t result_count = looking_at(p, "(") ? parse_result_types(p, first_result) : 0;
    Passing result = *p->token == '$' ? (Passing){0} : parse_passing(p);
    Name *name = parse_symbol(p);
    require(p, !name->function, "a new name before this");
    Function *function = p->function = name->function = zeroed(sizeof *function);
    p->scope++;
    function->name = name;
    function->result = result;
    function->first_result = first_result;
    function->result_count = result_count;
    function->first_parameter = p->m->argument_count;
    function->is_variadic = parse_list(p);
    function->parameter_count = p->m->argument_count - function->first_parameter;
    skip_separators(p);
    expect(p, "{");
    parse_blocks(p);
}

void parse_program(Machine *m, const char *il)
{
    Parser p = {.m = m, .token = il};
    m->line = 1;
    for (advance(&p); p.length > 0;) {
        if (accept(&p, "type"))
            parse_type(&p);
        else if (accept(&p, "data"))
            parse_data(&p);
        else if (accept(&p, "function"))
            parse_function(&p);
        else
            advance(&p); /* linkage, attributes and dbgfile change nothing in a single thread */
    }
}
