/* The checker, rule by rule: a right result, and then the same with one thing changed. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "regalloc/check/check.h"

static const char machine[] = "machine toy\n"
                              "class int\n registers r0 r1 r2 kept fp\n order r0 r1 r2 kept\n"
                              " callee_saved kept\n cells 2\n"
                              "class wide\n registers w0 w1\n spill_size 16\n"
                              "subset r0 r1";

/* In `text`, "{right|wrong}" marks each place where the two results differ. */
struct rule {
    const char *name, *text, *message;
};

#define FRAME "result frame 32 align 16\n"

static const struct rule rules[] = {
    {"stale copy",
     FRAME "values %r:reference\n%r[r0] = op\n+ store slot(0) <- r0\n"
           "op !safepoint !roots({%r[r0], |}%r[slot(0)])\nret %r[r0], %r:any[slot(0)]",
     "the stack map of instruction 1 leaves out r0, where %r goes stale"},
    {"integer in a root",
     "values %r:reference\n%r[r0] = op\n+ move r1 <- r0\n%i = copy %r\n"
     "op !safepoint !roots(%r[r0])\nret %i[{r1|r0}]",
     "the collector changes r0 at instruction 2, where it should hold %i"},
    {"false root", "values %r:reference\n%r[r0] = op\nop !safepoint !roots(%r[r0]{|, %r[r1]})",
     "nothing moves it to r1"},
    {"root listed twice",
     "values %r:reference\n%r[r0] = op\nop !safepoint !roots(%r[r0]{|, %r[r0]})",
     "it is listed twice"},
    {"missing stack map", "result\nop\nop !safepoint {!roots()|}", "is a safepoint, but"},
    {"root in a register",
     "values %r:reference\n%r[r0] = op\nop !safepoint {|!roots_in_memory} !roots(%r[r0])",
     "wants its roots in memory"},
    {"wrong base",
     "values %r:reference %s:reference %p:interior(%r)\n%r[r0], %s[r1], %p[r2] = op\n"
     "op !safepoint !roots(%r[r0], %s[r1], %p[r2] in {r0|r1})",
     "defines %r in r0, and nothing moves it to r1"},
    {"base that is no root",
     "values %r:reference %p:interior(%r)\n%r[r0], %p[r2] = op\n"
     "op !safepoint !roots({%r[r0], |}%p[r2] in r0)",
     "leaves out r0"},
    {"unassigned reference",
     "values %r:reference\nop\n{+ recompute r0 <- %r|}\nop -> @a, @b\n@a:\n%r[r0] = op -> @b\n"
     "@b:\nret %r[r0]",
     "nothing puts null in r0"},
    {"undefined reference",
     "values %r:reference\nop -> @a(undef)\n{+ recompute r0 <- %r|}\n@a(%r):\nret %r[r0]",
     "nothing puts null in r0"},
    {"null for an assigned reference",
     "values %r:reference\n%r[r0] = op\n{|+ recompute r0 <- %r}\nret %r[r0]",
     "is recomputed in place"},
    {"anywhere, but overwritten", "%a[r0] = op\n%b[{r1|r0}] = op %a:anywhere[r0]",
     "r0 does not survive instruction 1"},
    {"anywhere, as another constant", "values %j:recompute %k:recompute\nop %k:anywhere[{%k|%j}]",
     "%j is recomputed in place of %k"},
    {"subset or memory", FRAME "%a:subset_or_memory(0)[{slot(0)|r2}] = op", "it needs memory, or"},
    {"tied in memory", FRAME "%a:any[slot(0)] = op\n%b:tied(1)[slot({0|8})] = op %a:any[slot(0)]",
     "tied to an operand in another place"},
    {"early tie", "%a[r0] = op\n{|early} %b:tied(1)[r0] = op %a[r0], %a[r0]",
     "the early def of %b writes r0"},
    {"temporary that is read", "early %t[r0] = op !clobbers(r0)\nret {|%t[r0]}",
     "the instruction clobbers that register"},
    {"pinned def", "values %f:pinned(fp)\n%f[{fp|r0}] = op", "it is pinned to another register"},
    {"pinned register lent",
     "values %f:pinned(fp)\n%f[fp], %a[r0] = op\n+ move r1 <- fp\n{|+ move fp <- r0}\n"
     "{|+ move fp <- r1}\nret %f:fp[fp]",
     "may be put in fp"},
    {"def commuted into a pinned register",
     "values %f:pinned(fp)\n%f[fp], %a[r0] = op\n%b:tied(1)[{r0|fp}] = op %a[r0], %f[fp] !commutes",
     "defines %b in fp, where another is pinned"},
    {"pinned copy", "values %f:pinned(fp)\n%a[r0] = op\n{+ move fp <- r0|}\n%f = copy %a\nret",
     "nothing moves it to fp"},
    {"def for another edge",
     "%a[r0] = op\n%a[r1] on(0) = op -> @a, @b\n@a:\nret %a[r1]\n@b:\nret %a[{r0|r1}]",
     "r1 does not survive instruction 1"},
    {"two defs for one edge", "%a[r0] on(0), %b[r0] on({1|0}) = op -> @a, @a\n@a:\nret",
     "writes r0"},
    {"edge's clobbers", "%a[r0] = op\nop -> @a !clobbers({r1|r0})\n@a:\nret %a[r0]",
     "r0 does not survive instruction 1"},
    {"register", FRAME "%a[{r0|slot(0)}] = op",
     "operand 0, %a, is in slot 0, but it needs a register"},
    {"class", "%a[{r0|w0}] = op", "its class has no such register"},
    {"missing register", "%a[{r0|reg(0, 9)}] = op", "its class has no such register"},
    {"missing location", "%a{[r0]|} = op\nret\nresult", "is in nowhere"},
    {"fixed", "%a:r1[{r1|r0}] = op", "it is fixed to another register"},
    {"subset", "%a:subset(0)[{r1|r2}] = op", "it needs a register of its subset"},
    {"memory", FRAME "%a:memory[{slot(0)|r0}] = op", "it needs memory"},
    {"stack", "%a:stack(1)[stack({1|2})] = op", "it is fixed to another stack location"},
    {"def on the stack", FRAME "%a:any[{slot|stack}(0)] = op", "it is not fixed to that stack"},
    {"missing cell", "%a:any[cell(0, {1|2})] = op", "its class has no such cell"},
    {"tied", "%a[r0] = op\n%b:tied(1)[{r0|r1}] = op %a[r0]", "tied to an operand in another place"},
    {"commuted", "%a[r0], %b[r1] = op\n%c:tied(1)[r1] = add %a[r0], %b[r1] {!commutes|}",
     "tied to an operand in another place"},
    {"commuted constraint",
     FRAME
     "%a:any[slot(0)], %b[r1] = op\n%c:tied(1)[r1] = add %a[slot(0)], %b{:any|}[r1] !commutes",
     "operand 1, %a, is in slot 0, but it needs a register"},
    {"two defs", "%a[r0], %b[{r1|r0}] = op",
     "operand 1, %b, is in r0, but the def of %a writes r0"},
    {"early def", "%a[r0] = op\n{|early} %b[r0] = op %a[r0]", "the early def of %b writes r0"},
    {"late use", "%a[r0] = op\n%b[r0] = op {|late} %a[r0]", "the def of %b writes r0"},
    {"late use in a slot",
     FRAME "values %w:wide\n%a:any[slot(8)] = op\n%w:any[slot({16|0})] = op late %a:any[slot(8)]",
     "is in slot 8, but the def of %w writes slot 0"},
    {"clobbered def", "%a{:r0|}[r0] = op !clobbers(r0)", "the instruction clobbers that register"},
    {"clobbered late use", "%a[r0] = op\nop {|late} %a[r0] !clobbers(r0)",
     "clobbers that register"},
    {"clobbered value", "%a[r0] = op\nop !clobbers({r1|r0})\nret %a[r0]",
     "instruction 2 reads %a from r0, but r0 does not survive instruction 1"},
    {"cell at a call", "%a:any[cell(0, 0)] = op\nop {|!call}\nret %a:any[cell(0, 0)]",
     "cell 0 of class 0 does not survive instruction 1"},
    {"cell at a call with no flag",
     "%a:any[cell(0, 0)] = op\n%b:r0[r0] = op !clobbers(r1{| r2})\nret %a:any[cell(0, 0)]",
     "cell 0 of class 0 does not survive instruction 1"},
    {"late cell", "%a:any[cell(0, 0)] = op\nop {|late} %a:any[cell(0, 0)] !call",
     "do not survive a call"},
    {"reserved register", "%a{:fp|}[fp] = op", "the register is not allocatable"},
    {"reserved register relied on", "%a:fp[fp] = op\n{|op}\n+ move r0 <- fp\nret %a[r0]",
     "fp does not survive instruction 1"},
    {"reserved register written", "%a[r0] = op\n+ move fp <- r0\nret {%a:fp[fp]|}",
     "only a use that is fixed there may be put in fp"},
    {"stack result relied on", "{|op}\n%a:stack(0)[stack(0)] = op\nop\nret %a:any[stack(0)]",
     "stack location 0 does not survive"},
    {"stack parameter named again",
     "%a:stack(0)[stack(0)] = op\nop\nret %a:{any|stack(0)}[stack(0)]", "does not survive"},
    {"stack parameter stored to",
     "%a:stack(0)[stack(0)], %b[r0] = op\n{|+ store stack(0) <- r0}\nret",
     "only a use that is fixed there may be put in stack location 0"},
    {"unsaved def", "result {saved kept|}\n%a[kept] = op", "is not listed as saved"},
    {"unsaved edit", "result {saved kept|}\n%a[r0] = op\n+ move kept <- r0\nret",
     "not listed as saved"},
    {"unsaved clobber", "result {saved kept|}\nop !clobbers(kept)", "instruction 0 clobbers kept"},
    {"saved needlessly", "result saved {kept|r0}\nop",
     "r0 is listed as saved, but is not callee-saved"},
    {"slot beyond the frame", FRAME "%a:any[slot({24|32})] = op", "the slot ends beyond the frame"},
    {"misaligned slot", FRAME "%a:any[slot({8|4})] = op", "the slot is misaligned"},
    {"misaligned frame", "result frame 8 align {8|4}\n%a:any[slot(0)] = op", "not aligned enough"},
    {"overlapping slots",
     FRAME "values %w:wide\n%w:any[slot(0)], %a[r0] = op\n+ store slot({16|8}) <- r0\nret "
           "%w:any[slot(0)]",
     "the edit slot 8 <- r0 before instruction 1 overwrites slot 0 where it should hold %w"},
    {"store of another class",
     FRAME "values %w:wide\n%a:any[slot(0)] = op\n+ reload {r0|w0} <- slot(0)\n"
           "+ store slot(16) <- {r0|w0}\nret %a:any[slot(16)]",
     "overwrites slot 16"},
    {"memory to memory", FRAME "%a:any[slot(0)] = op\n+ reload {r0|slot(8)} <- slot(0)\nret",
     "it copies memory to memory"},
    {"kind", "%a[r0] = op\n+ {move|reload} r1 <- r0\nret", "its kind does not match its locations"},
    {"move between classes", "%a[r0] = op\n+ move {r1|w0} <- r0\nret", "has no such register"},
    {"dropped edit", "%a[r0] = op\n{+ move r1 <- r0|}\nret %a[r1]",
     "instruction 0 defines %a in r0, and nothing moves it to r1"},
    {"edits in the wrong order",
     "%a[r0], %b[r1] = op\n{+ move r2 <- r1|}\n+ move r1 <- r0\n{|+ move r2 <- r1}\nret %a[r1], "
     "%b[r2]",
     "reads %b from r2"},
    {"keep_flags", "%a[r0] = op\n+ move r1 <- r0 {!keep_flags|}\nret !keep_flags",
     "not marked keep_flags"},
    {"keep_flags on an edge",
     "%a[r0] = op -> @next\n+ move r1 <- r0 {!keep_flags|}\n@next:\nret !keep_flags",
     "the edit r1 <- r0 on the edge @0 -> @next is wrong: the flags are live"},
    {"clobbered flags",
     "values %k:recompute{|:clobbers_flags}\n%k = op\n+ recompute r0 <- %k !keep_flags\nret "
     "!keep_flags",
     "recomputing the value clobbers the flags"},
    {"constant", "values %k:recompute\n{+ recompute r0 <- %k|}\nret %k[r0]",
     "nothing puts the constant %k in r0"},
    {"other constant", "values %j:recompute %k:recompute\n+ recompute r0 <- {%k|%j}\nret %k[r0]",
     "%j is recomputed in place of %k"},
    {"not recomputable", "values %a{:recompute|}\n%a[r0] = op\n+ recompute r1 <- %a\nret",
     "the value cannot be recomputed"},
    {"dropped def", "values %k:recompute\n%k = op\n{+ recompute r0 <- %k|}\nret %k[r0]",
     "instruction 0 is left out, and nothing recomputes %k in r0"},
    {"dropped terminator", "values %k:recompute\nresult\n%k = op\n{ret|}", "is in nowhere"},
    {"copy of a constant",
     "values %k:recompute\n%b[r1] = op\n%a = copy {%k|%b}\n+ recompute r0 <- %k\nret %a[r0]",
     "%k is recomputed in place of %b"},
    {"reassigned source", "%a[r0] = op\n%b = copy %a\n%a[{r1|r0}] = op\nret %b[r0]",
     "r0 does not survive instruction 2"},
    {"stale value", "%a[r0] = op\n%a[r1] = op\nret %a[{r1|r0}]", "instruction 1 defines %a in r1"},
    {"undefined argument", "%a[r0] = op -> @next({undef|%a})\n@next(%p):\nret %p[r1]",
     "reads %p from r1"},
    {"unassigned value", "op -> @use{|, @set}\n@set:\n%a{|[r0]} = op -> @use\n@use:\nret %a[r1]",
     "defines %a in r0"},
    {"swap of parameters",
     "%a[r0], %b[r1] = op -> @loop(%a, %b)\n@loop(%x, %y):\nop %x[r0], %y[r1] -> @loop(%y, %x)\n"
     "{+ move r2 <- r0|}\n+ move r0 <- r1\n+ move r1 <- {r2|r0}",
     "instruction 0 defines %a in r0, and nothing moves it to r1"},
    {"second time round a loop",
     "%a[r0] = op -> @head\n@head:\nop -> @body\n@body:\nop %a[r0] -> @latch\n"
     "@latch:\n%b[{r1|r0}] = op -> @head",
     "r0 does not survive instruction 3"},
    {"side entry of a loop",
     "%a[r0] = op -> @p, @q\n@p:\nop %a[r0] -> @r\n@q:\n%b[{r1|r0}] = op -> @r\n@r:\nop -> @p",
     "r0 does not survive instruction 2"},
    {"one of two equal edges",
     "%a[r0] = op -> @next\n+ move r1 <- r0\n-> @next\n{+ move r1 <- r0|}\n@next:\nret %a[r1]",
     "nothing moves it to r1"},
    {"unreachable operand", "result\nret\n@dead:\n%a{|[r0]} = op", "its block is unreachable"},
    {"unreachable edit", "result\nret\n@dead:\n{|+ move r0 <- r1}\nret",
     "its block is unreachable"},
    {"unreachable split", "result\nret\n@dead:\nop -> @dead\n{|+ move r0 <- r1}", "is unreachable"},
};

static struct sample open_variant(const char *text, bool wrong)
{
    char body[512], *end = body;
    for (bool keep = true; *text; text++) {
        if (*text == '{' || *text == '|' || *text == '}')
            keep = *text == '}' || (*text == '|') == wrong;
        else if (keep)
            *end++ = *text;
    }
    *end = '\0';
    return sample_open(machine, body);
}

static void rule_is_enforced(void **state)
{
    const struct rule *rule = *state;
    phial_ra *ra = phial_ra_new(NULL);
    struct sample right = open_variant(rule->text, false), wrong = open_variant(rule->text, true);
    if (phial_ra_check(ra, &right.parsed->func, right.parsed->result) != PHIAL_OK)
        fail_msg("%s", phial_ra_reader_locate(right.reader, ra));
    assert_int_equal(phial_ra_check(ra, &wrong.parsed->func, wrong.parsed->result),
                     PHIAL_ERR_CHECK);
    assert_contains(phial_ra_reader_locate(wrong.reader, ra), rule->message);
    sample_close(&right);
    sample_close(&wrong);
    phial_ra_free(ra);
}

/* Faults that the text format cannot express. */
static void indices_are_not_trusted(void **state)
{
    (void)state;
    phial_ra *ra = phial_ra_new(NULL);
    struct sample sample = sample_open(machine, "values %k:recompute\n%a[r0] = op\n"
                                                "+ move r1 <- r0\nop\n+ recompute r2 <- %k\n"
                                                "op -> @end\n+ move r2 <- r1\n"
                                                "-> @end\n+ move r2 <- r0\n@end:\nret %a[r2]");
    const phial_ra_result *right = sample.parsed->result;
    phial_ra_result result;
    phial_ra_edit edits[2], edge_edits[2];
    phial_ra_split splits[2];
#define REFUSES(change, message)                                                                   \
    result = *right;                                                                               \
    result.edits = memcpy(edits, right->edits, sizeof edits);                                      \
    result.edge_edits = memcpy(edge_edits, right->edge_edits, sizeof edge_edits);                  \
    result.splits = memcpy(splits, right->splits, sizeof splits);                                  \
    assert_int_equal(phial_ra_check(ra, &sample.parsed->func, &result), PHIAL_OK);                 \
    (change);                                                                                      \
    assert_int_equal(phial_ra_check(ra, &sample.parsed->func, &result), PHIAL_ERR_CHECK);          \
    assert_contains(phial_ra_error(ra), message)

    REFUSES(edits[1].inst = 0, "out of order");
    REFUSES(edits[1].inst = 4, "there is no such instruction");
    REFUSES(edits[0].inst = PHIAL_RA_NONE, "there is no such instruction");
    REFUSES(edits[0].cls = 2, "there is no such class");
    REFUSES(edits[0].to = UINT32_MAX, "neither a register nor memory");
    REFUSES(edits[0].to = edits[1].from, "neither a register nor memory");
    REFUSES(edits[1].from += 2, "there is no such value");
    REFUSES(edge_edits[0].inst = 1, "it also names an instruction");
    REFUSES(splits[1].edge = 0, "out of range or of order");
    REFUSES(splits[1].edge = 2, "out of range or of order");
    REFUSES(splits[1].first_edit = UINT32_MAX, "more edits than the result holds");
    REFUSES(splits[0].num_edits = 2, "more edits than the result holds");
    REFUSES(result.locs = NULL, "arrays is missing");
    REFUSES(result.num_edits = UINT32_MAX, "the result has more than");
    REFUSES(result.frame_size = UINT32_MAX, "the frame is larger");
    REFUSES(result.saved[7] = 1, "is not callee-saved");
    assert_int_equal(phial_ra_check(ra, &sample.parsed->func, NULL), PHIAL_ERR_CHECK);
    sample_close(&sample);
    phial_ra_free(ra);
}

struct proposal {
    struct checker checker;
    uint32_t order[4], num_reached, idom[4];
};

static void adopt(void *argument)
{
    struct proposal *p = argument;
    ph_check_adopt_graph(&p->checker, p->order, p->num_reached, p->idom);
}

static void the_flow_analysis_is_not_trusted(void **state)
{
    (void)state;
    struct sample sample =
        sample_open(machine, "op -> @1, @2\n@1:\nop -> @2\n@2:\nop\n@3:\nop -> @1");
    phial_ra *ra = phial_ra_new(NULL);
    struct checker checker = {.ra = ra, .arena = &ra->scratch, .func = &sample.parsed->func};
    struct proposal right = {checker, {0, 1, 2}, 3, {0}};
    struct proposal wrong[] = {
        {checker, {0, 1, 2}, 3, {0, 0, 1}}, /* @1 does not dominate @2 */
        {checker, {0, 1, 2}, 3, {0, 2, 0}}, {checker, {0, 1}, 2, {0}},
        {checker, {0, 1, 2, 3}, 4, {0}},    {checker, {0, 1, 2, 2}, 4, {0}},
        {checker, {1, 0, 2}, 3, {0}},
    };
    assert_int_equal(ph_attempt(&ra->fault, adopt, &right), PHIAL_OK);
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_int_equal(ph_attempt(&ra->fault, adopt, &wrong[i]), PHIAL_ERR_CHECK);
    phial_ra_free(ra);
    sample_close(&sample);
}

int main(void)
{
    enum { NUM_RULES = sizeof rules / sizeof *rules };
    struct CMUnitTest tests[NUM_RULES + 2] = {[NUM_RULES] =
                                                  cmocka_unit_test(indices_are_not_trusted),
                                              cmocka_unit_test(the_flow_analysis_is_not_trusted)};
    for (size_t i = 0; i < NUM_RULES; i++)
        tests[i] =
            (struct CMUnitTest){rules[i].name, rule_is_enforced, NULL, NULL, (void *)&rules[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
