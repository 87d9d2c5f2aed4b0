/* Reading a command line as getopt_long() does. That keeps state which cannot be put back, and a
 * program under --run must find it untouched. */
#ifndef PHIAL_SCAN_H
#define PHIAL_SCAN_H

enum value_need { NO_VALUE, NEEDS_VALUE, MAY_HAVE_VALUE };

/* An option whose code is a character may also be written as that letter. */
struct option_spec {
    const char *name; /* the long one, or NULL */
    enum value_need need;
    int code;
};

enum { END_OF_OPTIONS = -1, BAD_OPTION = -2, OPERAND = -3, FIRST_LONG_ONLY = 256 };

struct scanner {
    const struct option_spec *specs; /* ends with a code of 0 */
    char **next;                     /* the words not yet read; ends with NULL */
    char *letters;                   /* what is left of a word of short options, or NULL */
    char *value;                     /* of the last option, or NULL; or the last operand */
};

/* The next option's code. A long name may be cut short while it stays unique. Options end with the
 * words, or after `--`. A bad one has been named on standard error. */
int scan_option(struct scanner *scanner);

#endif
