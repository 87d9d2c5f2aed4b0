/* Runs a parsed program: control flow, calls, and the instructions that touch memory. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arithmetic.h"
#include "atomics.h"
#include "machine.h"
#include "vectors.h"

enum { MOST_STEPS = 4000000, MOST_DEPTH = 500, STACK_VALUES = 1 << 16 };

/* A variable argument is kept as its value and then its type, to be checked when it is read. */
enum {
    VARIABLE_TYPE_OFFSET = MOST_VECTOR_BYTES,
    VARIABLE_ARGUMENT_SIZE = VARIABLE_TYPE_OFFSET + 8
};

typedef struct Frame {
    const Function *function;
    Value *temporaries;
    Value variable_arguments;
    Value exception, selector; /* of the one that landed last */
} Frame;

/* The arguments of a call, as written and as evaluated. */
typedef struct Arguments {
    const Argument *written;
    const Value *values;
    size_t count;
} Arguments;

void refuse(Machine *m, const char *format, ...)
{
    char *error = m->outcome->error;
    size_t length = (size_t)snprintf(error, sizeof m->outcome->error, "line %u: ", m->line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error + length, sizeof m->outcome->error - length, format, arguments);
    va_end(arguments);
    longjmp(m->stop, 1);
}

static Value *push_values(Machine *m, size_t count)
{
    if (count > STACK_VALUES - m->stack_size)
        refuse(m, "the stack overflows");
    m->stack_size += count;
    return memset(m->stack + m->stack_size - count, 0, count * sizeof(Value));
}

static Value value_of(const Frame *frame, const Operand *operand)
{
    switch (operand->kind) {
    case CONSTANT:
        return number(operand->bits, 'l');
    case TEMPORARY:
        return frame->temporaries[operand->bits];
    case SYMBOL:
        return address_of(operand->name->index);
    default:
        return (Value){0};
    }
}

/* Hands a value across a call. An aggregate is copied to `space`, less its padding. */
static Value pass(Machine *m, Value value, Passing passing, Value space)
{
    if (passing.type != ':')
        return narrowed(value, passing.type);
    const Layout *layout = &m->layouts[passing.layout];
    record_copy(m, space, value, layout->size);
    for (uint64_t i = 0; i < layout->size; i++)
        if (layout->is_member[i])
            copy_memory(m, displaced(space, i), displaced(value, i), 1);
    return space;
}

static Value space_for(Machine *m, Passing passing)
{
    if (passing.type != ':')
        return (Value){0};
    return new_object(m, m->layouts[passing.layout].size, m->layouts[passing.layout].align);
}

static bool same_passing(Passing a, Passing b)
{
    return a.type == b.type && a.layout == b.layout;
}

static void bind_parameters(Machine *m, Frame *frame, Arguments arguments)
{
    const Function *function = frame->function;
    size_t next = 0;
    Value environment = {0};
    if (arguments.count > 0 && arguments.written[0].passing.type == 'e')
        environment = arguments.values[next++];
    for (size_t i = 0; i < function->parameter_count; i++) {
        const Argument *parameter = &m->arguments[function->first_parameter + i];
        Value *temporary = &frame->temporaries[parameter->operand.bits];
        Passing passing = parameter->passing;
        if (passing.type == 'e')
            *temporary = environment;
        else if (next < arguments.count && same_passing(arguments.written[next].passing, passing))
            *temporary = pass(m, arguments.values[next++], passing, space_for(m, passing));
        else
            refuse(m, "the arguments do not match the parameters");
    }
    if (!function->is_variadic)
        return;
    Value at = new_object(m, (arguments.count - next) * VARIABLE_ARGUMENT_SIZE, 8);
    frame->variable_arguments = at;
    for (; next < arguments.count; next++, at = displaced(at, VARIABLE_ARGUMENT_SIZE)) {
        char type = arguments.written[next].passing.type;
        store(m, at, arguments.values[next], type);
        store(m, displaced(at, VARIABLE_TYPE_OFFSET), number((uint64_t)type, 'b'), 'b');
    }
}

static Value next_variable_argument(Machine *m, Value list, char type)
{
    Value at = load(m, list, 'l');
    if (load(m, displaced(at, VARIABLE_TYPE_OFFSET), 'b').bits != (uint64_t)type)
        refuse(m, "a variable argument is read as another type");
    store(m, list, displaced(at, VARIABLE_ARGUMENT_SIZE), 'l');
    return load(m, at, type);
}

static Value run_function(Machine *m, const Function *function, Arguments arguments);

static Arguments push_arguments(Machine *m, const Frame *frame, const Instruction *instruction)
{
    Value *values = push_values(m, instruction->argument_count);
    for (size_t i = 0; i < instruction->argument_count; i++)
        values[i] = value_of(frame, &m->arguments[instruction->first_argument + i].operand);
    return (Arguments){m->arguments + instruction->first_argument, values,
                       instruction->argument_count};
}

static Value call(Machine *m, const Frame *frame, const Instruction *instruction, Value callee)
{
    if (callee.tag != ADDRESS || object_of(callee) >= m->named_count ||
        callee.bits != address_of(object_of(callee)).bits)
        refuse(m, "a call to something other than a function");
    const Name *name = m->object_names[object_of(callee)];
    Arguments arguments = push_arguments(m, frame, instruction);
    if (name->function && instruction->result.type &&
        !same_passing(instruction->result, name->function->result))
        refuse(m, "the call and the function differ in their result");
    check_result_list(m, instruction, name->function);
    Value result = name->function ? run_function(m, name->function, arguments)
                                  : call_host(m, name, arguments.values, arguments.count);
    for (size_t i = 0; i < instruction->result_count && !m->is_throwing; i++)
        frame->temporaries[m->arguments[instruction->first_result + i].operand.bits] =
            m->returned[i];
    m->stack_size -= arguments.count;
    return result;
}

static bool traps(Opcode opcode, char type, Value left, Value right)
{
    if (opcode == LOAD)
        return is_number(left, 'l') && left.bits == 0;
    return (opcode == DIV || opcode == UDIV || opcode == REM || opcode == UREM) &&
           is_number(right, type) && narrowed(right, type).bits == 0;
}

static Value execute_load(Machine *m, const Instruction *instruction, Value address)
{
    char type = instruction->result.type, stored = instruction->what.operand_type;
    if (!stored)
        stored = type;
    check_alignment(m, instruction, address, stored);
    record_access(m, READ, address, stored, instruction->is_needed);
    return extended(load(m, address, stored), stored, instruction->what.is_signed, type);
}

static Value allocate(Machine *m, const Instruction *instruction, Value size)
{
    if (!is_number(size, 'l'))
        refuse(m, "an allocation of undefined size");
    Value room = new_object(m, size.bits, instruction->what.detail);
    if (instruction->holds_reference)
        store(m, room, number(0, 'l'), 'l');
    return room;
}

static Value execute_lanes(Machine *m, const Frame *frame, const Instruction *instruction)
{
    Value result = evaluate_lanes(m, instruction, push_arguments(m, frame, instruction).values);
    m->stack_size -= instruction->argument_count;
    return result;
}

/* Executes anything but a phi or a jump. */
static Value execute(Machine *m, const Frame *frame, const Instruction *instruction)
{
    const Mnemonic *what = &instruction->what;
    Value left = value_of(frame, &instruction->operands[0]);
    Value right = value_of(frame, &instruction->operands[1]);
    char type = instruction->result.type;
    if (instruction->is_needed && m->trace && traps(what->opcode, type, left, right)) {
        record_end(m, TRAP, 0);
        longjmp(m->stop, 1);
    }
    switch (what->opcode) {
    case LOAD:
        return execute_load(m, instruction, left);
    case STORE:
        check_alignment(m, instruction, right, what->operand_type);
        record_access(m, WRITE, right, what->operand_type, false);
        store(m, right, left, what->operand_type);
        break;
    case UPDATE:
        return execute_update(m, instruction,
                              (Value[]){left, right, value_of(frame, &instruction->operands[2])});
    case BLIT:
        if (left.bits != right.bits && overlap(left, right, instruction->operands[2].bits))
            refuse(m, "a blit's operands overlap in part");
        record_copy(m, right, left, instruction->operands[2].bits);
        copy_memory(m, right, left, instruction->operands[2].bits);
        break;
    case ALLOC:
        return allocate(m, instruction, left);
    case VASTART:
        store(m, left, frame->variable_arguments, 'l');
        break;
    case VAARG:
        return next_variable_argument(m, left, type);
    case CALL:
        return call(m, frame, instruction, left);
    case FENCE:
    case DBGLOC:
        if (m->shows_variables)
            show_variables(m, frame->function, frame->temporaries, left.bits);
        break;
    case GUARD:
    case PERSONALITY:
        break;
    case EXCEPTION:
        return frame->exception;
    case SELECTOR:
        return frame->selector;
    case LANES:
    case LANE_COMPARE:
        return execute_lanes(m, frame, instruction);
    case ARITHMETIC:
        return evaluate_arithmetic(m, instruction, left, right,
                                   value_of(frame, &instruction->operands[2]));
    default:
        if (breaks_promise(instruction, left, right))
            break;
        return evaluate(m, instruction, left, right);
    }
    return (Value){0};
}

/* Runs the phis at `phis` as one parallel copy, and returns the instruction after them. */
static const Instruction *run_phis(Machine *m, Frame *frame, const Instruction *phis, size_t from)
{
    size_t count = 0;
    while (phis[count].what.opcode == PHI)
        count++;
    Value *values = push_values(m, count);
    for (size_t i = 0; i < count; i++) {
        const Argument *inputs = m->arguments + phis[i].first_argument;
        size_t input = 0;
        while (input < phis[i].argument_count && inputs[input].block != from)
            input++;
        if (input == phis[i].argument_count)
            refuse(m, "a phi of the next block has no value for this one");
        values[i] = narrowed(value_of(frame, &inputs[input].operand), phis[i].result.type);
    }
    for (size_t i = 0; i < count; i++)
        frame->temporaries[phis[i].temporary] = values[i];
    m->stack_size -= count;
    return phis + count;
}

static size_t land_or_go_on(Machine *m, Frame *frame, const Instruction *unwind)
{
    if (!m->is_throwing)
        return unwind->targets[0];
    m->is_throwing = false;
    frame->exception = m->thrown;
    frame->selector = selector_of(m, unwind);
    return unwind->targets[1];
}

static size_t next_block(Machine *m, Frame *frame, const Instruction *jump)
{
    if (jump->what.opcode == UNWIND)
        return land_or_go_on(m, frame, jump);
    Value operand = value_of(frame, &jump->operands[0]);
    if (jump->what.opcode == SWITCH)
        return switch_target(m, jump, operand);
    if (jump->what.opcode == IJMP)
        return indirect_target(m, frame->function, jump, operand);
    Value condition = narrowed(operand, 'w');
    if (jump->what.opcode == JNZ && !is_number(condition, 'w'))
        refuse(m, "a branch on an undefined value");
    return jump->targets[jump->what.opcode == JNZ && condition.bits == 0];
}

static void return_list(Machine *m, const Frame *frame, const Instruction *ret)
{
    const Function *function = frame->function;
    for (size_t i = 0; i < function->result_count; i++) {
        Value value = {0};
        if (i < ret->argument_count)
            value = value_of(frame, &m->arguments[ret->first_argument + i].operand);
        m->returned[i] = narrowed(value, m->arguments[function->first_result + i].passing.type);
    }
}

/* Returns the `ret`, the guard or the throwing call that ends the function. */
static const Instruction *run_blocks(Machine *m, Frame *frame)
{
    for (size_t block = 0, from = 0, first_step = m->path_length;;) {
        record_block(m, first_step, block);
        const Instruction *at = m->instructions + frame->function->block_starts[block];
        for (at = run_phis(m, frame, at, from);; at++) {
            m->line = at->line;
            m->steps += at->what.opcode != DBGLOC;
            if (m->steps > MOST_STEPS)
                refuse(m, "the program runs too long");
            if (at->what.opcode >= JMP)
                break;
            if (at->what.opcode == GUARD && guard_fails(m, value_of(frame, &at->operands[0])))
                return at;
            Value result = execute(m, frame, at);
            if (m->is_throwing && at[1].what.opcode != UNWIND)
                return at;
            if (at->result.type && !m->is_throwing)
                frame->temporaries[at->temporary] = result;
        }
        if (at->what.opcode == RET)
            return at;
        if (at->what.opcode == HLT)
            refuse(m, "hlt is reached");
        from = block;
        block = next_block(m, frame, at);
    }
}

static Value run_function(Machine *m, const Function *function, Arguments arguments)
{
    if (++m->depth > MOST_DEPTH)
        refuse(m, "calls nest too deeply");
    Value result = space_for(m, function->result);
    size_t first_vector = m->vector_count;
    size_t first_local = m->object_count, caller = m->frame, path_length = m->path_length;
    if (m->trace)
        m->frame =
            add_frame(m->trace, function->name->text + 1, function->name->length - 1, caller);
    Frame frame = {.function = function, .temporaries = push_values(m, function->temporary_count)};
    for (size_t i = 0; i < function->reference_count; i++)
        frame.temporaries[function->references[i]] = number(0, 'l');
    bind_parameters(m, &frame, arguments);
    const Instruction *last = run_blocks(m, &frame);
    if (m->is_throwing) {
        result = (Value){0};
    } else if (last->what.opcode == GUARD) {
        result = leave_by_guard(m, last, push_arguments(m, &frame, last).values);
        m->stack_size -= last->argument_count;
    } else if (function->result_count) {
        return_list(m, &frame, last);
    } else if (last->operands[0].kind != ABSENT) {
        result = pass(m, value_of(&frame, &last->operands[0]), function->result, result);
    }
    record_return(m, first_local);
    kill_objects(m, first_local);
    if (result.tag != VECTOR && !function->result_count)
        m->vector_count = first_vector;
    m->frame = caller;
    m->path_length = path_length;
    m->stack_size -= function->temporary_count;
    m->depth--;
    return result;
}

static void run_entry(Machine *m, const char *entry, uint64_t argument)
{
    const Function *function = intern(m, entry, strlen(entry))->function;
    if (!function || function->parameter_count > 2)
        refuse(m, "%s is not a function of at most two parameters", entry);
    Value values[2] = {number(argument, 'l')};
    const Argument *written =
        function->parameter_count ? &m->arguments[function->first_parameter] : NULL;
    Value result =
        run_function(m, function, (Arguments){written, values, function->parameter_count});
    if (!is_number(result, function->result.type))
        refuse(m, "the result is undefined");
    m->outcome->result = result.bits;
    record_end(m, FINISH, result.bits);
}

static void free_machine(Machine *m)
{
    for (size_t i = 0; i < NAME_BUCKETS; i++) {
        for (Name *name = m->names[i], *next; name; name = next) {
            next = name->next;
            if (name->function) {
                free(name->function->block_starts);
                free(name->function->variables);
                free(name->function->references);
                free((void *)name->function->labels);
            }
            free(name->function);
            free(name);
        }
    }
    for (size_t i = 0; i < m->layout_count; i++)
        free(m->layouts[i].is_member);
    kill_objects(m, 0);
    void *arrays[] = {m->layouts,      m->instructions, m->arguments, m->objects,
                      m->object_names, m->stack,        m->path,      m->vectors};
    for (size_t i = 0; i < LENGTH(arrays); i++)
        free(arrays[i]);
    free(m);
}

static bool interpret(const char *il, const char *entry, uint64_t argument, Trace *trace,
                      bool shows_variables, Outcome *outcome)
{
    *outcome = (Outcome){0};
    Machine *m = zeroed(sizeof *m);
    m->outcome = outcome;
    m->trace = trace;
    m->shows_variables = shows_variables;
    m->stack = resized(NULL, STACK_VALUES * sizeof(Value));
    if (setjmp(m->stop) == 0) {
        parse_program(m, il);
        if (trace)
            start_host(m);
        run_entry(m, entry, argument);
    }
    free_machine(m);
    return !outcome->error[0];
}

bool oracle_interpret(const char *il, const char *entry, uint64_t argument, Outcome *outcome)
{
    return interpret(il, entry, argument, NULL, false, outcome);
}

bool oracle_watch(const char *il, const char *entry, uint64_t argument, Outcome *outcome)
{
    return interpret(il, entry, argument, NULL, true, outcome);
}

bool oracle_trace(const char *il, Trace *trace, Outcome *outcome)
{
    return interpret(il, "$entry", ORACLE_ARGUMENT, trace, false, outcome);
}
