/* Validation: everything that the allocators and the checker take for granted about their input,
 * except that an instruction's registers can be found, which is for constraints.c to say. */
#include "base/bits.h"
#include "base/map.h"
#include "regalloc/context.h"

#define REFUSE(ra, inst, ...) ph_fail(&(ra)->fault, PHIAL_ERR_INPUT, inst, __VA_ARGS__)

static void validate_class(struct phial_ra *ra, const phial_ra_class *cls, uint32_t c)
{
    if (cls->num_regs == 0 || cls->num_regs > PHIAL_RA_MAX_REGS)
        REFUSE(ra, NONE, "class %u has %u registers, not 1 to 64", c, cls->num_regs);
    if (cls->num_order == 0 || !cls->order)
        REFUSE(ra, NONE, "class %u has no register to allocate", c);
    uint64_t unlisted = low_bits(cls->num_regs);
    for (uint32_t i = 0; i < cls->num_order; i++) {
        unsigned reg = cls->order[i];
        if (reg >= PHIAL_RA_MAX_REGS || !(unlisted & bit(reg)))
            REFUSE(ra, NONE, "the order of class %u names register %u, which %s", c, reg,
                   reg < cls->num_regs ? "it has named before" : "does not exist");
        unlisted &= ~bit(reg);
    }
    if (cls->callee_saved & ~low_bits(cls->num_regs))
        REFUSE(ra, NONE, "class %u has a callee-saved register that does not exist", c);
    if (cls->spill_size == 0 || cls->spill_size > PHIAL_RA_MAX_SPILL_SIZE)
        REFUSE(ra, NONE, "the spill size of class %u is %u, not 1 to 256", c, cls->spill_size);
    if (cls->spill_align > PHIAL_RA_MAX_SPILL_SIZE || cls->spill_align & (cls->spill_align - 1))
        REFUSE(ra, NONE, "the spill alignment of class %u is %u, not a power of two up to 256", c,
               cls->spill_align);
    if (cls->num_cells > PHIAL_RA_MAX_REGS)
        REFUSE(ra, NONE, "class %u has %u memory cells, more than 64", c, cls->num_cells);
}

void ph_ra_validate_machine(struct phial_ra *ra, const phial_ra_machine *machine)
{
    if (!machine || !machine->classes || machine->num_classes == 0)
        REFUSE(ra, NONE, "there is no machine, or it has no register class");
    if (machine->num_classes > PHIAL_RA_MAX_CLASSES)
        REFUSE(ra, NONE, "the machine has %u classes, more than 8", machine->num_classes);
    if (machine->num_subsets && !machine->subsets)
        REFUSE(ra, NONE, "the machine's subsets are missing");
    for (uint32_t c = 0; c < machine->num_classes; c++)
        validate_class(ra, &machine->classes[c], c);
    if (machine->overlaps)
        ph_ra_validate_overlaps(ra, machine);
}

struct validator {
    struct phial_ra *ra;
    const phial_ra_func *func;
    struct map stack_users; /* (instruction, stack location, phase) to an operand */
};

static inline void validate_array(struct phial_ra *ra, const char *name, const void *array,
                                  uint32_t count)
{
    if (count > PHIAL_RA_MAX_ITEMS)
        REFUSE(ra, NONE, "the function has %u %s, more than %u", count, name, PHIAL_RA_MAX_ITEMS);
    if (count && !array)
        REFUSE(ra, NONE, "the function's %s are missing", name);
}

void ph_ra_validate_sizes(struct phial_ra *ra, const phial_ra_func *func)
{
    validate_array(ra, "values", func->values, func->num_values);
    validate_array(ra, "blocks", func->blocks, func->num_blocks);
    validate_array(ra, "instructions", func->insts, func->num_insts);
    validate_array(ra, "operands", func->operands, func->num_operands);
    validate_array(ra, "edges", func->edges, func->num_edges);
    validate_array(ra, "parameters", func->params, func->num_params);
    validate_array(ra, "arguments", func->args, func->num_args);
    validate_array(ra, "clobber sets", func->clobbers, func->num_clobber_sets);
}

static void require_extended(struct phial_ra *ra, const phial_ra_func *func, inst_id inst)
{
    if (!(func->flags & PHIAL_RA_EXTENDED))
        REFUSE(ra, inst, "the function uses something that needs the flag PHIAL_RA_EXTENDED");
}

static void validate_outline(struct phial_ra *ra, const phial_ra_func *func)
{
    ph_ra_validate_sizes(ra, func);
    if (func->num_blocks == 0)
        REFUSE(ra, NONE, "the function has no block");
    if (func->blocks[0].first_inst)
        REFUSE(ra, NONE, "the first instructions belong to no block");
    if (func->blocks[0].num_params)
        REFUSE(ra, NONE, "the entry block has parameters");
    if (func->flags &
        ~(uint32_t)(PHIAL_RA_FREQUENCIES | PHIAL_RA_PRIVATE_SLOTS | PHIAL_RA_EXTENDED))
        REFUSE(ra, NONE, "the function has unknown flags");
    if (func->def_edges || func->edge_clobbers)
        require_extended(ra, func, NONE);

    const uint64_t *mask = func->clobbers;
    for (uint32_t set = 0; set < func->num_clobber_sets; set++)
        for (uint32_t c = 0; c < func->machine->num_classes; c++)
            if (*mask++ & ~low_bits(func->machine->classes[c].num_regs))
                REFUSE(ra, NONE, "clobber set %u has a register that class %u lacks", set, c);
}

static bool allows_register(phial_ra_operand operand)
{
    return operand.constraint <= PHIAL_RA_SUBSET || operand.constraint == PHIAL_RA_SUBSET_OR_MEMORY;
}

/* Whether operand `b` of an instruction is a plain use of the same class as its operand `a`. */
static bool is_use_like(const phial_ra_func *func, const phial_ra_inst *inst, uint32_t a,
                        uint32_t b)
{
    const phial_ra_operand *operands = func->operands + inst->first_operand;
    return b < inst->num_operands && operands[b].role == PHIAL_RA_USE &&
           operands[b].value < func->num_values &&
           func->values[operands[b].value].cls == func->values[operands[a].value].cls;
}

/* Operands may share a stack location as they could a register. */
static void validate_stack_operand(struct validator *v, inst_id i, uint32_t index)
{
    const phial_ra_operand *operands = v->func->operands + v->func->insts[i].first_operand;
    phial_ra_operand operand = operands[index];
    for (uint32_t late = 0; late < 2; late++) {
        if (operand.role == (late ? PHIAL_RA_USE : PHIAL_RA_DEF))
            continue;
        uint32_t *user =
            map_slot(&v->ra->scratch, &v->stack_users, pair_key(i, 2u * operand.arg + late));
        if (*user != NONE &&
            (is_def(operand) || is_def(operands[*user]) || operand.value != operands[*user].value))
            REFUSE(v->ra, i, "instruction %u: operands %u and %u both need stack location %u", i,
                   *user, index, operand.arg);
        *user = index;
    }
}

static void validate_constraint(struct validator *v, inst_id i, uint32_t index)
{
    const phial_ra_func *func = v->func;
    const phial_ra_inst *inst = &func->insts[i];
    const phial_ra_operand *operands = func->operands + inst->first_operand;
    const phial_ra_operand *operand = operands + index;
    const char *cause = NULL;
    switch (operand->constraint) {
    case PHIAL_RA_FIXED:
        if (operand->arg >= func->machine->classes[func->values[operand->value].cls].num_regs)
            cause = "is fixed to a register that does not exist";
        break;
    case PHIAL_RA_ANYWHERE:
        require_extended(v->ra, func, i);
        break;
    case PHIAL_RA_SUBSET_OR_MEMORY:
        require_extended(v->ra, func, i);
        /* fall through */
    case PHIAL_RA_SUBSET:
        if (operand->arg >= func->machine->num_subsets)
            cause = "names a subset that does not exist";
        break;
    case PHIAL_RA_TIED:
        if (!is_def(*operand))
            cause = "is tied, but is not a def";
        else if (!is_use_like(func, inst, index, operand->arg) ||
                 !allows_register(operands[operand->arg]))
            cause = "is not tied to a plain use of its class that allows a register";
        else if (is_extended_tie(*operand, operands[operand->arg]))
            require_extended(v->ra, func, i);
        break;
    case PHIAL_RA_MEMORY:
        break;
    case PHIAL_RA_STACK:
        validate_stack_operand(v, i, index);
        break;
    default:
        cause = "has an unknown constraint";
    }
    if (cause)
        REFUSE(v->ra, i, "instruction %u: operand %u %s", i, index, cause);
}

static void validate_inst_flags(struct validator *v, inst_id i)
{
    const phial_ra_func *func = v->func;
    const phial_ra_inst *inst = &func->insts[i];
    const phial_ra_operand *operands =
        inst->num_operands ? func->operands + inst->first_operand : NULL;
    if (inst->flags & ~(PHIAL_RA_COPY | PHIAL_RA_KEEP_FLAGS | PHIAL_RA_COMMUTES | PHIAL_RA_CALL |
                        EXTENDED_INST_FLAGS))
        REFUSE(v->ra, i, "instruction %u has unknown flags", i);
    if (inst->flags & EXTENDED_INST_FLAGS)
        require_extended(v->ra, func, i);
    if (inst->flags & PHIAL_RA_COPY &&
        (inst->num_operands != 2 || inst->clobbers || !is_def(operands[0]) ||
         !is_use_like(func, inst, 0, 1) || operands[0].constraint > PHIAL_RA_ANY ||
         operands[1].constraint > PHIAL_RA_ANY))
        REFUSE(v->ra, i, "instruction %u: a copy is just an unconstrained def and use of one class",
               i);
    if (inst->flags & PHIAL_RA_COMMUTES &&
        (inst->num_operands < 3 || operands[0].constraint != PHIAL_RA_TIED ||
         operands[0].arg != 1 || !is_use_like(func, inst, 0, 2)))
        REFUSE(v->ra, i,
               "instruction %u commutes, but is not a def tied to the first of two uses of one "
               "class",
               i);
}

/* Returns all the flags that the instructions have. */
static unsigned validate_inst_ranges(struct validator *v)
{
    const phial_ra_func *func = v->func;
    uint32_t num_operands = func->num_operands, num_sets = func->num_clobber_sets, next = 0;
    unsigned flags = 0;
    for (inst_id i = 0, count = func->num_insts; i < count; i++) {
        const phial_ra_inst *inst = &func->insts[i];
        if (inst->first_operand != next || (next += inst->num_operands) > num_operands)
            REFUSE(v->ra, i,
                   "instruction %u: its operands do not follow those before, or run past the end",
                   i);
        if (inst->clobbers > num_sets)
            REFUSE(v->ra, i, "instruction %u names a clobber set that does not exist", i);
        flags |= inst->flags;
    }
    if (next != num_operands)
        REFUSE(v->ra, NONE, "the last operands belong to no instruction");
    return flags;
}

static void validate_operands(struct validator *v)
{
    const phial_ra_func *func = v->func;
    const phial_ra_operand *operand = func->operands;
    const phial_ra_inst *inst = func->insts;
    uint32_t fewest_regs = PHIAL_RA_MAX_REGS;
    for (uint32_t c = 0; c < func->machine->num_classes; c++)
        fewest_regs = MIN(fewest_regs, func->machine->classes[c].num_regs);
    for (uint32_t k = 0, count = func->num_operands, num_values = func->num_values; k < count;
         k++, operand++) {
        bool is_malformed = operand->value >= num_values || operand->role > PHIAL_RA_EARLY_DEF;
        if (!is_malformed &&
            (operand->constraint <= PHIAL_RA_ANY ||
             (operand->constraint == PHIAL_RA_FIXED && operand->arg < fewest_regs)))
            continue;
        while (k >= inst->first_operand + inst->num_operands)
            inst++;
        uint32_t i = (uint32_t)(inst - func->insts);
        if (is_malformed)
            REFUSE(v->ra, i, "instruction %u: operand %u has %s", i, k - inst->first_operand,
                   operand->value >= num_values ? "a value that does not exist"
                                                : "an unknown role");
        validate_constraint(v, i, k - inst->first_operand);
    }
}

static void validate_insts(struct validator *v)
{
    const unsigned harmless = PHIAL_RA_KEEP_FLAGS | PHIAL_RA_CALL;
    unsigned all_flags = validate_inst_ranges(v);
    validate_operands(v);
    for (inst_id i = 0; all_flags & ~harmless && i < v->func->num_insts; i++)
        if (v->func->insts[i].flags & ~harmless)
            validate_inst_flags(v, i);
}

static void validate_params(struct validator *v, block_id b)
{
    const phial_ra_func *func = v->func;
    const phial_ra_block *block = &func->blocks[b];
    for (uint32_t p = 0; p < block->num_params; p++) {
        value_id value = func->params[block->first_param + p];
        if (value >= func->num_values)
            REFUSE(v->ra, block->first_inst,
                   "block @%u: parameter %u is a value that does not exist", b, p);
        if (func->values[value].flags & PHIAL_RA_RECOMPUTE)
            REFUSE(v->ra, block->first_inst,
                   "block @%u has the recomputable value %%%u as a parameter", b, value);
    }
}

static void validate_blocks(struct validator *v)
{
    const phial_ra_func *func = v->func;
    uint32_t insts = 0, params = 0, edges = 0;
    for (block_id b = 0; b < func->num_blocks; b++) {
        const phial_ra_block *block = &func->blocks[b];
        if (block->first_inst != insts || block->num_insts > func->num_insts - insts ||
            block->first_param != params || block->num_params > func->num_params - params ||
            block->first_edge != edges || block->num_edges > func->num_edges - edges)
            REFUSE(v->ra, NONE,
                   "block @%u: its ranges do not follow those before, or run past the end", b);
        if (block->num_insts == 0)
            REFUSE(v->ra, NONE, "block @%u has no terminator", b);
        insts += block->num_insts;
        params += block->num_params;
        edges += block->num_edges;
        if (func->insts[insts - 1].flags & PHIAL_RA_COPY)
            REFUSE(v->ra, insts - 1, "instruction %u is a copy, but ends block @%u", insts - 1, b);
        if (func->flags & PHIAL_RA_FREQUENCIES && !(block->frequency >= 0))
            REFUSE(v->ra, block->first_inst,
                   "the frequency of block @%u is negative or not a number", b);
        if (block->num_params)
            validate_params(v, b);
    }
    if (insts != func->num_insts || params != func->num_params || edges != func->num_edges)
        REFUSE(v->ra, NONE, "the last instructions, parameters or edges belong to no block");
}

static uint32_t terminator_of_edge(const phial_ra_func *func, edge_id edge)
{
    const phial_ra_block *block = func->blocks;
    while (edge >= block->first_edge + block->num_edges)
        block++;
    return block->first_inst + block->num_insts - 1;
}

static _Noreturn void refuse_edge(struct validator *v, edge_id edge, const char *cause)
{
    inst_id inst = terminator_of_edge(v->func, edge);
    REFUSE(v->ra, inst, "instruction %u: edge %u %s", inst, edge, cause);
}

/* An edge's arguments end where the next one's start. */
static void validate_arg_count(struct validator *v, edge_id e, uint32_t first_arg)
{
    const phial_ra_func *func = v->func;
    uint32_t end = e + 1 < func->num_edges ? func->edges[e + 1].first_arg : func->num_args;
    if (func->edges[e].first_arg != first_arg || end < first_arg || end > func->num_args)
        refuse_edge(v, e, "has arguments that do not follow those before, or run past the end");
    block_id target = func->edges[e].target;
    if (end - first_arg != func->blocks[target].num_params) {
        inst_id inst = terminator_of_edge(func, e);
        REFUSE(v->ra, inst,
               "instruction %u: edge %u does not have one argument for each parameter: it passes "
               "%u, and block @%u takes %u",
               inst, e, end - first_arg, target, func->blocks[target].num_params);
    }
}

static void validate_edges(struct validator *v)
{
    const phial_ra_func *func = v->func;
    uint32_t next = 0;
    for (edge_id e = 0; e < func->num_edges; e++) {
        if (func->edges[e].target >= func->num_blocks)
            refuse_edge(v, e, "goes to a block that does not exist");
        const phial_ra_block *target = &func->blocks[func->edges[e].target];
        validate_arg_count(v, e, next);
        for (uint32_t p = 0; p < target->num_params; p++) {
            value_id arg = func->args[next++];
            if (arg == NONE)
                continue;
            if (arg >= func->num_values)
                refuse_edge(v, e, "passes a value that does not exist");
            if (func->values[arg].cls != func->values[func->params[target->first_param + p]].cls)
                refuse_edge(v, e, "passes a value of another class than its parameter's");
        }
    }
    if (next != func->num_args)
        REFUSE(v->ra, NONE, "the last arguments belong to no edge");
    if (func->edge_frequencies && func->flags & PHIAL_RA_FREQUENCIES)
        for (edge_id e = 0; e < func->num_edges; e++)
            if (!(func->edge_frequencies[e] >= 0))
                refuse_edge(v, e, "has a frequency that is negative or not a number");
}

static uint32_t first_reader(const phial_ra_func *func, value_id value)
{
    for (inst_id i = 0; i < func->num_insts; i++)
        for (uint32_t index = 0; index < func->insts[i].num_operands; index++)
            if (func->operands[func->insts[i].first_operand + index].value == value)
                return i;
    uint32_t arg = 0, edge = func->num_edges - 1;
    while (func->args[arg] != value)
        arg++;
    while (func->edges[edge].first_arg > arg)
        edge--;
    return terminator_of_edge(func, edge);
}

/* A loop with no branch, which settles the matter for most functions. */
static bool has_only_plain_values(const phial_ra_func *func)
{
    uint8_t last_class = 0, flags = 0;
    for (value_id value = 0, count = func->num_values; value < count; value++) {
        last_class = MAX(last_class, func->values[value].cls);
        flags |= func->values[value].flags;
    }
    return last_class < func->machine->num_classes && flags <= PHIAL_RA_RECOMPUTE;
}

static void validate_values(struct phial_ra *ra, const phial_ra_func *func)
{
    if (has_only_plain_values(func))
        return;
    for (uint32_t value = 0, classes = func->machine->num_classes; value < func->num_values;
         value++) {
        phial_ra_value info = func->values[value];
        if (info.cls >= classes)
            REFUSE(ra, NONE, "%%%u is of class %u, which does not exist", value, info.cls);
        if (info.flags <= PHIAL_RA_RECOMPUTE ||
            info.flags == (PHIAL_RA_RECOMPUTE | PHIAL_RA_CLOBBERS_FLAGS))
            continue;
        if (!(info.flags & EXTENDED_VALUE_FLAGS))
            REFUSE(ra, NONE,
                   "%%%u has unknown flags, or clobbers the flags but is not recomputable", value);
        require_extended(ra, func, NONE);
    }
}

/* For each value, the instruction, or the number of instructions + the block, that last assigns it;
 * else NONE. */
static const uint32_t *find_assignments(struct phial_ra *ra, const phial_ra_func *func)
{
    uint32_t *assigned = NEW_NONE(&ra->scratch, uint32_t, func->num_values);
    for (inst_id i = 0; i < func->num_insts; i++) {
        for (uint32_t index = 0; index < func->insts[i].num_operands; index++) {
            phial_ra_operand operand = func->operands[func->insts[i].first_operand + index];
            if (!is_def(operand))
                continue;
            if (assigned[operand.value] == i)
                REFUSE(ra, i, "instruction %u defines %%%u twice", i, operand.value);
            if (assigned[operand.value] != NONE &&
                func->values[operand.value].flags & PHIAL_RA_RECOMPUTE)
                REFUSE(ra, i, "instruction %u assigns the recomputable value %%%u again", i,
                       operand.value);
            assigned[operand.value] = i;
        }
    }
    for (block_id b = 0; b < func->num_blocks; b++) {
        for (uint32_t p = 0; p < func->blocks[b].num_params; p++) {
            value_id value = func->params[func->blocks[b].first_param + p];
            if (assigned[value] == func->num_insts + b)
                REFUSE(ra, func->blocks[b].first_inst, "block @%u has %%%u as a parameter twice", b,
                       value);
            assigned[value] = func->num_insts + b;
        }
    }
    return assigned;
}

void ph_ra_validate_assignments(struct phial_ra *ra, const phial_ra_func *func)
{
    struct arena_mark mark = arena_mark(&ra->scratch);
    const uint32_t *assigned = find_assignments(ra, func);
    for (operand_id i = 0; i < func->num_operands + func->num_args; i++) {
        value_id value =
            i < func->num_operands ? func->operands[i].value : func->args[i - func->num_operands];
        if (value == NONE || assigned[value] != NONE ||
            func->values[value].flags == PHIAL_RA_RECOMPUTE)
            continue;
        inst_id inst = first_reader(func, value);
        REFUSE(ra, inst, "instruction %u reads %%%u, which is never assigned%s", inst, value,
               func->values[value].flags & PHIAL_RA_RECOMPUTE
                   ? ": a constant cannot clobber the flags"
                   : "");
    }
    ph_arena_release(&ra->scratch, mark);
}

void ph_ra_validate_structure(struct phial_ra *ra, const phial_ra_func *func)
{
    if (!func)
        REFUSE(ra, NONE, "there is no function");
    ph_ra_validate_machine(ra, func->machine);
    validate_outline(ra, func);
    validate_values(ra, func);

    struct arena_mark mark = arena_mark(&ra->scratch);
    struct validator v = {.ra = ra, .func = func};
    validate_insts(&v);
    validate_blocks(&v);
    validate_edges(&v);
    if (func->sizes)
        ph_ra_validate_value_sizes(ra, func);
    if (func->flags & PHIAL_RA_EXTENDED)
        ph_ra_validate_extensions(ra, func);
    ph_arena_release(&ra->scratch, mark);
}

void ph_ra_validate(struct phial_ra *ra, const phial_ra_func *func)
{
    ph_ra_validate_structure(ra, func);
    ph_ra_validate_assignments(ra, func);
}
