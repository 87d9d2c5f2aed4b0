/* Editing functions, and the verifier that judges the edits. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "il/parsed.h"
#include "ir/verify.h"

static const char diamond[] = "function w $f(w %c) {\n"
                              "@start\n jnz %c, @left, @right\n"                  /* 1, 2 */
                              "@left\n %x =w add %c, 1\n jmp @join\n"             /* 3, 4 */
                              "@right\n jmp @join\n"                              /* 5 */
                              "@join\n %r =w phi @left %x, @right 2\n ret %r\n}"; /* 6, 7 */

struct fixture {
    struct parsed *parsed;
    struct func f;
};

static struct fixture open_diamond(void)
{
    struct fixture x = {.parsed = parse_il(diamond)};
    ph_func_open(&x.f, x.parsed->funcs[0], &x.parsed->arena);
    return x;
}

static void verify(void *argument)
{
    struct fixture *x = argument;
    ph_verify(&x->f, &x->parsed->scratch);
}

static const char *verdict(struct fixture *x)
{
    ph_attempt(&x->parsed->fault, verify, x);
    return x->parsed->fault.message;
}

static void constants_are_never_doubled(void **state)
{
    (void)state;
    struct fixture x = open_diamond();
    struct func *f = &x.f;
    assert_int_equal(ph_const(f, TYPE_W, 0x100000001), inst_at(f, 3)->args[1]);
    ref first = f->insts.count;
    for (int round = 0; round < 2; round++) {
        ref next = first;
        for (uint64_t bits = 100; bits < 200; bits++) {
            for (unsigned type = TYPE_W; type <= TYPE_D; type++)
                assert_int_equal(ph_const(f, type, bits), next++);
            assert_int_equal(ph_symbol(f, 1, 0, (int64_t)bits), next++);
            assert_int_equal(ph_symbol(f, 2, 0, (int64_t)bits), next++);
            assert_int_equal(ph_symbol(f, 2, SYMBOL_THREAD, (int64_t)bits), next++);
        }
        assert_int_equal(ph_undef(f, TYPE_L), next);
    }
    assert_int_equal(ph_func_save(f, &x.parsed->scratch)->insts.count, first);
    free_parsed(x.parsed);
}

static uint32_t random_below(uint64_t *seed, uint32_t bound)
{
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(*seed >> 33) % bound;
}

/* Fills in a new edge's operands with its source's number. */
static void name_source(struct func *f, uint32_t from, uint32_t succ)
{
    struct edge edge = block_at(f, from)->succs.at[succ];
    ref source = ph_const(f, TYPE_W, from);
    FOR_PHIS (r, f, edge.block) {
        assert_int_equal(operands_of(f, inst_at(f, r))[edge.index], 0);
        operands_of(f, inst_at(f, r))[edge.index] = source;
    }
}

static void phi_operands_follow_their_edges(void **state)
{
    enum { NUM_BLOCKS = 6 };
    (void)state;
    struct fixture x = open_diamond();
    struct func *f = &x.f;
    uint32_t base = f->blocks.count;
    for (uint32_t i = 0; i < NUM_BLOCKS; i++) {
        uint32_t b = ph_block_new(f);
        ph_inst_append(f, b, ph_inst_new(f, (struct inst){.op = OP_SWITCH}));
        ph_phi_new(f, b, TYPE_W);
        ph_phi_new(f, b, TYPE_W);
    }
    uint64_t seed = 1;
    for (int step = 0; step < 5000; step++) {
        uint32_t from = base + random_below(&seed, NUM_BLOCKS),
                 to = base + random_below(&seed, NUM_BLOCKS);
        uint32_t count = block_at(f, from)->succs.count, succ = random_below(&seed, count + 1);
        if (succ == count) {
            ph_edge_add(f, from, to);
            name_source(f, from, succ);
        } else if (random_below(&seed, 4) == 0) {
            ph_edge_remove(f, from, succ);
        } else {
            ph_edge_redirect(f, from, succ, to);
            name_source(f, from, succ);
        }
        assert_string_equal(verdict(&x), "");
        const struct block *target = block_at(f, to);
        FOR_PHIS (r, f, to) {
            assert_int_equal(inst_at(f, r)->count, target->preds.count);
            for (uint32_t i = 0; i < target->preds.count; i++)
                assert_int_equal(inst_at(f, operands_of(f, inst_at(f, r))[i])->bits,
                                 target->preds.at[i].block);
        }
    }
    assert_true(ph_remove_unreachable(f));
    assert_false(ph_remove_unreachable(f));
    assert_string_equal(verdict(&x), "");
    free_parsed(x.parsed);
}

static void splitting_keeps_a_function_valid(void **state)
{
    (void)state;
    struct fixture x = open_diamond();
    struct func *f = &x.f;
    assert_int_equal(ph_func_flow(f)->num_reached, 4);
    uint32_t middle = ph_edge_split(f, 2, 0), tail = ph_block_split(f, 3);
    ph_inst_append(f, 1, ph_inst_new(f, (struct inst){.op = OP_JMP}));
    ph_edge_add(f, 1, tail);
    assert_string_equal(verdict(&x), "");
    assert_int_equal(block_at(f, 3)->preds.at[0].block, tail);
    assert_int_equal(block_at(f, 3)->preds.at[1].block, middle);
    assert_int_equal(ph_func_flow(f)->idom[tail], 1);
    free_parsed(x.parsed);
}

static void saving_compacts(void **state)
{
    (void)state;
    struct fixture x = open_diamond();
    struct func *f = &x.f;
    ph_edge_remove(f, 0, 0);
    *inst_at(f, 2) = (struct inst){.op = OP_JMP, .prev = 1};
    const struct func *saved = ph_func_save(f, &x.parsed->scratch);
    assert_int_equal(saved->insts.count, 7);
    assert_string_equal(print_func(x.parsed, saved),
                        "function w $f(w %p0) {\n"
                        "@b0 # start\n\t%.1 =w copy %p0\n\tjmp @b1\n"
                        "@b1 # right\n\tjmp @b2\n"
                        "@b2 # join\n\t%.4 =w phi @b1 2\n\tret %.4\n}\n");
    free_parsed(x.parsed);
}

static void a_scattered_function_is_gathered(void **state)
{
    enum { COUNT = 5003, STRIDE = 1000 };
    (void)state;
    struct fixture x = open_diamond();
    struct arena own;
    ph_arena_init(&own, NULL, &x.parsed->fault);
    struct func *f = &x.f;
    ph_func_open(f, x.parsed->funcs[0], &own);
    uint32_t base = f->blocks.count;
    for (uint32_t i = 0; i < COUNT; i++)
        ph_inst_append(f, ph_block_new(f), ph_inst_new(f, (struct inst){.op = OP_JMP}));
    for (uint32_t i = 0; i < COUNT; i++)
        ph_edge_add(f, base + i, base + (i + STRIDE) % COUNT);
    ph_edge_redirect(f, 2, 0, base);

    ph_func_gather(f, &x.parsed->scratch);
    assert_string_equal(verdict(&x), "");
    assert_int_equal(f->blocks.count, base + COUNT);
    for (uint32_t b = 0; b < f->blocks.count; b++)
        assert_int_equal(ph_func_flow(f)->order[b], b);
    ph_arena_free(&own);
    free_parsed(x.parsed);
}

/* Makes one kind of damage, and returns what the verifier must say; NULL after the last kind. */
static const char *damage(struct func *f, int kind)
{
    switch (kind) {
    case 0:
        *operands_of(f, inst_at(f, 7)) = 3;
        return "does not dominate";
    case 1:
        inst_at(f, 3)->args[0] = 3;
        return "does not dominate";
    case 2:
        ph_inst_remove(f, 3);
        return "reads a removed instruction";
    case 3:
        inst_at(f, 3)->type = TYPE_L;
        return "wrong type";
    case 4:
        ph_inst_remove(f, 4);
        return "no terminator";
    case 5:
        inst_at(f, 6)->count = 1;
        return "wrong number of operands";
    case 6:
        block_at(f, 3)->preds.at[0].block = 2;
        return "one-sided";
    case 7:
        inst_at(f, 4)->block = 2;
        return "linked wrongly";
    case 8:
        inst_at(f, 3)->op = OP_COPYSIGN;
        return "impossible type";
    default:
        return NULL;
    }
}

static void the_verifier_catches_damage(void **state)
{
    (void)state;
    const char *expected = "";
    for (int kind = 0; expected; kind++) {
        struct fixture x = open_diamond();
        expected = damage(&x.f, kind);
        if (expected && !strstr(verdict(&x), expected))
            fail_msg("wanted '%s', but got '%s'", expected, verdict(&x));
        free_parsed(x.parsed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constants_are_never_doubled),
        cmocka_unit_test(phi_operands_follow_their_edges),
        cmocka_unit_test(splitting_keeps_a_function_valid),
        cmocka_unit_test(saving_compacts),
        cmocka_unit_test(a_scattered_function_is_gathered),
        cmocka_unit_test(the_verifier_catches_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
