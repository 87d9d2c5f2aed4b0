/* Profiles, through the public interface. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include <cmocka.h>

#include "driver/forge.h"
#include "oracle/oracle.h"
#include "regalloc/harness.h"

static const char program[] = "function w $twice(w %x) {\n@s\n %y =w add %x, %x\n ret %y\n}\n"
                              "export function w $sum(w %n) {\n"
                              "@s\n %t =w copy 0\n"
                              "@l\n %q =w call $twice(w %n)\n %t =w add %t, %q\n"
                              " %n =w sub %n, 1\n jnz %n, @l, @e\n"
                              "@e\n ret %t\n}\n"
                              "export function $idle() {\n@s\n ret\n}\n";

static phial_status load(phial_context *context, const char *text, phial_options options,
                         phial_code **code)
{
    phial_source source = {"test.ssa", text, strlen(text)};
    options.check = options.stats = true;
    return phial_load(context, &source, 1, &options, &(phial_resolver){oracle_resolve, NULL}, code);
}

static void add_profile(phial_context *context, const phial_code *code, struct record *record)
{
    phial_writer writer = {add_to_record, record};
    assert_int_equal(phial_write_profile(context, code, &writer), PHIAL_OK);
}

/* Adds a run of $sum(n) to `record`. */
static void train(phial_context *context, int n, struct record *record)
{
    phial_code *code;
    assert_int_equal(load(context, program, (phial_options){.profile_generate = true}, &code),
                     PHIAL_OK);
    assert_int_equal(((int (*)(int))phial_code_function(code, "sum"))(n), n * (n + 1));
    add_profile(context, code, record);
    phial_code_free(code);
}

static phial_status use(phial_context *context, const char *text, struct record record,
                        bool unoptimised)
{
    phial_source profile = as_profile(record);
    phial_code *code;
    phial_status status = load(
        context, text, (phial_options){.profile = &profile, .unoptimised = unoptimised}, &code);
    phial_code_free(code);
    return status;
}

static void runs_add_up(void **state)
{
    struct record record = {0};
    train(*state, 1000, &record);
    train(*state, 234, &record);
    assert_int_equal(use(*state, program, record, true), PHIAL_OK);
    assert_string_equal(phial_warnings(*state), "");
    const phial_function_stats *functions = phial_last_stats(*state)->functions;
    assert_int_equal(functions[0].executed->calls, 1234);
    assert_int_equal(functions[1].executed->calls, 2);
    assert_int_equal(functions[2].executed->calls, 0);
    free(record.bytes);
}

static void loads_give_their_counts_with_no_writer(void **state)
{
    phial_code *codes[2];
    for (int i = 0; i < 2; i++) {
        assert_int_equal(
            load(*state, program, (phial_options){.profile_generate = true}, &codes[i]), PHIAL_OK);
        ((int (*)(int))phial_code_function(codes[i], "sum"))(i ? 1000 : 234);
    }
    phial_source profile;
    assert_int_equal(phial_get_profile(*state, codes, 2, &profile), PHIAL_OK);
    struct record written = {0};
    for (int i = 0; i < 2; i++) {
        add_profile(*state, codes[i], &written);
        phial_code_free(codes[i]);
    }
    for (int i = 0; i < 2; i++) { /* it outlasts the code, and compilations */
        phial_code *code;
        phial_options options = {.profile = &profile, .unoptimised = true};
        assert_int_equal(load(*state, program, options, &code), PHIAL_OK);
        assert_int_equal(phial_last_stats(*state)->functions[0].executed->calls, 1234);
        phial_code_free(code);
    }
    assert_int_equal(profile.size, written.size);
    assert_memory_equal(profile.text, written.bytes, written.size);
    free(written.bytes);
}

static void only_the_function_that_changed_is_stale(void **state)
{
    struct record record = {0};
    train(*state, 10, &record);
    char edited[sizeof program];
    memcpy(edited, program, sizeof program);
    memcpy(strstr(edited, "add"), (char[]){'m', 'u', 'l'}, 3);
    assert_int_equal(use(*state, edited, record, true), PHIAL_OK);
    assert_string_equal(
        phial_warnings(*state),
        "test.ssa:1:12: warning: the profile 'counts' is stale: $twice has changed, "
        "so its counts are ignored\nfunction w $twice(w %x) {\n           ^\n");
    assert_null(phial_last_stats(*state)->functions[0].executed);
    assert_non_null(phial_last_stats(*state)->functions[1].executed);
    free(record.bytes);
}

static void all_damage_is_noticed(void **state)
{
    struct record record = {0};
    train(*state, 300, &record);
    for (size_t i = 0; i < record.size; i++) {
        assert_int_equal(use(*state, program, (struct record){record.bytes, i}, false),
                         PHIAL_ERR_INPUT);
        assert_non_null(strstr(phial_error(*state), i ? "is cut short" : "is empty"));
        record.bytes[i] ^= 1 << i % 8;
        assert_int_equal(use(*state, program, record, false), PHIAL_ERR_INPUT);
        const char *cause = i < 8 ? "not a profile" : i < 12 ? "version" : "is damaged";
        assert_non_null(strstr(phial_error(*state), cause));
        assert_memory_equal(phial_error(*state), "counts: error: ", 15);
        record.bytes[i] ^= 1 << i % 8;
    }
    record.bytes[RECORD_HEADER + 19] = 0x7f; /* two billion counters, under a good checksum */
    seal_record(record);
    assert_int_equal(use(*state, program, record, false), PHIAL_ERR_INPUT);
    assert_non_null(strstr(phial_error(*state), "holds less than it lists"));
    free(record.bytes);
}

static void code_that_does_not_count_has_no_profile(void **state)
{
    phial_code *code;
    struct record record = {0};
    assert_int_equal(load(*state, program, (phial_options){0}, &code), PHIAL_OK);
    assert_int_equal(phial_write_profile(*state, code, &(phial_writer){add_to_record, &record}),
                     PHIAL_ERR_INPUT);
    assert_non_null(strstr(phial_error(*state), "not compiled to generate a profile"));
    phial_source profile;
    for (size_t count = 0; count <= 2; count++) {
        phial_code *codes[] = {count == 1 ? code : NULL, code};
        assert_int_equal(phial_get_profile(*state, codes, count, &profile), PHIAL_ERR_INPUT);
        assert_non_null(strstr(phial_error(*state), count ? "not compiled to" : "no code"));
        assert_int_equal(profile.size, 0);
    }
    phial_code_free(code);
}

static void the_name_of_the_counters_is_taken(void **state)
{
    phial_code *code;
    assert_int_equal(load(*state, "weak function $phial.profile() {\n@s\n ret\n}\n",
                          (phial_options){.profile_generate = true}, &code),
                     PHIAL_ERR_INPUT);
    assert_non_null(strstr(phial_error(*state), "cannot export $phial.profile"));
}

static uint64_t draw_count(void *user)
{
    uint64_t *state = user;
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    unsigned kind = *state >> 61, shift = *state >> 52 & 63;
    return kind == 0 ? 0 : kind == 1 ? *state >> shift : *state >> 40 & 0xfff;
}

static void check_program(phial_context *context, uint64_t seed)
{
    Text il = {0};
    char entry[32];
    Outcome expected;
    oracle_generate(&il, seed);
    snprintf(entry, sizeof entry, "$p%llu", (unsigned long long)seed);
    assert_true(oracle_interpret(text_string(&il), entry, ORACLE_ARGUMENT, &expected));

    struct record records[2] = {0};
    for (int round = 0; round < 3; round++) {
        phial_source profile = as_profile(records[round == 2]);
        phial_options options = {.profile_generate = round == 0,
                                 .profile = round ? &profile : NULL};
        phial_code *code;
        if (load(context, text_string(&il), options, &code) != PHIAL_OK)
            fail_msg("%s, round %d: %s", entry, round, phial_error(context));
        assert_null(strstr(phial_warnings(context), "profile"));
        if (((uint64_t(*)(uint64_t))phial_code_function(code, entry + 1))(ORACLE_ARGUMENT) !=
            expected.result)
            fail_msg("%s, round %d: the result is wrong", entry, round);
        if (round == 0) {
            add_profile(context, code, &records[0]);
            records[1] = forge_record(records[0], draw_count, &(uint64_t){seed});
        }
        phial_code_free(code);
    }
    free(records[0].bytes);
    free(records[1].bytes);
    text_free(&expected.output);
    text_free(&il);
}

/* With counters, with the true counts, and with counts that no run could give. */
static void no_profile_changes_a_result(void **state)
{
    struct seeds seeds = test_seeds(100);
    for (uint64_t seed = seeds.first; seed < seeds.end; seed++)
        check_program(*state, seed);
}

static int set_up(void **state)
{
    *state = phial_new(NULL);
    return *state == NULL;
}

static int tear_down(void **state)
{
    phial_free(*state);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_add_up),
        cmocka_unit_test(loads_give_their_counts_with_no_writer),
        cmocka_unit_test(only_the_function_that_changed_is_stale),
        cmocka_unit_test(all_damage_is_noticed),
        cmocka_unit_test(code_that_does_not_count_has_no_profile),
        cmocka_unit_test(the_name_of_the_counters_is_taken),
        cmocka_unit_test(no_profile_changes_a_result),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
