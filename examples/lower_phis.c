/* Phi lowering alone, for a compiler that keeps its own register allocator.
 *
 * Before allocation, phial_ra_lower_phis() replaces phis with copies between variables. After it,
 * phial_ra_resolve() puts a parallel copy between locations in an order that can run.
 *
 * The function below springs both classic traps. Its phis swap, so copying them one after the other
 * loses one; and `b` is read after the loop, so a copy at the loop's end would overwrite it.
 *
 *       a0, b0 = arguments
 *   loop:
 *       a = phi(a0, b);  b = phi(b0, a)
 *       branch a, loop, exit
 *   exit:
 *       return b */
#include <phial/machines.h>

#include <stdio.h>

enum { A0, B0, A, B, NUM_VALUES };
enum { ENTRY, LOOP, EXIT };

static void build(phial_ra_builder *builder)
{
    for (int i = 0; i < NUM_VALUES; i++)
        phial_ra_add_value(builder, PHIAL_RA_INT_CLASS, 0);
    phial_ra_add_block(builder, NULL, 0, 0);
    phial_ra_add_inst(builder, (phial_ra_operand[]){phial_ra_def(A0), phial_ra_def(B0)}, 2, 0,
                      NULL);
    phial_ra_add_inst(builder, NULL, 0, 0, NULL);
    phial_ra_add_edge(builder, LOOP, (uint32_t[]){A0, B0}, 2);

    phial_ra_add_block(builder, (uint32_t[]){A, B}, 2, 0);
    phial_ra_add_inst(builder, (phial_ra_operand[]){phial_ra_use(A)}, 1, 0, NULL);
    phial_ra_add_edge(builder, LOOP, (uint32_t[]){B, A}, 2);
    phial_ra_add_edge(builder, EXIT, NULL, 0);

    phial_ra_add_block(builder, NULL, 0, 0);
    phial_ra_add_inst(builder, (phial_ra_operand[]){phial_ra_use(B)}, 1, 0, NULL);
}

static phial_status print_without_phis(phial_ra *ra, const phial_ra_func *func)
{
    static const char *const labels[] = {"entry:\n", "", "loop:\n", "exit:\n"};
    static const char *const mnemonics[] = {"arguments", "jump", "branch", "return"};
    phial_ra_lowering lowering;
    phial_status status = phial_ra_lower_phis(ra, func, &lowering);
    uint32_t copy = 0;
    for (uint32_t i = 0; status == PHIAL_OK && i < sizeof labels / sizeof *labels; i++) {
        fputs(labels[i], stdout);
        /* None of this function's edges needs a block of its own, so each copy has an `inst`. */
        for (; copy < lowering.num_copies && lowering.copies[copy].inst == i; copy++)
            printf("    x%u = x%u\n", lowering.copies[copy].to, lowering.copies[copy].from);
        printf("    %s", mnemonics[i]);
        const phial_ra_inst *inst = &func->insts[i];
        for (uint32_t k = 0; k < inst->num_operands; k++)
            printf(" x%u", lowering.variables[func->operands[inst->first_operand + k].value]);
        putchar('\n');
    }
    return status;
}

/* Suppose that the allocator has put `a` in rax and `b` in rcx, and that rdx is free. */
static phial_status print_swap(phial_ra *ra, const phial_ra_machine *machine)
{
    enum { RAX, RCX, RDX };
    phial_ra_loc a = phial_ra_reg_loc(PHIAL_RA_INT_CLASS, RAX);
    phial_ra_loc b = phial_ra_reg_loc(PHIAL_RA_INT_CLASS, RCX);
    phial_ra_parallel_copy swap = {
        .machine = machine,
        .moves = (phial_ra_move[]){{.from = b, .to = a}, {.from = a, .to = b}},
        .num_moves = 2,
        .cls = PHIAL_RA_INT_CLASS,
        .free_regs = 1 << RDX,
        .temps = {phial_ra_make_loc(PHIAL_RA_LOC_SLOT, 0),
                  phial_ra_make_loc(PHIAL_RA_LOC_SLOT, 8)}};
    const phial_ra_edit *edits;
    uint32_t count;
    phial_status status = phial_ra_resolve(ra, &swap, &edits, &count);
    const char *const *names = machine->classes[PHIAL_RA_INT_CLASS].reg_names;
    puts("\nrax, rcx = rcx, rax:");
    for (uint32_t i = 0; status == PHIAL_OK && i < count; i++)
        printf("    %s = %s\n", names[phial_ra_reg_of(edits[i].to)],
               names[phial_ra_reg_of(edits[i].from)]);
    return status;
}

int main(void)
{
    const phial_ra_machine *machine = &phial_ra_find_machine("x86-64")->machine;
    phial_ra_builder *builder = phial_ra_builder_new(machine, NULL);
    phial_ra *ra = phial_ra_new(NULL);
    if (!builder || !ra)
        return 1;
    build(builder);
    phial_ra_func func;
    bool built = phial_ra_build(builder, &func) == PHIAL_OK;
    bool done =
        built && print_without_phis(ra, &func) == PHIAL_OK && print_swap(ra, machine) == PHIAL_OK;
    if (!done)
        fprintf(stderr, "no lowering: %s\n",
                built ? phial_ra_error(ra) : phial_ra_builder_error(builder));
    phial_ra_free(ra);
    phial_ra_builder_free(builder);
    return done ? 0 : 1;
}
