/* The code for tests for overflow and their kin, and the text that is refused. */
#include "mach/expect.h"

#define AMD64 "amd64_sysv"

#define CHECKED(arithmetic, test, operands)                                                        \
    FUNCTION("l $f(l %a, l %b)", "%r =l " arithmetic operands "\n%c =w " test operands             \
                                 "\njnz %c, @slow, @fast\n@fast\nret %r\n@slow\nhlt\n")

static void a_test_is_one_with_its_arithmetic_and_its_branch(void **state)
{
    (void)state;
    static const char *const rows[][3] = {
        {AMD64, CHECKED("add", "saddol", " %a, %b"), "addq jo ret ud2"},
        {AMD64, CHECKED("add", "uaddol", " %a, 1"), "addq jb ret ud2"},
        {AMD64, CHECKED("sub", "usubol", " %a, 5"), "subq jb ret ud2"},
        {AMD64, CHECKED("mul", "smulol", " %a, 8"), "imulq jo ret ud2"},
        {AMD64, CHECKED("mul", "umulol", " %a, %b"), "mulq jo ret ud2"},
        {"arm64", CHECKED("add", "saddol", " %a, %b"), "adds b.vs ret brk"},
        {"arm64", CHECKED("add", "saddol", " %a, -3"), "subs b.vs ret brk"},
        {"arm64", CHECKED("sub", "usubol", " %a, %b"), "subs b.lo ret brk"},
        {"arm64", CHECKED("mul", "smulol", " %a, %b"), "mul smulh cmp b.ne ret brk"},
        {"rv64", CHECKED("add", "saddol", " %a, 1"), "addi blt ret ebreak"},
        {"rv64", CHECKED("add", "uaddol", " %a, %b"), "add bltu ret ebreak"},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        expect_mnemonics(rows[i][0], rows[i][1], rows[i][2]);
    expect_text_with((phial_options){.target = AMD64, .unoptimised = true}, rows[0][1], "addq|\tj");
}

static void arithmetic_after_the_branch_is_shared_too(void **state)
{
    (void)state;
    expect_mnemonics(AMD64,
                     FUNCTION("w $f(w %a, w %b)", "%c =w ssubow %a, %b\njnz %c, @slow, @fast\n"
                                                  "@slow\nret %b\n@fast\n%r =w sub %a, %b\n"
                                                  "%r =w mul %r, %r\n%r =w mul %r, %r\nret %r\n"),
                     "subl jo imull imull ret ret");
}

static void a_choice_reads_the_flags(void **state)
{
    (void)state;
    const char *saturating =
        FUNCTION("l $f(l %a, l %b, l %most)", "%s =l add %a, %b\n%c =w uaddol %a, %b\n"
                                              "%r =l select %c, %most, %s\nret %r\n");
    expect_text(AMD64, saturating, "addq|\tcmov");
    expect_mnemonics("arm64", saturating, "adds csel ret");
}

static void an_inlined_callee_is_legalised(void **state)
{
    (void)state;
    expect_text("rv64",
                "function w $g(w %x) {\n@start\n%r =w rotl %x, 3\nret %r\n}\n" FUNCTION(
                    "w $f(w %x)", "%r =w call $g(w %x)\nret %r\n"),
                "f:|srliw|slliw|or");
}

static void bad_text_is_refused(void **state)
{
    (void)state;
#define LINE(text) FUNCTION("$f(w %w, d %d)", text "\nret\n")
    static const char *const rows[][2] = {
        {LINE("%r =d clz %d"), "3:7|cannot be a double"},
        {LINE("%r =w copysign %w, %w"), "3:7|cannot be a word"},
        {LINE("%r =w saddol %w, 1"), "3:14|must be a long"},
        {LINE("%r =w saddow %w, 1, 2"), "3:19|the end of the line"},
        {LINE("%r =d select %d, %d, %d"), "3:14|must be a word"},
        {LINE("%r =w select %w, 1"), "expected ','"},
        {LINE("%r =d nsw add %d, %d"), "3:7|'nsw' applies only to"},
        {LINE("%r =w nuw saddow %w, 1"), "3:7|'nuw' applies only to"},
        {LINE("%s =w add %w, 1\n%r =w nuw saddow %w, 1"), "4:7|'nuw' applies only to"},
        {LINE("%r =w nsw nsw add %w, 1"), "3:11|given twice"},
        {LINE("nsw storew %w, 8"), "3:1|'nsw' applies only to"},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        expect_text(AMD64, rows[i][0], rows[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_test_is_one_with_its_arithmetic_and_its_branch),
        cmocka_unit_test(arithmetic_after_the_branch_is_shared_too),
        cmocka_unit_test(a_choice_reads_the_flags),
        cmocka_unit_test(an_inlined_callee_is_legalised),
        cmocka_unit_test(bad_text_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
