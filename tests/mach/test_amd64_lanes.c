/* Each recipe for vectors, at each level that this machine can run, gives what scalar code does.
 *
 * The scalar code is the same IL with `no-vectors`. Operands are mostly the edges of their range.
 *
 * Usage: mach.amd64_lanes [CPU] */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "mach/expect.h"

enum { MAX_SIZE = 32, NUM_TRIALS = 48, NUM_SHUFFLES = 150 };

/* A body reads the vectors %a, %b and %c, the word %n, and the scalar %x, which are all loaded.
 * It makes %r, whose type is `result`. In both, a letter after # stands for something:
 *
 *   T the type, with one of `lanes`   W, Q, O its size with lanes 2, 4 and 8 times as wide
 *   I, F with integers or floats      K the scalar of a lane   8 with doubles
 *   J as W, with integers             N a number that changes   L a lane's   S a shuffle's */
static const struct recipe {
    const char *lanes, *result, *body;
    const char *names; /* each in turn stands for #_ */
} recipes[] = {
    {"bhwlsd", "#T", "%r =#T #_ %a, %b", "add sub mul min max"},
    {"bhwlsd", "#T", "%r =#T #_ %a", "neg abs"},
    {"bl", "#T", "%r =#T #_ %a, %b", "and or xor andnot"},
    {"bhwl", "#T", "%r =#T #_ %a, %b", "umin umax absdiff uabsdiff"},
    {"bhwl", "#T", "%k =#T splat #N\n%r =#T #_ %a, %k", "mul sub umin"},
    {"bhwl", "#T", "%r =#T #_ %a, %n", "shl shr sar"},
    {"bhwl", "#T", "%r =#T #_ %a, #N", "shl shr sar"},
    {"bhwl", "#T", "%r =#T popcnt %a", ""},
    {"bh", "#T", "%r =#T #_ %a, %b", "addsat uaddsat subsat usubsat uavg"},
    {"hw", "#T", "%r =#T #_ %a, %b", "mulh umulh"},
    {"h", "#T", "%r =#T mulq15 %a, %b", ""},
    {"sd", "#T", "%r =#T #_ %a, %b", "div pmin pmax"},
    {"sd", "#T", "%r =#T #_ %a", "sqrt floor ceil trunc nearest"},
    {"bhwl", "#T", "%r =#T c#_#T %a, %b", "eq ne slt sle sgt sge ult ule ugt uge"},
    {"sd", "#I", "%r =#I c#_#T %a, %b", "eq ne lt le gt ge o uo"},
    {"bs", "#I", "%r =#I blend %a, %b, %c", ""},
    {"bhwl", "#T", "%m =#T c#_#T %a, %b\n%r =#T blend %m, %c, %a", "ne sge ult"},
    {"hl", "#T", "%m =#T c#_#T %a, %b\n%r =#T and %c, %m", "eq sle"},
    {"w", "#T", "%z =#T splat 0\n%m =#T c#_#T %a, %b\n%r =#T blend %m, %z, %c", "eq ne"},
    {"wl", "#F", "%r =#F #_ %a", "itof uitof"},
    {"sd", "#I", "%r =#I #_ %a", "ftoi ftoui"},
    {"s", "#W", "%y =#J #_ %a\n%r =#W itof %y", "widenlow widenhigh uwidenlow"},
    {"bhw", "#W", "%r =#W #_ %a", "widenlow widenhigh uwidenlow uwidenhigh addpairs uaddpairs"},
    {"s", "#W", "%r =#W #_ %a", "widenlow widenhigh"},
    {"bh", "#Q", "%y =#W #_ %a\n%r =#Q widenhigh %y", "widenlow uwidenhigh"},
    {"bh", "#Q", "%y =#W #_ %a\n%r =#Q uwidenlow %y", "widenlow uwidenhigh"},
    {"b", "#O", "%y =#W #_ %a\n%z =#Q widenlow %y\n%r =#O widenhigh %z", "widenhigh uwidenlow"},
    {"bhw", "#W", "%r =#W #_ %a, %b", "mullow mulhigh umullow umulhigh"},
    {"w", "#W", "%y =#W #_ %a\n%z =#W #_ %b\n%r =#W mul %y, %z", "widenlow uwidenhigh"},
    {"h", "#W", "%r =#W dot %a, %b", ""},
    {"b", "#O", "%d =#T #_ %a, %b\n%y =#W uaddpairs %d\n%z =#Q uaddpairs %y\n%r =#O uaddpairs %z",
     "uabsdiff absdiff"},
    {"bhw", "#T", "%r =#T #_ %a, %b", "narrow narrowsat unarrowsat"},
    {"s", "#T", "%r =#T narrow %a, %b", ""},
    {"bh", "#T", "%y =#W #_ %a, #N\n%z =#W #_ %b, #N\n%r =#T narrow %y, %z", "shr sar"},
    {"w", "#T", "%y =#W ftoi %a\n%z =#W ftoi %b\n%r =#T narrowsat %y, %z", ""},
    {"bhwlsd", "#T", "%r =#T splat %x", ""},
    {"bhw", "#W", "%y =d loadd %p\n%z =#8 splat %y\n%r =#W #_ %z", "widenlow uwidenlow widenhigh"},
    {"bhwlsd", "#T", "%r =#T insert %a, %x, #L", ""},
    {"wlsd", "#T", "%z =#T xor %a, %a\n%r =#T insert %z, %x, 0", ""},
    {"bhwlsd", "#K", "%r =#K extract#T %a, #L", ""},
    {"bh", "#K", "%r =#K sextract#T %a, #L", ""},
    {"bhwlsd", "#K", "%r =#K reduce#_#T %a", "add min max"},
    {"bhwl", "#K", "%r =#K reduce#_#T %a", "umin umax and or xor"},
    {"bhwl", "w", "%r =w #_#T %a", "bitmask any all"},
    {"bhwl", "w", "%m =#T c#_#T %a, %b\n%y =w any#T %m\n%z =w all#T %m\n%r =w add %y, %z", "eq ne"},
    {"hl", "w", "%y =#T add %a, %c\n%m =#T cne#T %y, %c\n%t =w #_#T %m\n%r =w select %t, %n, 5",
     "any all"},
    {"bhwl", "#T", "%r =#T shuffle %a, %b#S", ""},
    {"b", "#T", "%r =#T swizzle %a, %b", ""},

    /* What the levels add for scalars. */
    {"wl", "#K", "%r =#K #_ %x", "popcnt clz ctz"},
    {"sd", "#K", "%r =#K #_ %x", "floor ceil trunc nearest sqrt neg abs"},
    {"wl", "#K", "%r =#K #_ %x, %n", "shl shr sar rotr rotl"},
    {"wl", "#K", "%r =#K #_ %x, #N", "rotr rotl"},
    {"wl", "#K", "%y =#K #_ %x, -1\n%r =#K and %y, %x", "add mul"},
    {"wl", "#K", "%y =#K load#K %p\n%z =#K xor %y, -1\n%r =#K and %z, %x", ""},
    {"wl", "#K", "%y =#K shl 1, %n\n%z =#K sub %y, 1\n%r =#K and %z, %x", ""},
    {"wl", "#K", "%y =#K shl -1, %n\n%z =#K xor %y, -1\n%r =#K and %x, %z", ""},
};

/* One function of a recipe. */
struct instance {
    const struct recipe *recipe;
    const char *name;
    char letter;
    unsigned size, variant;
    uint64_t seed;
};

static unsigned below(uint64_t *seed, unsigned limit)
{
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    return (unsigned)(*seed >> 33) % limit;
}

static unsigned size_of_lane(char letter)
{
    return letter == 'b' ? 1 : letter == 'h' ? 2 : letter == 'w' || letter == 's' ? 4 : 8;
}

/* Patterns that have instructions of their own, and others. A `group` is all lanes, or a half's. */
static void add_shuffle(Text *il, struct instance *in, unsigned count)
{
    unsigned kind = below(&in->seed, 8), k = below(&in->seed, 2 * count);
    unsigned group = in->size == MAX_SIZE && below(&in->seed, 2) ? count / 2 : count;
    unsigned sources = below(&in->seed, 3) ? 2 : 1, bits = below(&in->seed, UINT32_MAX);
    uint64_t first = in->seed;
    for (unsigned i = 0; i < count; i++) {
        unsigned j = i % group;
        in->seed = j ? in->seed : first;
        const unsigned picks[] = {j + k,
                                  2 * j + k % 2 + k / 2 % 2 * group,
                                  j / 2 + (j ^ k / 2) % 2 * group + k % 2 * group / 2,
                                  j ^ k,
                                  k,
                                  j + (bits >> j & 1) * group,
                                  j / 4 * 4 + below(&in->seed, 4),
                                  below(&in->seed, 2 * group)};
        unsigned n = picks[kind] % (sources * group);
        text_add(il, ", %u", n / group * count + i - j + n % group);
    }
}

static void add_type(Text *il, const struct instance *in, char code)
{
    unsigned lane = size_of_lane(in->letter) << (code == 'W' || code == 'J' ? 1
                                                 : code == 'Q'              ? 2
                                                 : code == 'O'              ? 3
                                                                            : 0);
    bool is_float = code == 'F' || (code != 'I' && code != 'J' && strchr("sd", in->letter));
    char letter = (is_float ? "    s   d" : " bh w   l")[lane];
    if (code == 'K')
        text_add(il, "%c", lane < 4 ? 'w' : letter);
    else
        text_add(il, "%c%u", letter, in->size / lane);
}

static void add_expanded(Text *il, struct instance *in, const char *from)
{
    static const int numbers[] = {0, 1, 3, 7, 8, 15, 16, 31, 32, 63, -2};
    unsigned count = in->size / size_of_lane(in->letter);
    for (; *from; from++) {
        if (*from != '#')
            text_add(il, "%c", *from);
        else if (*++from == '_')
            text_add(il, "%.*s", (int)strcspn(in->name, " "), in->name);
        else if (*from == 'N')
            text_add(il, "%d", numbers[in->variant]);
        else if (*from == 'L')
            text_add(il, "%u", in->variant);
        else if (*from == '8')
            text_add(il, "d%u", in->size / 8);
        else if (*from == 'S')
            add_shuffle(il, in, count);
        else
            add_type(il, in, *from);
    }
}

static unsigned count_variants(const struct instance *in)
{
    const char *body = in->recipe->body;
    return strstr(body, "#S")   ? NUM_SHUFFLES
           : strstr(body, "#L") ? in->size / size_of_lane(in->letter)
           : strstr(body, "#N") ? 11
                                : 1;
}

static Text il_of(struct instance *in)
{
    Text il = {0};
    add_expanded(&il, in,
                 "export function $f(l %out, l %p, l %q, l %s) {\n@start\n%a =#T load %p\n"
                 "%b =#T load %q\n%c =#T load %s\n%n =w loadw %s\n%x =#K load#K %q\n");
    add_expanded(&il, in, in->recipe->body);
    text_append(&il, "\nstore");
    add_expanded(&il, in, in->recipe->result);
    text_append(&il, " %r, %out\nret\n}\n");
    return il;
}

static uint64_t edge_of_floats(uint64_t *seed, unsigned lane)
{
    static const double edges[] = {0,         0.5,      1,      1.5,         2.5,    1e-40,
                                   12345.678, 0x1p31,   0x1p32, 0x1p63,      0x1p64, 3e9,
                                   1e19,      INFINITY, NAN,    2147483647.5};
    double x = edges[below(seed, LENGTH(edges))] * (below(seed, 2) ? 1 : -1);
    float single = (float)x;
    uint64_t bits = 0;
    memcpy(&bits, lane == 4 ? (void *)&single : (void *)&x, lane);
    return bits;
}

/* `like` is an earlier operand, or NULL. The lanes are of the instance's kind, or of another. */
static void fill(uint8_t *bytes, const uint8_t *like, struct instance *in)
{
    uint64_t *seed = &in->seed;
    char letter = below(seed, 2) ? in->letter : "bhwlsd"[below(seed, 6)];
    unsigned lane = size_of_lane(letter), likeness = like ? below(seed, 5) : 0;
    for (unsigned at = 0; at < MAX_SIZE; at += lane) {
        uint64_t edge = (uint64_t)1 << (below(seed, 2 * lane + 1) * 4 + 63) % 64;
        uint64_t bits = (below(seed, 2) ? edge : 0) + below(seed, 3) - 1;
        if (below(seed, 3) == 0)
            bits = *seed ^ *seed >> 32;
        else if (strchr("sd", letter))
            bits = edge_of_floats(seed, lane);
        memcpy(bytes + at, below(seed, 4) < likeness ? (const void *)(like + at) : &bits, lane);
    }
}

/* The sign and the payload of a NaN are not defined. */
static void settle_nans(uint8_t *bytes, char letter)
{
    unsigned lane = size_of_lane(letter);
    for (unsigned at = 0; strchr("sd", letter) && at < MAX_SIZE; at += lane) {
        float single;
        double x;
        memcpy(lane == 4 ? (void *)&single : (void *)&x, bytes + at, lane);
        if (lane == 4 ? isnan(single) : isnan(x))
            memset(bytes + at, 0xff, lane);
    }
}

static phial_code *load(phial_context *context, const Text *il, phial_options options)
{
    phial_code *code;
    options.check = true;
    phial_source source = {"test", text_string(il), il->size};
    if (phial_load(context, &source, 1, &options, NULL, &code) != PHIAL_OK) {
        if (strstr(phial_error(context), "this machine cannot run"))
            skip();
        fail_msg("%s%s", text_string(il), phial_error(context));
    }
    return code;
}

static void run(const phial_code *code, uint8_t *out, const uint8_t *operands, char result)
{
    typedef void function(uint8_t *, const uint8_t *, const uint8_t *, const uint8_t *);
    memset(out, 0, MAX_SIZE);
    ((function *)phial_code_function(code, "f"))(out, operands, operands + MAX_SIZE,
                                                 operands + (size_t)2 * MAX_SIZE);
    settle_nans(out, result);
}

static void check(phial_context *context, const char *cpu, struct instance *in)
{
    Text il = il_of(in), result = {0};
    add_expanded(&result, in, in->recipe->result);
    phial_code *codes[] = {
        load(context, &il, (phial_options){.cpu = "no-vectors", .unoptimised = true}),
        load(context, &il, (phial_options){.cpu = cpu, .aggressive = true}),
        load(context, &il, (phial_options){.cpu = cpu, .unoptimised = true}),
        load(context, &il, (phial_options){.cpu = cpu, .allocator = PHIAL_RA_USE_STACK})};
    for (unsigned trial = 0; trial < NUM_TRIALS; trial++) {
        uint8_t room[3 * MAX_SIZE + 1], *operands = room + 1, wanted[MAX_SIZE], found[MAX_SIZE];
        for (size_t i = 0; i < 3; i++)
            fill(operands + i * MAX_SIZE, i ? operands : NULL, in);
        run(codes[0], wanted, operands, *text_string(&result));
        for (unsigned i = 1; i < LENGTH(codes); i++) {
            run(codes[i], found, operands, *text_string(&result));
            if (memcmp(found, wanted, MAX_SIZE) != 0)
                fail_msg("with --cpu=%s, code %u is wrong for\n%s", cpu, i, text_string(&il));
        }
    }
    for (unsigned i = 0; i < LENGTH(codes); i++)
        phial_code_free(codes[i]);
    text_free(&il);
    text_free(&result);
}

/* Below x86-64-v3 a wide vector is split, which is not this target's work. */
static void check_recipe(phial_context *context, const char *cpu, struct instance in)
{
    unsigned widest = strcmp(cpu, "x86-64-v3") == 0 ? MAX_SIZE : MAX_SIZE / 2;
    for (const char *letter = in.recipe->lanes; (in.letter = *letter); letter++)
        for (in.size = MAX_SIZE / 2; in.size <= widest; in.size *= 2)
            for (in.variant = 0; in.variant < count_variants(&in); in.variant++)
                check(context, cpu, &in);
}

static void every_recipe(void **state)
{
    if (!phial_host_target() || strncmp(phial_host_target(), "amd64", 5) != 0)
        skip();
    phial_context *context = phial_new(NULL);
    for (size_t i = 0; i < LENGTH(recipes); i++) {
        const char *name = recipes[i].names;
        do {
            check_recipe(context, *state, (struct instance){&recipes[i], name, .seed = i});
            name += strcspn(name, " ");
        } while (*name++);
    }
    phial_free(context);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        {"baseline", every_recipe, .initial_state = "baseline"},
        {"x86-64-v2", every_recipe, .initial_state = "x86-64-v2"},
        {"x86-64-v3", every_recipe, .initial_state = "x86-64-v3"},
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
