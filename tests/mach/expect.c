#include "mach/expect.h"

#include <string.h>

static bool collect(void *text, const void *bytes, size_t size)
{
    text_add(text, "%.*s", (int)size, (const char *)bytes);
    return true;
}

Text assembly_of(phial_options options, const phial_source *sources, size_t count)
{
    Text text = {0};
    phial_context *context = phial_new(NULL);
    options.check = true;
    if (phial_compile(context, sources, count, &options, PHIAL_ASSEMBLY,
                      &(phial_writer){collect, &text}))
        text_append(&text, phial_error(context));
    phial_free(context);
    return text;
}

static Text compile(phial_options options, const char *il)
{
    return assembly_of(options, &(phial_source){"test", il, strlen(il)}, 1);
}

static bool is_register_move(const char *line)
{
    const char *comma = line + strcspn(line, ",\n");
    if (!strncmp(line, "movq %r", 7) || !strncmp(line + (*line == 'v'), "movaps %", 8))
        return !strncmp(comma, ", %", 3);
    if (!strncmp(line, "mv ", 3) || !strncmp(line, "fmv.d ", 6))
        return true;
    return !strncmp(line, "mov x", 5) || (!strncmp(line, "fmov d", 6) && !strncmp(comma, ", d", 3));
}

static bool is_landing_pad(const char *line)
{
    return !strncmp(line, "endbr64", 7) || !strncmp(line, "bti ", 4);
}

void expect_mnemonics_with(phial_options options, const char *il, const char *expected)
{
    Text text = compile(options, il), found = {0};
    for (const char *at = text_string(&text); (at = strstr(at, "\n\t"));) {
        at += 2;
        if (*at != '.' && !is_register_move(at) && !is_landing_pad(at))
            text_add(&found, "%s%.*s", found.size ? " " : "", (int)strcspn(at, " \n"), at);
    }
    if (strcmp(text_string(&found), expected) != 0)
        fail_msg("expected \"%s\", not:\n%s", expected, text_string(&text));
    text_free(&found);
    text_free(&text);
}

void expect_text_with(phial_options options, const char *il, const char *parts)
{
    Text text = compile(options, il);
    const char *at = text_string(&text);
    for (const char *part = parts; *part; part += *part == '|') {
        size_t length = strcspn(part, "|");
        while (*at && strncmp(at, part, length) != 0)
            at++;
        if (!*at)
            fail_msg("expected \"%s\", not:\n%s", part, text_string(&text));
        at += length;
        part += length;
    }
    text_free(&text);
}
