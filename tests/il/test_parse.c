/* What valid IL means. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include <cmocka.h>

#include "il/mnemonics.h"
#include "il/parsed.h"
#include "ir/dbgloc.h"

static struct parsed *accepted(const char *text)
{
    struct parsed *p = parse_il(text);
    if (p->error)
        fail_msg("%s", p->error);
    return p;
}

static const char *last_function(struct parsed *p)
{
    return print_func(p, p->funcs[p->module.definitions.count - 1]);
}

static void assert_prints(const char *text, const char *expected)
{
    struct parsed *p = accepted(text);
    assert_string_equal(last_function(p), expected);
    free_parsed(p);
}

static void assert_holds(const char *text, const char *part)
{
    struct parsed *p = accepted(text);
    const char *printed = last_function(p);
    if (!strstr(printed, part))
        fail_msg("no '%s' in\n%s", part, printed);
    free_parsed(p);
}

static void assert_name(struct string name, const char *expected)
{
    assert_int_equal(name.length, strlen(expected));
    assert_memory_equal(name.at, expected, name.length);
}

static void a_function_is_read_as_ssa(void **state)
{
    (void)state;
    assert_prints("export function w $sum(l %p, w %n) {\n"
                  "@start\n"
                  "@loop\n"
                  "\t%i =w phi @loop %next, @start 0\n"
                  "\t%x =w loadw %p\n"
                  "\tstoreb %x, %p\n"
                  "\tblit %p, $to, 3\n"
                  "\t%next =w add %i, %x\n"
                  "\tjnz %next, @loop, @end\n"
                  "@dead\n"
                  "\tcall $never()\n"
                  "@end\n"
                  "\tret %i\n"
                  "}\n",
                  "export function w $sum(l %p0, w %p1) {\n"
                  "@b0 # start\n"
                  "\t%.1 =l copy %p0\n"
                  "\t%.2 =w copy %p1\n"
                  "\tjmp @b1\n"
                  "@b1 # loop\n"
                  "\t%.4 =w phi @b0 0, @b1 %.8\n"
                  "\t%.5 =w loadw %.1\n"
                  "\tstoreb %.5, %.1\n"
                  "\tblit %.1, $to, 3\n"
                  "\t%.8 =w add %.4, %.5\n"
                  "\tjnz %.8, @b1, @b2\n"
                  "@b2 # end\n"
                  "\tret %.4\n"
                  "}\n");
}

static void stores_and_blits_have_their_destination_first(void **state)
{
    (void)state;
    struct parsed *p =
        accepted("function $f(l %a, l %b) {\n@s\nstorel %a, %b\nblit %a, %b, 9\nret\n}");
    const struct func *f = p->funcs[0];
    for (ref r = 3; r <= 4; r++) {
        assert_int_equal(inst_at(f, r)->args[0], 2);
        assert_int_equal(inst_at(f, r)->args[1], 1);
    }
    assert_int_equal(inst_at(f, 4)->args[2], 9);
    free_parsed(p);
}

static void a_reassigned_temporary_gets_a_slot(void **state)
{
    (void)state;
    assert_prints("function w $f(w %n) {\n@s\n%m =w add %n, 1\n@l\n%n =w sub %n, 1\n"
                  "jnz %n, @l, @e\n@e\nret %n\n}",
                  "function w $f(w %p0) {\n"
                  "@b0 # s\n"
                  "\t%.1 =w copy %p0\n"
                  "\t%.2 =l alloc4 4\n"
                  "\tstorew %.1, %.2\n"
                  "\t%.4 =w add %.1, 1\n"
                  "\tjmp @b1\n"
                  "@b1 # l\n"
                  "\t%.6 =w loadw %.2\n"
                  "\t%.7 =w sub %.6, 1\n"
                  "\tstorew %.7, %.2\n"
                  "\tjnz %.7, @b1, @b2\n"
                  "@b2 # e\n"
                  "\t%.10 =w loadw %.2\n"
                  "\tret %.10\n"
                  "}\n");
}

static void one_whose_reads_each_see_one_assignment_needs_none(void **state)
{
    static const struct {
        const char *blocks;
        bool has_slot;
    } cases[] = {
        {"@a\n%t =w copy %n\n%t =w add %t, 1\nret %t", false},
        {"%t =w copy %n\n%t =w add %t, 1\n@a\nret %t", false},
        {"@a\n%t =w copy %n\n%t =w add %t, 1\n@b\n%p =w phi @a %t\nret %p", false},
        {"@a\n%t =w copy %n\njnz %t, @a, @b\n@b\n%t =w neg %n\nret %t", false},
        /* Each of these reads may see an assignment other than the one before it in the text. */
        {"%t =w copy 1\n@a\njnz %t, @b, @c\n@b\n%t =w copy 0\njmp @a\n@c\nret %n", true},
        {"@a\n%t =w copy 1\njnz %n, @b, @c\n@b\n%t =w copy 2\n@c\nret %t", true},
        {"jmp @b\n@a\nret %t\n@b\n%t =w copy 1\n%t =w add %t, %n\njmp @a", true},
        {"@a\n%p =w phi @s 0, @a %t\n%t =w copy %p\n%t =w add %t, 1\njmp @a", true},
        /* The last assignment does not dominate its read. */
        {"jnz %n, @a, @b\n@a\n%t =w copy 1\n%t =w add %t, 1\n@b\nret %t", true},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[256];
        snprintf(text, sizeof text, "function w $f(w %%n) {\n@s\n%s\n}", cases[i].blocks);
        struct parsed *p = accepted(text);
        assert_int_equal(strstr(last_function(p), "alloc") != NULL, cases[i].has_slot);
        free_parsed(p);
    }
}

static void one_that_does_not_dominate_a_read_gets_a_slot(void **state)
{
    (void)state;
    assert_holds("function d $f(w %c) {\n@s\njnz %c, @a, @b\n@a\n%x =d copy d_1\n@b\nret %x\n}",
                 "loadd");
    /* The way round the assignment comes from a later block. */
    assert_holds("function d $f(w %c) {\n@s\njnz %c, @a, @side\n@a\n%x =d copy d_1\n@b\n@c\n"
                 "ret %x\n@side\njmp @b\n}",
                 "loadd");
    assert_holds("function l $f() {\n@s\n@l\n%y =l copy %x\n%x =l add %y, 1\njmp @l\n}", "loadl");
    assert_holds("function l $f() {\n@s\n%x =l add %x, 1\nret %x\n}", "loadl");
    assert_holds("function w $f() {\n@s\njmp @e\n@dead\n%x =w copy 1\n@e\nret %x\n}", "loadw");
    assert_holds("function w $f() {\n@s\n@l\n%i =w phi @s 0, @l %j\n%i =w add %i, 1\n"
                 "%j =w copy %i\njnz %j, @l, @e\n@e\nret %i\n}",
                 "loadw");
    assert_holds("function w $f() {\n@s\n%x =l copy 1\n%x =w copy 2\n@e\nret %x\n}", "alloc4 4");
}

static void a_later_block_may_dominate_an_earlier_one(void **state)
{
    (void)state;
    assert_holds("function w $f() {\n@s\njmp @b\n@a\nret %x\n@b\n%x =w copy 7\njmp @a\n}",
                 "@b1 # a\n\tret %.3\n");
}

static void equal_targets_are_one_predecessor(void **state)
{
    (void)state;
    assert_holds("function w $f(w %c) {\n@s\njnz %c, @a, @a\n@a\n%x =w phi @s 4\nret %x\n}",
                 "jmp @b1");
}

static void constants_are_raw_bits(void **state)
{
    static const char *const cases[][2] = {
        {"w copy 4294967295", "copy -1\n"},
        {"l copy 18446744073709551617", "copy 1\n"},
        {"l copy 010", "copy 10\n"},
        {"l copy s_1", "copy 1065353216\n"},
        {"s copy 1065353216", "copy s_1\n"},
        {"d copy d_0x1p-1", "copy d_0.5\n"},
        {"d copy d_+.5e1", "copy d_5\n"},
        {"d copy d_-0", "copy d_-0\n"},
        {"s copy s_1e999", "copy s_inf\n"},
        {"w copy s_nan", "copy 2143289344\n"},
        {"w copy s_-nan", "copy -4194304\n"},
        {"l copy thread extern $g", "copy extern thread $g\n"},
        {"w loadl 0", "=w loadw 0\n"},
        {"l loadw 0", "=l loadsw 0\n"},
        {"l alloc1 0", "alloc4 0\n"},
        {"l copy $\"a \\\"}#\"", "copy $\"a \\\"}#\"\n"},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[128];
        snprintf(text, sizeof text, "function $f() {\n@s\n%%x =%s\nret\n}", cases[i][0]);
        assert_holds(text, cases[i][1]);
    }
}

/* Each row has a slot of its own in the index. It is parsed at each type that it allows, verified,
 * printed and parsed again. */
static void every_instruction_survives_printing(void **state)
{
    (void)state;
    struct mnemonic_index index;
    ph_index_mnemonics(&index);
    unsigned tried = 0;
    for (const struct mnemonic *row = &ph_mnemonics[1]; row->text[0]; row++) {
        assert_ptr_equal(&ph_mnemonics[index.rows[mnemonic_slot(load_word(row->text))]], row);
        bool plain = row->syntax <= SYNTAX_ALLOC || row->syntax == SYNTAX_STORE;
        for (unsigned type = TYPE_VOID; plain && type <= TYPE_D; type++) {
            if (!(row->results >> type & 1))
                continue;
            char text[128], result[] = {'%', 'x', '=', " wlsd"[type], '\0'};
            snprintf(text, sizeof text, "function $f() {\n@b0\n%s %s 8%s\nret\n}",
                     type ? result : "", row->text,
                     row->syntax == SYNTAX_BINARY || !type ? ", 16" : "");
            struct parsed *first = accepted(text), *second = accepted(last_function(first));
            assert_memory_equal(inst_at(first->funcs[0], 1), inst_at(second->funcs[0], 1),
                                offsetof(struct inst, place));
            free_parsed(first);
            free_parsed(second);
            tried++;
        }
    }
    assert_true(tried > 150);
}

static void calls_keep_their_signatures(void **state)
{
    (void)state;
    assert_holds("type :t = {w}\nfunction :t $f(env %e, sb %b, :t %t, ...,) {\n@s\n"
                 "%r =:t call %e(uh 1, env 2, ..., :t %t, d 0,)\n%u =ub call $g(...)\nret %r\n}",
                 "(env %p0, sb %p1, :t %p2, ...) {\n");
    assert_holds(
        "type :t = {w}\nfunction $f() {\n@s\n%r =:t call 0(uh 1, env 2, ..., d 0,)\nret\n}",
        "%.2 =:t call 0(uh 1, env 2, ..., d d_0)\n");
}

static void routines_that_return_twice_are_known(void **state)
{
    static const char *const names[] = {"setjmp",  "_setjmp",    "sigsetjmp", "__sigsetjmp",
                                        "vfork",   "getcontext", "rt.setjmp", "setjm",
                                        "setjmp2", "longjmp",    "_"};
    (void)state;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char text[128];
        snprintf(text, sizeof text, "function $f() {\n@s\ncall $%s()\nret\n}", names[i]);
        struct parsed *p = accepted(text);
        assert_int_equal(p->funcs[0]->returns_twice, i < 7);
        free_parsed(p);
    }
}

static void spacing_and_line_ends_do_not_matter(void **state)
{
    static const char *const variants[] = {
        "function w $f(w %a$b) {\n@s\n\t%x =w add %a$b, 1\n\tret %x\n}\n",
        "\xef\xbb\xbf"
        "function w $f(w %a$b) {\r\n@s\r\n\t%x =w add %a$b, 1\r\n\tret %x\r\n}",
        "data $d = { w 1 }\n\xef\xbb\xbf# joined on\n"
        "function w $f(w %a$b) {\n@s\n\t%x =w add %a$b, 1\n\tret %x\n}\n",
        "function w $f(w %a$b) {\r@s\r\t%x =w add %a$b, 1\r\tret %x\r}\r",
        "function w $f(w%a$b){@s\n%x=w add%a$b,1\nret%x\n}",
        "# caf\xc3\xa9 } $x\nfunction  w  $f ( w  %a$b )\n\n{ # :t \"\n@s #}\n\n"
        "  %x  =  w\tadd  %a$b , 1 # \xff\n ret %x \n\n } # end",
    };
    (void)state;
    struct parsed *clean = accepted(variants[0]);
    for (size_t i = 1; i < COUNT_OF(variants); i++)
        assert_prints(variants[i], last_function(clean));
    free_parsed(clean);
}

/* Names of every length, which differ only in their last byte or only in their length. */
static void similar_names_stay_apart(void **state)
{
    static char text[16384];
    (void)state;
    const char *stem = "nnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnn";
    char *at = text + sprintf(text, "function $f() {\n@s\n");
    for (int i = 0; i < 120; i++)
        at += sprintf(at, "%%%.*s%c =l copy %d\n", i / 3 + 1, stem, "nm$"[i % 3], i);
    for (int i = 0; i < 120; i++)
        at += sprintf(at, "storel 0, %%%.*s%c\n", i / 3 + 1, stem, "nm$"[i % 3]);
    sprintf(at, "ret\n}");
    struct parsed *p = accepted(text);
    for (ref r = 1; r <= 120; r++)
        assert_int_equal(inst_at(p->funcs[0], 120 + r)->args[0], r);
    free_parsed(p);
}

static void types_are_laid_out(void **state)
{
    static const struct {
        uint64_t size;
        uint32_t align, words, doubles;
    } expected[] = {{24, 8, 0x10, 0x10100}, {8, 8, 0x11, 1},
                    {32, 32, 0, 0},         {5, 4, 0, 0},
                    {0, 1, 0, 0},           {8, 8, 0, 0},
                    {20, 4, 0x11110, 0},    {4000000000, 4, 0x11111111, 0}};
    (void)state;
    struct parsed *p = accepted("type :a = { b, w, d 2, }\n"
                                "type :u = align 2 { { w 2 } { d } }\n"
                                "type :b = align 32 { h }\n"
                                "type :o = align 4 { 5 }\n"
                                "type :e = {}\n"
                                "type :z = { b, l 0, :e 1000000000000 }\n"
                                "type :z = { b,\n w 4 }\n"
                                "type :h = { w 1000000000 }");
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        const struct aggregate *type = &p->module.aggregates.at[i];
        assert_int_equal(type->size, expected[i].size);
        assert_int_equal(type->align, expected[i].align);
        assert_int_equal(type->starts[SCALAR_W], expected[i].words);
        assert_int_equal(type->starts[SCALAR_D], expected[i].doubles);
        assert_int_equal(type->has_union, i == 1);
        assert_int_equal(type->opaque, i == 3);
    }
    free_parsed(p);
}

static void a_function_sees_the_types_before_it(void **state)
{
    (void)state;
    struct parsed *p = accepted("type :t = {b}\nfunction $f(:t %a) {\n@s\nret\n}\n"
                                "type :t = {l}\nfunction $g(:t %a) {\n@s\nret\n}\n");
    for (uint32_t i = 0; i < 2; i++)
        assert_int_equal(p->funcs[i]->passings.at[0].aggregate, i);
    free_parsed(p);
}

static void data_is_decoded(void **state)
{
    (void)state;
    struct parsed *p =
        accepted("export thread section \".a\\142\" \"aw\"\ndata $d = align 128 {\n"
                 "b \"\\b\\f\\n\\r\\t\\v\\\"\\\\\\a\\e\\0\\1011\\x141g\\8\r\n\" -60,\n"
                 "l $d + -8 $d -8, s s_1, z 1 2, z 1000000000000, }");
    const struct definition *d = &p->module.definitions.at[0];
    assert_true(d->exported && d->thread && !d->is_function);
    assert_name(d->section, ".ab");
    assert_name(d->section_flags, "aw");
    assert_int_equal(d->align, 128);
    assert_int_equal(d->num_items, 7);
    static const char bytes[] = "\b\f\n\r\t\v\"\\ae\0A1Ag\b\n";
    assert_int_equal(d->items[0].length, sizeof bytes - 1);
    assert_memory_equal(d->items[0].bytes, bytes, sizeof bytes - 1);
    static const uint64_t values[] = {196,          (uint64_t)-8, 0,
                                      (uint64_t)-8, 0x3f800000,   1000000000003};
    static const uint8_t kinds[] = {ITEM_NUMBER, ITEM_ADDRESS, ITEM_ADDRESS,
                                    ITEM_NUMBER, ITEM_NUMBER,  ITEM_ZEROS};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        assert_int_equal(d->items[i + 1].kind, kinds[i]);
        assert_int_equal(d->items[i + 1].value, values[i]);
    }
    free_parsed(p);
}

static void files_share_names_that_do_not_clash(void **state)
{
    (void)state;
    struct parsed *p = parse_files((const char *[]){
        "data $s = {l $s $only $\"e\"}\ncommon data $c = {z 4}\ndata $s.1 = {}",
        "data $s = {l $s}\ndata $only = {}\nexport data $e = {}\ncommon data $c = align 16 {z 9}",
        NULL});
    assert_null(p->error);
    const struct definition *d = p->module.definitions.at;
    const struct symbol *symbols = p->module.symbols.at;
    assert_int_equal(p->module.definitions.count, 6);
    assert_int_equal(symbols[d[0].items[0].symbol].definition, 0);
    assert_int_equal(symbols[d[0].items[1].symbol].definition, 4);
    assert_int_equal(symbols[d[0].items[2].symbol].definition, 5);
    assert_int_equal(symbols[d[3].items[0].symbol].definition, 3);
    assert_name(symbols[d[0].symbol].name, "s.2");
    assert_name(symbols[d[3].symbol].name, "s.3");
    assert_int_equal(d[1].items[0].value, 9);
    assert_int_equal(d[1].align, 16);
    free_parsed(p);
}

static void debug_files_are_numbered_once(void **state)
{
    (void)state;
    struct parsed *p = accepted("dbgfile \"a.c\"\ndbgfile \"b.c\"\ndbgfile \"\\141.c\"\n"
                                "function $f() {\n@s\ndbgloc 7, 3\ncall $g()\ndbgloc 8\nret\n}");
    assert_int_equal(p->module.debug_files.count, 2);
    const struct func *f = p->funcs[0];
    const struct block *block = block_at(f, 0);
    assert_int_equal(inst_at(f, block->first)->next, block->last);
    struct dbgloc call = {.line = 7, .column = 3, .callee = NONE};
    struct dbgloc ret = {.line = 8, .callee = NONE};
    assert_memory_equal(&f->dbglocs.at[dbgloc_of(f, block->first)], &call, sizeof call);
    assert_memory_equal(&f->dbglocs.at[dbgloc_of(f, block->last)], &ret, sizeof ret);
    free_parsed(p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_function_is_read_as_ssa),
        cmocka_unit_test(stores_and_blits_have_their_destination_first),
        cmocka_unit_test(a_reassigned_temporary_gets_a_slot),
        cmocka_unit_test(one_whose_reads_each_see_one_assignment_needs_none),
        cmocka_unit_test(one_that_does_not_dominate_a_read_gets_a_slot),
        cmocka_unit_test(a_later_block_may_dominate_an_earlier_one),
        cmocka_unit_test(equal_targets_are_one_predecessor),
        cmocka_unit_test(constants_are_raw_bits),
        cmocka_unit_test(every_instruction_survives_printing),
        cmocka_unit_test(calls_keep_their_signatures),
        cmocka_unit_test(routines_that_return_twice_are_known),
        cmocka_unit_test(spacing_and_line_ends_do_not_matter),
        cmocka_unit_test(similar_names_stay_apart),
        cmocka_unit_test(types_are_laid_out),
        cmocka_unit_test(a_function_sees_the_types_before_it),
        cmocka_unit_test(data_is_decoded),
        cmocka_unit_test(files_share_names_that_do_not_clash),
        cmocka_unit_test(debug_files_are_numbered_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
