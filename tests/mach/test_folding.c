/* What selection folds, with constants and operands at every boundary, computes what the
 * interpreter does. At -O0 the patterns reach selection as they are written. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>
#include <phial/phial.h>

#include "oracle/oracle.h"

/* A pattern sets %r from the longs %x and %y, and from %p, which points at copies of them. It
 * stands for every choice from its lists in braces, with T as each integer type. */
#define CONSTANTS                                                                                  \
    "{0,1,-1,2,3,10,45,63,127,128,-128,-129,255,256,65535,2147483647,2147483648,-2147483648,"      \
    "4294967295,4294967296,-4294967297,9223372036854775808}"
#define CONDITIONS "{eq,ne,slt,sge,sle,ult,ugt}"
#define FLOAT_CONDITIONS "{eq,ne,lt,le,gt,ge,o,uo}"
#define LOADS "{loadsb,loadub,loadsh,loaduh,loadsw,loaduw,load}"
#define EXTENSIONS "{extsb,extub,extsh,extuh}"
#define BRANCH "jnz %c, @yes, @no\n@yes\n%r =T copy 1\njmp @end\n@no\n%r =T copy 2\n@end\n"

/* %a and %b are small whole numbers, or NaN for 0. */
#define FLOATS                                                                                     \
    "%i =w extsb %x\n%m =d swtof %i\n%mm =d mul %m, %m\n%a =d div %mm, %m\n"                       \
    "%j =w extsb %y\n%n =d swtof %j\n%nn =d mul %n, %n\n%b =d div %nn, %n\n"

static const char driver[] =
    "data $values = { l 0 1 -1 31 128 255 32768 2147483648 -4294967296 9223372036854775809 }\n"
    "data $cells = { z 64 }\n"
    "export function l $run(l %hash) {\n"
    "@start\n"
    "@loop\n"
    "%k =l phi @start 0, @loop %next\n"
    "%i =l udiv %k, 10\n%i =l mul %i, 8\n%i =l add %i, $values\n%x =l loadl %i\n"
    "%j =l urem %k, 10\n%j =l mul %j, 8\n%j =l add %j, $values\n%y =l loadl %j\n"
    "%second =l add $cells, 8\nstorel %x, $cells\nstorel %y, %second\n"
    "%r =l call $pattern(l %x, l %y, l $cells)\n"
    "%cell =l loadl $cells\n"
    "%hash =l mul %hash, 6364136223846793005\n%hash =l add %hash, %r\n"
    "%high =l shr %hash, 29\n%hash =l xor %hash, %high\n%hash =l add %hash, %cell\n"
    "%next =l add %k, 1\n%more =w csltl %next, 100\n"
    "jnz %more, @loop, @done\n"
    "@done\nret %hash\n}\n";

static void check_program(phial_context *context, const char *body, char type)
{
    Text il = {0};
    text_append(&il, "function l $pattern(l %x, l %y, l %p) {\n@start\n");
    for (const char *c = body; *c; c++)
        text_add(&il, "%c", *c == 'T' ? type : *c);
    text_add(&il, "%%result =l %s %%r\nret %%result\n}\n%s", type == 'w' ? "extuw" : "copy",
             driver);

    Outcome expected;
    if (!oracle_interpret(text_string(&il), "$run", 1, &expected))
        fail_msg("%s in:\n%s", expected.error, body);
    for (int level = 0; level <= 1; level++) {
        phial_source source = {"pattern", il.bytes, il.size};
        phial_options options = {.unoptimised = level == 0};
        phial_code *code;
        if (phial_load(context, &source, 1, &options, NULL, &code) != PHIAL_OK)
            fail_msg("%s", phial_error(context));
        uint64_t result = ((uint64_t(*)(uint64_t))phial_code_function(code, "run"))(1);
        if (result != expected.result)
            fail_msg("wrong at -O%d, with T as %c:\n%s", level, type, body);
        phial_code_free(code);
    }
    text_free(&expected.output);
    text_free(&il);
}

static void check_pattern(phial_context *context, const char *pattern)
{
    const char *open = strchr(pattern, '{');
    if (!open) {
        check_program(context, pattern, 'w');
        check_program(context, pattern, 'l');
        return;
    }
    const char *close = strchr(open, '}');
    for (const char *choice = open + 1; choice < close; choice += strcspn(choice, ",}") + 1) {
        Text chosen = {0};
        text_add(&chosen, "%.*s%.*s%s", (int)(open - pattern), pattern, (int)strcspn(choice, ",}"),
                 choice, close + 1);
        check_pattern(context, text_string(&chosen));
        text_free(&chosen);
    }
}

static void arithmetic_with_constants(void **state)
{
    check_pattern(*state, "%r =T {add,sub,mul,and,or,xor,shl,shr,sar} %x, " CONSTANTS "\n");
    check_pattern(*state, "%r =T {add,sub,mul,and} " CONSTANTS ", %x\n");
    check_pattern(*state, "%a =T {shl,mul} %y, {1,2,3,4,8,33}\n%b =T add %a, %x\n"
                          "%r =T add %b, {0,-5,2147483647}\n");
    check_pattern(*state,
                  "%a =T add %y, {7,8388608,2147483647}\n%b =T shl %a, 3\n%r =T add %x, %b\n");
    check_pattern(*state, "%n =w {and,or} %y, {15,31,63}\n%r =T {shl,sar} %x, %n\n");
}

static void loads_as_operands(void **state)
{
    check_pattern(*state, "%a =T " LOADS " %p\n%r =T {sub,mul,and,shr} %a, {%y,255}\n");
    check_pattern(*state, "%a =w " LOADS " %p\n%r =T " EXTENSIONS " %a\n");
    check_pattern(*state, "%a =T " LOADS " %p\n%b =l {extsw,extuw} %a\n%r =T shr %b, 20\n");
    check_pattern(*state, "%a =T load %p\nstorel 5, %p\n%r =T add %y, %a\n");
    check_pattern(*state, "%a =T {loadsb,loaduh,load} %p\n%b =T {add,sub,and} %a, {%y,1,128,-129}\n"
                          "store{b,h,w} %b, %p\n%r =T copy 0\n");
    check_pattern(*state, "store{b,h,w,l} " CONSTANTS ", %p\n%r =T copy 0\n");
}

static void comparisons(void **state)
{
    check_pattern(*state, "%r =T c" CONDITIONS "T " CONSTANTS ", %x\n");
    check_pattern(*state, "%a =T {loadsb,loadub,loaduh,loadsw,loaduw} %p\n"
                          "%c =w c{eq,slt,ugt}T %a, {0,-1,128,255,256}\n" BRANCH);
    check_pattern(*state, "%a =T " EXTENSIONS " %x\n%r =T c{sle,ult}T %a, {-1,127,128}\n");
    check_pattern(*state, "%r =T {add,and,shl} %x, {%y,1,32}\n%c =w c" CONDITIONS "T %r, 0\n"
                          "jnz %c, @yes, @end\n@yes\n%r =T sub 1, %r\n@end\n");
    check_pattern(*state, FLOATS "%c =w c" FLOAT_CONDITIONS "d %a, {%b,d_0,d_1}\n" BRANCH);
    check_pattern(*state, FLOATS "%r =T c" FLOAT_CONDITIONS "d %a, %b\n");
    check_pattern(*state, FLOATS "%c =w c{eq,lt,le,gt}d %a, %b\njnz %c, @yes, @no\n@yes\n"
                                 "%e =d copy {%a,%b}\njmp @end\n@no\n%e =d copy {%a,%b}\n@end\n"
                                 "%u =T cod %e, %e\n%v =T ceqd %e, %a\n%v =T shl %v, 1\n"
                                 "%r =T or %u, %v\n");
}

static void tests_of_bits(void **state)
{
    check_pattern(*state, "%c =T and %x, " CONSTANTS "\n" BRANCH);
    check_pattern(*state,
                  "%a =T {loadsb,load} %p\n%b =T and %a, " CONSTANTS "\n%r =T ceqT %b, 0\n");
    check_pattern(*state, "%a =T shl 1, %y\n%b =T and %x, %a\n%r =T cne{w,T} %b, 0\n");
    check_pattern(*state, "%a =T {shr,sar} %x, {%y,31,32,63}\n%c =T and %a, 1\n" BRANCH);
}

static void conversions(void **state)
{
    check_pattern(*state, "%a =d {swtof,uwtof,sltof,ultof} %x\n%b =l cast %a\n%r =T shr %b, 21\n");
    check_pattern(*state, "%a =s {swtof,uwtof,sltof,ultof} %x\n%b =w cast %a\n%r =T extuh %b\n");
    check_pattern(*state, "%z =l shr %x, 2\n%z =l or %z, {0,9223372036854776833}\n%a =d ultof %z\n"
                          "%b =l dtoui %a\n%r =T shr %b, 8\n");
    check_pattern(*state, "%z =l and %x, 9223372039002259456\n%a =s ultof %z\n%b =l stoui %a\n"
                          "%r =T shr %b, 31\n");
}

/* The bytes beside the destination are kept, whatever pieces the copy is made of. */
static void blits(void **state)
{
    check_pattern(*state, "%q =l add %p, 29\nblit %p, %q, {0,1,3,5,7,8,13,16,17,23,27}\n"
                          "%a =l add %p, {26,34,42,50}\n%r =T load %a\n");
}

static int make_context(void **state)
{
    *state = phial_new(NULL);
    return *state == NULL;
}

static int free_context(void **state)
{
    phial_free(*state);
    return 0;
}

int main(void)
{
    enum { SKIPPED = 77 };
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic_with_constants),
        cmocka_unit_test(loads_as_operands),
        cmocka_unit_test(comparisons),
        cmocka_unit_test(tests_of_bits),
        cmocka_unit_test(conversions),
        cmocka_unit_test(blits),
    };
    if (!phial_host_target())
        return SKIPPED;
    return cmocka_run_group_tests(tests, make_context, free_context);
}
