/* The text format: what is written is read back exactly, and mistakes are pointed at. */
#include <phial/machines.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "generate.h"
#include "harness.h"

enum { DEFAULT_RUNS = 2000 };

#define ASSERT_SAME_ARRAY(a, b, array, count)                                                      \
    do {                                                                                           \
        assert_int_equal((a)->count, (b)->count);                                                  \
        if ((a)->count)                                                                            \
            assert_memory_equal((a)->array, (b)->array, (a)->count * sizeof *(a)->array);          \
    } while (0)

static void assert_same_machine(const phial_ra_machine *a, const phial_ra_machine *b)
{
    ASSERT_SAME_ARRAY(a, b, subsets, num_subsets);
    assert_int_equal(a->num_classes, b->num_classes);
    for (uint32_t cls = 0; cls < a->num_classes; cls++) {
        const phial_ra_class *x = &a->classes[cls], *y = &b->classes[cls];
        ASSERT_SAME_ARRAY(x, y, order, num_order);
        assert_memory_equal(&x->num_regs, &y->num_regs,
                            sizeof *x - offsetof(phial_ra_class, num_regs));
        assert_true(!x->reg_names == !y->reg_names);
        for (uint32_t reg = 0; x->reg_names && y->reg_names && reg < x->num_regs; reg++)
            assert_string_equal(x->reg_names[reg], y->reg_names[reg]);
    }
}

static void assert_same_function(const phial_ra_func *a, const phial_ra_func *b)
{
    assert_same_machine(a->machine, b->machine);
    ASSERT_SAME_ARRAY(a, b, values, num_values);
    ASSERT_SAME_ARRAY(a, b, blocks, num_blocks);
    ASSERT_SAME_ARRAY(a, b, insts, num_insts);
    ASSERT_SAME_ARRAY(a, b, operands, num_operands);
    ASSERT_SAME_ARRAY(a, b, edges, num_edges);
    ASSERT_SAME_ARRAY(a, b, params, num_params);
    ASSERT_SAME_ARRAY(a, b, args, num_args);
    assert_int_equal(a->num_clobber_sets, b->num_clobber_sets);
    for (uint32_t i = 0; i < a->num_clobber_sets * a->machine->num_classes; i++)
        assert_int_equal(a->clobbers[i], b->clobbers[i]);
    assert_int_equal(a->flags, b->flags);
}

static void assert_round_trip(phial_ra *ra, const phial_ra_func *func,
                              const phial_ra_result *result, const phial_ra_names *names)
{
    char *text = dump_to_text(ra, func, result, names);
    assert_non_null(text);
    phial_ra_reader *reader = phial_ra_reader_new("dump", text, strlen(text), NULL);
    const phial_ra_parsed *parsed;
    if (phial_ra_read(reader, &parsed) != PHIAL_OK)
        fail_msg("%s", phial_ra_reader_error(reader));
    assert_same_function(func, &parsed->func);
    assert_true(!result == !parsed->result);
    if (result && parsed->result) {
        ASSERT_SAME_ARRAY(result, parsed->result, edits, num_edits);
        assert_int_equal(phial_ra_check(ra, &parsed->func, parsed->result), PHIAL_OK);
    }
    char *again = dump_to_text(ra, &parsed->func, parsed->result, &parsed->names);
    assert_string_equal(text, again);
    assert_int_equal(phial_ra_read(reader, &parsed), PHIAL_OK);
    assert_null(parsed);
    phial_ra_reader_free(reader);
    free(text);
    free(again);
}

static void random_functions_round_trip(void **state)
{
    struct generator *generator = generator_new();
    struct seeds seeds = test_seeds(DEFAULT_RUNS);
    for (uint64_t seed = seeds.first; seed < seeds.end; seed++) {
        const phial_ra_func *func = generate_function(generator, seed);
        const phial_ra_result *result = NULL;
        if (seed % 2)
            assert_int_equal(phial_ra_run(*state, func, NULL, &result), PHIAL_OK);
        assert_round_trip(*state, func, result, NULL);
    }
    generator_free(generator);
}

/* Names that are keywords, numbers, each other, or made of what the format uses for itself. */
static void any_name_stays_a_name(void **state)
{
    static const char *const names[] = {
        "",     "1",         "0",        "a b",  "\"\\", "x\nfunction", "# no", "any",  "reg",
        "slot", "recompute", "function", "copy", "op",   "undef",       "a->b", "+",    "-",
        "b0",   "\xff\x1b",  "größe",    "call", "def",  "result",      "%0",   "late", "class"};
    enum { COUNT = sizeof names / sizeof *names };
    struct sample sample =
        sample_open("machine\nclass\nregisters 3\nclass\nregisters 2",
                    "values %a %b:1 %k:recompute\n%a:a0, %b:b1 = op -> @1(%k)\n"
                    "@1(%p):\nop %a:a2, %b:b0, %p:any !clobbers(a0 a1) -> @1(%a)");
    for (size_t i = 0; i < (size_t)COUNT * COUNT; i++) {
        const char *x = names[i / COUNT], *y = names[i % COUNT];
        phial_ra_func func = sample.parsed->func;
        phial_ra_machine machine = *func.machine;
        phial_ra_class classes[] = {machine.classes[0], machine.classes[1]};
        machine.name = classes[0].name = x;
        classes[1].name = y;
        classes[0].reg_names = (const char *const[]){x, y, "z"};
        machine.classes = classes;
        func.machine = &machine;
        const phial_ra_result *result;
        assert_int_equal(phial_ra_run(*state, &func, NULL, &result), PHIAL_OK);
        const char *const list[] = {x, y, NULL, NULL};
        assert_round_trip(*state, &func, result, &(phial_ra_names){x, list, list, list});
    }
    sample_close(&sample);
}

static void a_function_by_hand_means_what_it_says(void **state)
{
    struct sample sample = sample_open(
        "machine x86-32", "  values %x:float %one:recompute  # the others need no line\n"
                          "  %n:stack(0), early %t = entry\n"
                          "  jump -> @loop(%n, undef)\n"
                          "@loop(%i, %s): frequency 2.5e1\n"
                          "  %x:xmm0 = call late %i:subset(0) !call !clobbers(call)\n"
                          "  %j:tied(1) = add %i, %one:any !commutes !keep_flags\n"
                          "  branch %j->@loop(%j, %s)\n");
    const phial_ra_func *func = &sample.parsed->func;
    const phial_ra_ready *ready = phial_ra_find_machine("x86-32");
    const phial_ra_operand operands[] = {
        {2, PHIAL_RA_DEF, PHIAL_RA_STACK, 0}, {3, PHIAL_RA_EARLY_DEF, PHIAL_RA_REG, 0},
        {0, PHIAL_RA_DEF, PHIAL_RA_FIXED, 0}, {4, PHIAL_RA_LATE_USE, PHIAL_RA_SUBSET, 0},
        {6, PHIAL_RA_DEF, PHIAL_RA_TIED, 1},  {4, PHIAL_RA_USE, PHIAL_RA_REG, 0},
        {1, PHIAL_RA_USE, PHIAL_RA_ANY, 0},   {6, PHIAL_RA_USE, PHIAL_RA_REG, 0}};
    const phial_ra_func expected = {
        &ready->machine,
        (phial_ra_value[7]){{1, 0}, {0, PHIAL_RA_RECOMPUTE}},
        (phial_ra_block[]){{0, 2, 0, 0, 0, 1, 1}, {2, 3, 0, 2, 1, 1, 25}},
        (phial_ra_inst[]){{0, 2, 0, 0},
                          {2, 0, 0, 0},
                          {2, 2, PHIAL_RA_CALL, 1},
                          {4, 3, PHIAL_RA_COMMUTES | PHIAL_RA_KEEP_FLAGS, 0},
                          {7, 1, 0, 0}},
        operands,
        (phial_ra_edge[]){{1, 0}, {1, 2}},
        (uint32_t[]){4, 5},
        (uint32_t[]){2, PHIAL_RA_NONE, 6, 5},
        ready->call_clobbers,
        7,
        2,
        5,
        8,
        2,
        2,
        4,
        1,
        .flags = PHIAL_RA_FREQUENCIES};
    assert_same_function(func, &expected);
    assert_ptr_equal(func->machine, &ready->machine);
    assert_string_equal(sample.parsed->names.values[6], "j");
    assert_string_equal(sample.parsed->names.blocks[1], "loop");
    assert_string_equal(sample.parsed->names.insts[3], "add");
    assert_round_trip(*state, func, NULL, &sample.parsed->names);
    sample_close(&sample);
}

/* Returns the message of the first error, or else the functions' names. */
static const char *read_through(const char *text, char *out, size_t size)
{
    phial_ra_reader *reader = phial_ra_reader_new("f", text, strlen(text), NULL);
    const phial_ra_parsed *parsed;
    phial_status status;
    size_t length = 0;
    out[0] = '\0';
    while ((status = phial_ra_read(reader, &parsed)) == PHIAL_OK && parsed)
        length += (size_t)snprintf(out + length, size - length, "%s/%s/%u ", parsed->names.function,
                                   parsed->func.machine->name, parsed->func.num_insts);
    if (status != PHIAL_OK)
        snprintf(out, size, "%s", phial_ra_reader_error(reader));
    phial_ra_reader_free(reader);
    return out;
}

static void files_are_read_as_people_save_them(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "phial-alloc 1\nmachine ppc32\nfunction f\nret\nmachine sparc32\nfunction g\nop\nret\n",
        "phial-alloc 1\r\nmachine ppc32\r\nfunction f\r\nret\r\nmachine sparc32\r\nfunction "
        "g\r\nop\r\nret",
        "# à propos\rphial-alloc 1\rmachine ppc32\rfunction f\r\tret \r\rmachine sparc32\rfunction "
        "g\rop#\rret#",
        "\xef\xbb\xbfphial-alloc 1\nmachine ppc32\nfunction f\nret\n"
        "\xef\xbb\xbfphial-alloc 1\nmachine sparc32\nfunction g\nop\nret\n",
    };
    char out[256];
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        assert_string_equal(read_through(texts[i], out, sizeof out), "f/ppc32/1 g/sparc32/2 ");
}

#define START "phial-alloc 1\n"
#define CLASS START "machine m\nclass c\nregisters p q\n"
#define BODY START "machine x86-64\nfunction f\n"

static void mistakes_are_pointed_at(void **state)
{
    (void)state;
    static const char *const mistakes[][2] = {
        {"", "f:1:1: error: expected 'phial-alloc 1' as the first line"},
        {"\xff\xfep", "UTF-16"},
        {"phial-alloc 3", "f:1:13: error: this is version 3"},
        {START "function f", "f:2:1: error: expected 'machine', not 'function'"},
        {START "machine vax",
         "f:2:9: error: this machine has no 'class' line, and is not a ready one (x86-64, "},
        {START "machine m\nclass\norder 0", "f:4:1: error: expected 'registers'"},
        {START "machine m\nclass\nregisters 65", "f:4:11: error: 65 is too large: the most is 64"},
        {CLASS "order p r", "f:5:9: error: the machine has no register r"},
        {CLASS "order p p", "f:5:9: error: this register is in the order twice"},
        {CLASS "class d\nregisters 2\norder p", "f:7:7: error: this register is in another class"},
        {CLASS "spill_size big", "f:5:12: error: expected a number, not 'big'"},
        {CLASS "colour red", "f:5:1: error: expected a class's setting"},
        {BODY "values %a:vector", "f:4:11: error: vector is not a class"},
        {BODY "values %a:reference",
         "f:4:11: error: reference needs the first line 'phial-alloc 2'"},
        {BODY "op %a:anywhere", "f:4:7: error: anywhere needs the first line 'phial-alloc 2'"},
        {BODY "values %a:any", "f:4:11: error: any is not a class"},
        {BODY "%a = op\nvalues %a", "f:5:8: error: %a is declared after it has appeared"},
        {BODY "  %a:xmm0 = op", "f:4:6: error: this register is not in the class of %a"},
        {BODY "%a op", "f:4:4: error: expected '=' or ',', not 'op'\n%a op\n   ^\n"},
        {BODY "%a =", "f:4:5: error: expected a mnemonic, but the line ends"},
        {BODY "%a, late %b = op", "f:4:5: error: a use goes after the mnemonic"},
        {BODY "op %a %b", "f:4:7: error: expected the end of the line, not '%b'"},
        {BODY "op 5", "f:4:4: error: expected a value"},
        {BODY "op %", "f:4:4: error: expected a name after '%'"},
        {BODY "op %a:tied(70000)", "f:4:12: error: 70000 is too large"},
        {BODY "op !fast", "f:4:5: error: expected 'clobbers', 'call'"},
        {BODY "op !clobbers(reg(2, 0))", "f:4:14: error: the machine has no class 2"},
        {BODY "clobbers c = rax\nclobbers c =", "f:5:10: error: there is already a clobber set c"},
        {BODY "op %größe", "f:4:7: error: the byte 0xc3 may stand only in quotes"},
        {BODY "\"op", "f:4:1: error: the closing quote is missing"},
        {BODY "\"\\x00\"", "f:4:2: error: an escape is"},
        {BODY "op -> @b", "f:4:7: error: there is no block @b"},
        {BODY "op -> @b\n@b(%p):\nop", "f:4:7: error: @b takes 1 argument, and is given 0"},
        {BODY "@b:\nop\n@b:", "f:6:1: error: there is already a block @b"},
        {BODY "@b\n", "f:4:3: error: expected ':'"},
        {BODY "@b: frequency 1,5", "f:4:16: error: expected the end of the line"},
        {BODY "@b: frequency -1", "f:4:15: error: expected a frequency"},
        {BODY "op -> @0\nop", "f:5:1: error: the block has ended with its edges"},
        {BODY "op\n+ move rax <- rcx", "f:5:1: error: an edit goes before an instruction"},
        {BODY "+ move rax -> rcx", "f:4:12: error: expected '<-', not '->'"},
    };
    char out[512];
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++)
        assert_contains(read_through(mistakes[i][0], out, sizeof out), mistakes[i][1]);
}

static bool refuse(void *user, const void *bytes, size_t size)
{
    (void)user;
    (void)bytes;
    (void)size;
    return false;
}

static void a_failed_write_is_an_error(void **state)
{
    struct sample sample = sample_open("machine riscv64", "ret");
    assert_int_equal(
        phial_ra_dump(*state, &sample.parsed->func, NULL, NULL, &(phial_writer){refuse, NULL}),
        PHIAL_ERR_OUTPUT);
    sample_close(&sample);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_functions_round_trip),
        cmocka_unit_test(any_name_stays_a_name),
        cmocka_unit_test(a_function_by_hand_means_what_it_says),
        cmocka_unit_test(files_are_read_as_people_save_them),
        cmocka_unit_test(mistakes_are_pointed_at),
        cmocka_unit_test(a_failed_write_is_an_error),
    };
    return cmocka_run_group_tests(tests, make_context, free_context);
}
