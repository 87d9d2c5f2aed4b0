#include "il/vectors.h"

#include "il/operand.h"
#include "ir/front/vectors.h"

/* What follows a word. */
enum form {
    FORM_PLAIN,   /* the instruction's operands */
    FORM_LANE,    /* those, and the number of a lane */
    FORM_SHUFFLE, /* two operands, and a number for each lane */
    FORM_LANES,   /* an operand for each lane */
    FORM_NOT,
    FORM_STORE
};

struct vector_word {
    char stem[11];
    uint8_t op, sub;
    uint8_t detail; /* args[2], where the word says it */
    uint8_t form;
};

/* clang-format off */
#define PLAIN(stem, op) {stem, OP_##op, 0, 0, FORM_PLAIN}
#define WITH(stem, op, sub) {stem, OP_##op, sub, 0, FORM_PLAIN}
#define SIGNS(stem, op, sign, detail) \
    {stem, OP_##op, sign, detail, FORM_PLAIN}, {"u" stem, OP_##op, SIGN_UNSIGNED, detail, FORM_PLAIN}
#define REDUCE(stem, op, sign) {"reduce" stem, OP_VREDUCE, sign, OP_##op, FORM_PLAIN}
#define COMPARE(stem, condition) WITH("c" stem, VCMP, COND_##condition)

/* Of two words for one instruction, the first is printed. */
static const struct vector_word words[] = {
    PLAIN("load", LOAD),     {"store", OP_STORE, .form = FORM_STORE},
    PLAIN("copy", COPY),     PLAIN("select", SELECT), PLAIN("vaarg", VAARG),
    PLAIN("add", VADD),      PLAIN("sub", VSUB),       PLAIN("mul", VMUL),
    PLAIN("div", VDIV),      PLAIN("neg", VNEG),       PLAIN("abs", VABS),
    PLAIN("and", VAND),      PLAIN("or", VOR),         PLAIN("xor", VXOR),
    PLAIN("andnot", VANDNOT), PLAIN("blend", VBLEND),  {"not", OP_VXOR, .form = FORM_NOT},
    PLAIN("shl", VSHL),      PLAIN("shr", VSHR),       PLAIN("sar", VSAR),
    PLAIN("popcnt", VPOPCNT), PLAIN("sqrt", VSQRT),
    PLAIN("pmin", VPMIN),    PLAIN("pmax", VPMAX),
    WITH("floor", VROUND, OP_FLOOR), WITH("ceil", VROUND, OP_CEIL),
    WITH("trunc", VROUND, OP_TRUNC), WITH("nearest", VROUND, OP_NEAREST),
    SIGNS("min", VMIN, SIGNED_OR_FLOAT, 0),      SIGNS("max", VMAX, SIGNED_OR_FLOAT, 0),
    SIGNS("addsat", VADDSAT, SIGN_SIGNED, 0),    SIGNS("subsat", VSUBSAT, SIGN_SIGNED, 0),
    SIGNS("absdiff", VABSDIFF, SIGN_SIGNED, 0),  SIGNS("mulh", VMULH, SIGN_SIGNED, 0),
    WITH("uavg", VAVG, SIGN_UNSIGNED),           WITH("mulq15", VMULQ15, SIGN_SIGNED),
    SIGNS("itof", VITOF, SIGN_SIGNED, 0),
    WITH("ftoi", VFTOI, SIGN_SIGNED),            WITH("ftoui", VFTOI, SIGN_UNSIGNED),

    COMPARE("eq", EQ),   COMPARE("ne", NE),   COMPARE("o", ORDERED), COMPARE("uo", UNORDERED),
    COMPARE("slt", SLT), COMPARE("sle", SLE), COMPARE("sgt", SGT),   COMPARE("sge", SGE),
    COMPARE("ult", ULT), COMPARE("ule", ULE), COMPARE("ugt", UGT),   COMPARE("uge", UGE),
    COMPARE("lt", FLT),  COMPARE("le", FLE),  COMPARE("gt", FGT),    COMPARE("ge", FGE),

    SIGNS("widenlow", VWIDEN, SIGNED_OR_FLOAT, 0), SIGNS("widenhigh", VWIDEN, SIGNED_OR_FLOAT, 1),
    SIGNS("mullow", VMULWIDE, SIGN_SIGNED, 0),     SIGNS("mulhigh", VMULWIDE, SIGN_SIGNED, 1),
    SIGNS("addpairs", VADDPAIRS, SIGN_SIGNED, 0),  WITH("dot", VDOT, SIGN_SIGNED),
    PLAIN("narrow", VNARROW),                      SIGNS("narrowsat", VNARROW, SIGN_SIGNED, 0),

    PLAIN("splat", VSPLAT), PLAIN("join", VJOIN), PLAIN("swizzle", VSWIZZLE),
    PLAIN("low", VHALF),    {"high", OP_VHALF, .detail = 1},
    {"extract", OP_VEXTRACT, .form = FORM_LANE}, {"sextract", OP_VEXTRACT, SIGN_SIGNED, 0, FORM_LANE},
    {"insert", OP_VINSERT, .form = FORM_LANE},   {"vector", OP_VINSERT, .form = FORM_LANES},
    {"shuffle", OP_VSHUFFLE, .form = FORM_SHUFFLE},

    REDUCE("add", VADD, 0), REDUCE("and", VAND, 0), REDUCE("or", VOR, 0), REDUCE("xor", VXOR, 0),
    REDUCE("min", VMIN, SIGNED_OR_FLOAT), REDUCE("umin", VMIN, SIGN_UNSIGNED),
    REDUCE("max", VMAX, SIGNED_OR_FLOAT), REDUCE("umax", VMAX, SIGN_UNSIGNED),
    PLAIN("bitmask", VBITMASK), PLAIN("any", VANY), PLAIN("all", VALL),
};
/* clang-format on */

/* Whether the type of its operands follows the stem. */
static bool has_suffix(const struct vector_word *row)
{
    return row->op == OP_STORE || row->op == OP_VCMP ||
           (op_is(row->op, LANES) && leaves_lanes(row->op));
}

/* ---- Types ---------------------------------------------------------------------------------- */

enum type ph_vector_type_named(struct string word)
{
    if (word.length < 2 || word.length > 3 || !is_digit(word.at[1]) || word.at[1] == '0' ||
        !is_digit(word.at[word.length - 1]))
        return TYPE_VOID;
    int lanes = word.length == 2 ? word.at[1] - '0' : 10 * (word.at[1] - '0') + word.at[2] - '0';
    for (unsigned type = 0; type < NUM_TYPES; type++)
        if (is_vector(type) && type_table[type].letter == word.at[0] &&
            type_table[type].lanes == lanes)
            return type;
    return TYPE_VOID;
}

void ph_print_type(struct buffer *out, unsigned type)
{
    put_char(out, type_table[type].letter);
    if (is_vector(type))
        put_unsigned(out, num_lanes(type));
}

/* ---- Parsing -------------------------------------------------------------------------------- */

/* NULL if there is none. `*suffix` is TYPE_VOID if the word has none. With `is_mistaken`, the word
 * has a suffix where the row takes none, or the other way round. */
static const struct vector_word *find_word(struct string word, bool is_mistaken, enum type *suffix)
{
    for (const struct vector_word *row = words; row != words + COUNT_OF(words); row++) {
        if (row->stem[0] != word.at[0])
            continue;
        uint32_t length = (uint32_t)strlen(row->stem);
        if (length > word.length || memcmp(row->stem, word.at, length) != 0)
            continue;
        *suffix = ph_vector_type_named((struct string){word.at + length, word.length - length});
        if (has_suffix(row) != is_mistaken ? *suffix != TYPE_VOID : length == word.length)
            return row;
    }
    return NULL;
}

bool ph_is_vector_word(struct string word)
{
    enum type suffix;
    return find_word(word, false, &suffix);
}

void ph_refuse_word(const struct parser *p, struct string word)
{
    source_place place = place_of(&p->lexer, word.at);
    enum type suffix;
    const struct vector_word *row = find_word(word, true, &suffix);
    if (!row)
        FAIL_AT(&p->lexer, place, "'%.*s' is not an instruction", NAME_ARGS(word));
    if (suffix)
        FAIL_AT(&p->lexer, place, "'%.*s' is not an instruction; write '%s', with no type after it",
                NAME_ARGS(word), row->stem);
    bool is_for_floats = row->op == OP_VCMP && ordering_of(row->sub) == ORDER_FLOAT;
    bool has_scalars = row->op == OP_VCMP || row->op == OP_STORE;
    const char *examples = is_for_floats ? "s or s4" : has_scalars ? "w or w4" : "w4";
    FAIL_AT(&p->lexer, place,
            "'%s' is not an instruction; end it in its operand's type, such as %s", row->stem,
            examples);
}

/* The instruction that a word means, but for its operands. */
static struct inst inst_of_word(const struct parser *p, struct string word,
                                const struct vector_word *row, enum type suffix, enum type type)
{
    struct inst inst = {
        .op = row->op, .type = type, .sub = row->sub, .from = suffix, .args = {0, 0, row->detail}};
    bool is_valid = true;
    if (row->op == OP_STORE)
        inst = (struct inst){.op = OP_STORE, .sub = access_of_type(suffix)};
    else if (row->op == OP_LOAD)
        inst.sub = access_of_type(type);
    else if (op_is(row->op, LANES))
        is_valid = ph_complete_vector(&inst) && (row->op != OP_VSWIZZLE || lane_size(type) == 1);
    if (!is_valid && suffix)
        FAIL_AT(&p->lexer, place_of(&p->lexer, word.at), "'%s' does not apply to a %s", row->stem,
                ph_type_name(suffix));
    ph_check_result(p, word, is_valid ? 1u << inst.type : 0, type);
    return inst;
}

/* Passes the comma before one of a list that has an entry for each lane. */
static const char *next_lane(const struct parser *p, const char *at, enum type type)
{
    at = skip_blanks(at);
    if (char_is(*at, CHAR_LINE_END))
        FAIL_AT(&p->lexer, place_of(&p->lexer, at), "a %s has %u lanes, but fewer are given",
                ph_type_name(type), num_lanes(type));
    return expect(p, at, ',');
}

static const char *end_lanes(const struct parser *p, const char *at, enum type type)
{
    at = skip_blanks(at);
    if (*at == ',')
        FAIL_AT(&p->lexer, place_of(&p->lexer, at), "a %s has %u lanes, but more are given",
                ph_type_name(type), num_lanes(type));
    return at;
}

static const char *parse_lanes(struct parser *p, const char *at, struct inst *inst,
                               source_place place)
{
    ref lanes[MAX_LANES];
    for (uint32_t i = 0; i < num_lanes(inst->type); i++) {
        at = i ? next_lane(p, at, inst->type) : at;
        lanes[i] = parse_operand(p, &at, lane_type(inst->type));
    }
    *inst = ph_prepare_lanes(&p->body, inst->type, lanes, place);
    return end_lanes(p, at, inst->type);
}

static const char *parse_shuffled(struct parser *p, const char *at, struct inst *inst,
                                  source_place place)
{
    uint8_t lanes[MAX_LANES];
    for (uint32_t i = 0, count = num_lanes(inst->type), lane; i < count; i++) {
        at = ph_parse_count(p, next_lane(p, at, inst->type), "a lane", 2 * count - 1, &lane);
        lanes[i] = (uint8_t)lane;
    }
    *inst = ph_prepare_shuffle(&p->body, inst->type, inst->args[0], inst->args[1], lanes, place);
    return end_lanes(p, at, inst->type);
}

static const char *parse_operands(struct parser *p, const char *at, struct inst *inst,
                                  uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        at = i ? expect(p, at, ',') : at;
        inst->args[i] = parse_operand(p, &at, ph_operand_type(p->body.at.f, inst, i));
    }
    return at;
}

const char *ph_parse_vector_line(struct parser *p, const char *at, struct line line)
{
    struct string word = ph_word_at(&p->lexer, at);
    enum type suffix = TYPE_VOID;
    const struct vector_word *row = find_word(word, false, &suffix);
    struct inst inst = inst_of_word(p, word, row, suffix, line.type);
    at = end_of(word);
    switch (row->form) {
    case FORM_STORE:
        inst.args[1] = parse_operand(p, &at, suffix);
        at = parse_operands(p, expect(p, at, ','), &inst, 1);
        ph_add_vector(&p->body, inst, line.place);
        return at;
    case FORM_LANES:
        at = parse_lanes(p, at, &inst, line.place);
        break;
    case FORM_SHUFFLE:
        at = parse_shuffled(p, parse_operands(p, at, &inst, 2), &inst, line.place);
        break;
    case FORM_NOT:
        at = parse_operands(p, at, &inst, 1);
        inst = ph_prepare_not(&p->body, inst.type, inst.args[0], line.place);
        break;
    default:
        at = parse_operands(p, at, &inst, count_operands(&inst));
    }
    if (row->form == FORM_LANE)
        at = ph_parse_count(p, expect(p, at, ','), "a lane", num_lanes(subject_type(&inst)) - 1,
                            &inst.args[2]);
    p->body.at.f->has_vectors = true;
    fill_inst(assign_variable(&p->body, line.result, inst.op, inst.type, line.place), &inst);
    return at;
}

/* ---- Printing ------------------------------------------------------------------------------- */

void ph_print_vector_mnemonic(struct buffer *out, const struct inst *inst)
{
    const struct vector_word *found = NULL;
    bool has_detail = count_operands(inst) < 3 && inst->op != OP_VEXTRACT &&
                      inst->op != OP_VINSERT && inst->op != OP_VFTOI;
    /* A pass may leave a sign where it means nothing, or use a condition that has no word. */
    bool is_negated = inst->op == OP_VCMP && ordering_of(inst->sub) == ORDER_FLOAT &&
                      is_negative_condition(inst->sub) && inst->sub != COND_UNORDERED;
    for (const struct vector_word *row = words; row != words + COUNT_OF(words); row++) {
        if (row->op != inst->op || (has_detail && row->detail != inst->args[2]))
            continue;
        struct inst meant = *inst;
        meant.sub = row->sub;
        found = found ? found : row;
        if (ph_complete_vector(&meant) &&
            meant.sub == (is_negated ? negate_condition(inst->sub) : inst->sub)) {
            found = row;
            break;
        }
    }
    put_text(out, is_negated ? "not " : "");
    put_text(out, found ? found->stem : ph_ops[inst->op].text);
    if (found && has_suffix(found))
        ph_print_type(out, inst->from);
}

bool ph_print_shuffled_lanes(struct buffer *out, const struct func *f, const struct inst *shuffle)
{
    struct vector_bytes picks;
    unsigned size = lane_size(shuffle->type);
    if (!ph_vector_constant(f, shuffle->args[2], &picks))
        return false;
    for (unsigned i = 0; i < type_size(shuffle->type); i++)
        if (picks.at[i] != picks.at[i - i % size] / size * size + i % size)
            return false;
    for (unsigned i = 0; i < type_size(shuffle->type); i += size)
        ph_put_format(out, ", %u", picks.at[i] / size);
    return true;
}

bool ph_is_part_of_shuffle(const struct func *f, ref r)
{
    /* At most three joins make it, and the last of them reads any others. */
    ref last = r;
    for (unsigned i = 0; i < 3 && inst_at(f, last)->op == OP_VJOIN; i++) {
        const struct inst *join = inst_at(f, last), *next = inst_at(f, join->next);
        if (next->op == OP_VSHUFFLE && next->args[2] == last)
            return r == last || r == join->args[0] || r == join->args[1];
        last = join->next;
    }
    return false;
}
