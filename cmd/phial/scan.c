#include "scan.h"

#include <stdio.h>
#include <string.h>

#include "../common.h"

static int refuse(const char *dashes, const char *name, size_t length, const char *cause)
{
    fprintf(stderr, "%s: error: the option '%s%.*s' %s\n", command_name, dashes, (int)length, name,
            cause);
    return BAD_OPTION;
}

/* Returns false if the option needs a value and there is none. */
static bool take_value(struct scanner *scanner, const struct option_spec *spec, char *joined)
{
    scanner->value = joined;
    if (!joined && spec->need == NEEDS_VALUE && *scanner->next)
        scanner->value = *scanner->next++;
    return scanner->value || spec->need != NEEDS_VALUE;
}

static int scan_letter(struct scanner *scanner)
{
    char *letter = scanner->letters, *rest = letter[1] ? letter + 1 : NULL;
    const struct option_spec *spec = scanner->specs;
    while (spec->code && spec->code != (unsigned char)*letter)
        spec++;
    if (!spec->code)
        return refuse("-", letter, 1, "is not known");
    scanner->letters = spec->need == NO_VALUE ? rest : NULL;
    if (!take_value(scanner, spec, spec->need == NO_VALUE ? NULL : rest))
        return refuse("-", letter, 1, "needs a value");
    return spec->code;
}

static int scan_name(struct scanner *scanner, char *name)
{
    size_t length = strcspn(name, "=");
    const struct option_spec *found = NULL;
    unsigned matches = 0;
    for (const struct option_spec *spec = scanner->specs; spec->code; spec++) {
        if (!spec->name || strncmp(spec->name, name, length) != 0)
            continue;
        found = spec;
        matches = spec->name[length] ? matches + 1 : 1;
        if (!spec->name[length])
            break;
    }
    if (matches != 1)
        return refuse("--", name, length, matches ? "is ambiguous" : "is not known");
    if (name[length] && found->need == NO_VALUE)
        return refuse("--", name, length, "takes no value");
    if (!take_value(scanner, found, name[length] ? name + length + 1 : NULL))
        return refuse("--", name, length, "needs a value");
    return found->code;
}

int scan_option(struct scanner *scanner)
{
    if (scanner->letters)
        return scan_letter(scanner);
    if (!*scanner->next)
        return END_OF_OPTIONS;
    char *word = scanner->value = *scanner->next++;
    if (word[0] != '-' || !word[1])
        return OPERAND;
    if (word[1] == '-')
        return word[2] ? scan_name(scanner, word + 2) : END_OF_OPTIONS;
    scanner->letters = word + 1;
    return scan_letter(scanner);
}
