/* The checker against a simulator, on right results and on results damaged at random.
 *
 * Damage may be harmless: an edit can be dead, and two may commute. So the simulator judges. The
 * checker must refuse whatever misbehaves, and when it blames a read, some path must bear it out.
 */
#include <stdlib.h>
#include <string.h>

#include "generate.h"
#include "harness.h"
#include "simulate.h"

enum { DEFAULT_RUNS = 2500, FEW_PATHS = 12, MANY_PATHS = 20000, SMALL_FUNCTION = 6 };

struct victim {
    const phial_ra_func *func;
    phial_ra_result result; /* a copy, whose arrays are those below */
    phial_ra_loc *locs;
    phial_ra_edit *edits, *edge_edits;
    phial_ra_split *splits;
    phial_ra_stack_map *maps;
    phial_ra_root *roots;
    uint64_t random;
};

/* Returns false if the result has nothing of the kind to damage. */
typedef bool damage(struct victim *victim);

static void *copy_of(const void *items, size_t count, size_t size)
{
    void *copy = calloc(count + 1, size);
    assert_non_null(copy);
    return count ? memcpy(copy, items, count * size) : copy;
}

static struct victim take_victim(const phial_ra_func *func, const phial_ra_result *result,
                                 uint64_t seed)
{
    struct victim v = {.func = func, .result = *result, .random = seed};
    v.result.locs = v.locs = copy_of(result->locs, func->num_operands, sizeof *v.locs);
    v.result.edits = v.edits = copy_of(result->edits, result->num_edits, sizeof *v.edits);
    v.result.splits = v.splits = copy_of(result->splits, result->num_splits, sizeof *v.splits);
    v.result.edge_edits = v.edge_edits =
        copy_of(result->edge_edits, result->num_edge_edits, sizeof *v.edge_edits);
    v.result.stack_maps = v.maps =
        copy_of(result->stack_maps, result->num_stack_maps, sizeof *v.maps);
    v.result.roots = v.roots = copy_of(result->roots, result->num_roots, sizeof *v.roots);
    for (uint32_t cls = 0; cls < func->machine->num_classes; cls++)
        v.result.saved[cls] = func->machine->classes[cls].callee_saved;
    return v;
}

static void free_victim(struct victim *v)
{
    free(v->locs);
    free(v->edits);
    free(v->splits);
    free(v->maps);
    free(v->roots);
    free(v->edge_edits);
}

static uint32_t count_edits(const struct victim *v)
{
    return v->result.num_edits + v->result.num_edge_edits;
}

static phial_ra_edit *nth_edit(struct victim *v, uint32_t n)
{
    return n < v->result.num_edits ? &v->edits[n] : &v->edge_edits[n - v->result.num_edits];
}

static phial_ra_edit *any_edit(struct victim *v)
{
    return count_edits(v) ? nth_edit(v, random_below(&v->random, count_edits(v))) : NULL;
}

static phial_ra_loc any_register(struct victim *v, phial_ra_loc like)
{
    uint32_t cls = phial_ra_index_of(like) / PHIAL_RA_MAX_REGS;
    const phial_ra_class *class = &v->func->machine->classes[cls];
    return phial_ra_reg_loc(cls, class->order[random_below(&v->random, class->num_order)]);
}

static bool drop_edit(struct victim *v)
{
    if (v->result.num_edits == 0)
        return false;
    uint32_t n = random_below(&v->random, v->result.num_edits--);
    memmove(&v->edits[n], &v->edits[n + 1], (v->result.num_edits - n) * sizeof *v->edits);
    return true;
}

static bool drop_edge_edit(struct victim *v)
{
    if (v->result.num_splits == 0)
        return false;
    v->splits[random_below(&v->random, v->result.num_splits)].num_edits--;
    return true;
}

static bool swap_edits(struct victim *v)
{
    if (count_edits(v) < 2)
        return false;
    uint32_t n = random_below(&v->random, count_edits(v) - 1);
    phial_ra_edit *first = nth_edit(v, n), *second = nth_edit(v, n + 1), kept = *first;
    if (first->inst != second->inst)
        return false;
    *first = *second;
    *second = kept;
    return true;
}

/* Moves one slot onto another, wherever it is named. */
static bool share_slot(struct victim *v)
{
    const phial_ra_edit *a = any_edit(v), *b = any_edit(v);
    if (!a)
        return false;
    phial_ra_loc from = a->kind == PHIAL_RA_STORE ? a->to : a->from;
    phial_ra_loc to = b->kind == PHIAL_RA_STORE ? b->to : b->from;
    if (from == to || phial_ra_kind_of(from) != PHIAL_RA_LOC_SLOT ||
        phial_ra_kind_of(to) != PHIAL_RA_LOC_SLOT)
        return false;
    for (uint32_t o = 0; o < v->func->num_operands; o++)
        v->locs[o] = v->locs[o] == from ? to : v->locs[o];
    for (uint32_t n = 0; n < count_edits(v); n++) {
        phial_ra_edit *edit = nth_edit(v, n);
        edit->from = edit->from == from ? to : edit->from;
        edit->to = edit->to == from ? to : edit->to;
    }
    v->result.frame_size += PHIAL_RA_MAX_SPILL_SIZE;
    return true;
}

static bool redirect_edit(struct victim *v)
{
    phial_ra_edit *edit = any_edit(v);
    if (!edit)
        return false;
    phial_ra_loc *reg = edit->kind == PHIAL_RA_STORE ? &edit->from : &edit->to;
    *reg = any_register(v, *reg);
    return true;
}

static bool move_operand(struct victim *v)
{
    if (v->func->num_operands == 0)
        return false;
    phial_ra_loc *loc = &v->locs[random_below(&v->random, v->func->num_operands)];
    if (phial_ra_kind_of(*loc) != PHIAL_RA_LOC_REG)
        return false;
    *loc = any_register(v, *loc);
    return true;
}

static bool drop_root(struct victim *v)
{
    if (v->result.num_stack_maps == 0)
        return false;
    phial_ra_stack_map *map = &v->maps[random_below(&v->random, v->result.num_stack_maps)];
    return map->num_roots && map->num_roots--;
}

/* Moves a root, or its base, to another register. */
static bool move_root(struct victim *v)
{
    if (v->result.num_roots == 0)
        return false;
    phial_ra_root *root = &v->roots[random_below(&v->random, v->result.num_roots)];
    phial_ra_loc *loc = root->base ? &root->base : &root->loc;
    if (phial_ra_kind_of(*loc) != PHIAL_RA_LOC_REG)
        return false;
    *loc = any_register(v, *loc);
    return true;
}

static bool do_no_damage(struct victim *v)
{
    (void)v;
    return true;
}

/* The checker asks that such a value be recomputed after its def, though before would do. */
static bool assigns_a_recomputable_value(const phial_ra_func *func)
{
    for (uint32_t o = 0; o < func->num_operands; o++) {
        phial_ra_operand operand = func->operands[o];
        if (func->values[operand.value].flags & PHIAL_RA_RECOMPUTE &&
            (operand.role == PHIAL_RA_DEF || operand.role == PHIAL_RA_EARLY_DEF))
            return true;
    }
    return false;
}

/* A root that holds another value than the map says is refused, even if the two are always equal.
 */
static bool blames_a_read(const char *error)
{
    return strstr(error, " reads ") && !strstr(error, "the collector changes");
}

/* Returns whether the damage was real. */
static bool compare_verdicts(phial_ra *ra, uint64_t seed, const struct victim *v)
{
    struct simulation simulation = {.func = v->func, .result = &v->result, .num_paths = FEW_PATHS};
    bool works = simulate(&simulation);
    phial_status status = phial_ra_check(ra, v->func, &v->result);
    const char *complaint = NULL;
    simulation.num_paths = MANY_PATHS;
    if (!works && status != PHIAL_ERR_CHECK)
        complaint = "the checker accepts a result that misbehaves";
    else if (works && blames_a_read(phial_ra_error(ra)) && v->func->num_blocks <= SMALL_FUNCTION &&
             !assigns_a_recomputable_value(v->func) && simulate(&simulation))
        complaint = "the checker blames a read that is right on every path";
    if (complaint) {
        report_failure(ra, seed, v->func, &v->result);
        fail_msg("%s", complaint);
    }
    return !works;
}

/* Returns in how many functions the damage was real. */
static uint32_t inflict(damage *harm)
{
    struct generator *generator = generator_new();
    phial_ra *ra = phial_ra_new(NULL);
    uint32_t real = 0;
    struct seeds seeds = test_seeds(DEFAULT_RUNS);
    for (uint64_t seed = seeds.first; seed < seeds.end; seed++) {
        const phial_ra_func *func = generate_function(generator, seed);
        phial_ra_options options = {.allocator = (phial_ra_allocator)(seed % PHIAL_RA_USE_BEST)};
        const phial_ra_result *result;
        assert_int_equal(phial_ra_run(ra, func, &options, &result), PHIAL_OK);
        struct victim victim = take_victim(func, result, seed);
        if (harm(&victim))
            real += compare_verdicts(ra, seed, &victim);
        free_victim(&victim);
    }
    phial_ra_free(ra);
    generator_free(generator);
    return real;
}

static void right_results_run(void **state)
{
    (void)state;
    assert_int_equal(inflict(do_no_damage), 0);
}

static void real_damage_is_caught(void **state)
{
    enum { ENOUGH = 20 };
    assert_in_range(inflict(*(damage **)*state), ENOUGH, UINT32_MAX);
}

int main(void)
{
#define DAMAGE_TEST(harm)                                                                          \
    {                                                                                              \
#harm, real_damage_is_caught, NULL, NULL, &(damage *)                                      \
        {                                                                                          \
            harm                                                                                   \
        }                                                                                          \
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(right_results_run),
        DAMAGE_TEST(drop_edit),
        DAMAGE_TEST(drop_edge_edit),
        DAMAGE_TEST(swap_edits),
        DAMAGE_TEST(share_slot),
        DAMAGE_TEST(redirect_edit),
        DAMAGE_TEST(move_operand),
        DAMAGE_TEST(drop_root),
        DAMAGE_TEST(move_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
