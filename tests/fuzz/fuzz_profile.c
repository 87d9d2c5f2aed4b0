/* A libFuzzer target: the profile reader, and the passes that go by what it has read.
 *
 * The input is tried as a profile, then with its size and checksum put right, and then as the
 * counts in a sound one. It may be refused. If not, the program must compute what
 * it always does. */
#include <stdio.h>

#include "../driver/forge.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char program[] =
    "function w $step(w %op, w %x) {\n"
    "@start\n %c =w ceqw %op, 0\n jnz %c, @add, @t1\n"
    "@t1\n %c =w ceqw %op, 1\n jnz %c, @mul, @t2\n"
    "@t2\n %c =w ceqw %op, 2\n jnz %c, @xor, @t3\n"
    "@t3\n %c =w ceqw %op, 4\n jnz %c, @shift, @t4\n"
    "@t4\n %c =w ceqw %op, 5\n jnz %c, @add, @t5\n"
    "@t5\n %c =w ceqw %op, 90\n jnz %c, @mul, @done\n"
    "@add\n %x =w add %x, 7\n jmp @done\n"
    "@mul\n %x =w mul %x, 31\n"
    "@xor\n %x =w xor %x, 1234\n jmp @done\n"
    "@shift\n %k =w copy 3\n"
    "@again\n %y =w shr %x, %k\n %x =w add %x, %y\n %k =w sub %k, 1\n jnz %k, @again, @done\n"
    "@done\n ret %x\n}\n"
    "export function w $run(w %n) {\n"
    "@start\n %x =w copy 1\n"
    "@loop\n jnz %n, @body, @end\n"
    "@body\n %op =w urem %n, 7\n %x =w call $step(w %op, w %x)\n"
    " %odd =w and %x, 1\n jnz %odd, @both, @join\n"
    "@both\n %big =w cugtw %x, 1000\n"
    "@join\n %c =w phi @body 0, @both %big\n jnz %c, @halve, @next\n"
    "@halve\n %x =w shr %x, 1\n"
    "@next\n %n =w sub %n, 1\n jmp @loop\n"
    "@end\n ret %x\n}\n";

/* Returns false if the profile is refused. `counts` may be NULL. */
static bool run(phial_context *context, phial_options options, int *result, struct record *counts)
{
    phial_source source = {"program", program, sizeof program - 1};
    phial_code *code;
    options.check = options.stats = true;
    phial_status status = phial_load(context, &source, 1, &options, NULL, &code);
    if (status == PHIAL_ERR_INPUT && options.profile)
        return false;
    if (status != PHIAL_OK) {
        fputs(phial_error(context), stderr);
        abort();
    }
    *result = ((int (*)(int))phial_code_function(code, "run"))(100);
    if (counts && phial_write_profile(context, code, &(phial_writer){add_to_record, counts}))
        abort();
    phial_code_free(code);
    return true;
}

static bool try_profile(phial_context *context, struct record record, int expected)
{
    phial_source profile = as_profile(record);
    int result;
    bool accepted = run(context, (phial_options){.profile = &profile}, &result, NULL);
    if (accepted && result != expected)
        abort();
    free(record.bytes);
    return accepted;
}

struct input {
    const uint8_t *data;
    size_t size;
};

static uint64_t draw_count(void *user)
{
    struct input *input = user;
    if (input->size < 2)
        return 0;
    input->data += 2;
    input->size -= 2;
    return (uint64_t)input->data[-2] << input->data[-1] % 64;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static phial_context *context;
    static struct record real;
    static int expected;
    if (!context && (context = phial_new(NULL)))
        run(context, (phial_options){.profile_generate = true}, &expected, &real);
    if (!context || size == 0)
        return 0;

    struct record raw = {0}, sealed = {0};
    if (!add_to_record(&raw, data, size) || !add_to_record(&sealed, real.bytes, RECORD_HEADER) ||
        !add_to_record(&sealed, data, size) || !add_to_record(&sealed, real.bytes, RECORD_TRAILER))
        abort();
    try_profile(context, raw, expected);
    sealed.bytes[12] = size % 4; /* the number of functions */
    seal_record(sealed);
    try_profile(context, sealed, expected);
    if (!try_profile(context, forge_record(real, draw_count, &(struct input){data, size}),
                     expected))
        abort();
    return 0;
}
