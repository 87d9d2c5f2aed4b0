/* Text that users wrote, and messages that point into it. Every reader of text starts here. */
#ifndef PHIAL_BASE_SOURCE_H
#define PHIAL_BASE_SOURCE_H

#include "base/buffer.h"

enum { MAX_SOURCE_SIZE = 1 << 30 };

/* The length of the UTF-8 byte order mark at `at`, or 0 if there is none. */
static inline uint32_t mark_length(const char *at, size_t size)
{
    return size >= 3 && memcmp(at, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

/* Lines end in LF, CRLF or CR, and the last need not end at all. A place is an offset in `text`. */
struct source {
    const char *name;
    struct string text; /* without its byte order mark */
};

/* Fails with PHIAL_ERR_INPUT, naming the cause, if the bytes are too many, UTF-16, UTF-32 or a
 * binary file. They are not copied. */
struct source ph_source_open(struct fault *fault, const char *name, const char *bytes, size_t size);

/* Writes "NAME:LINE:COL: SEVERITY: MESSAGE", the line, and a caret under `place`; or, if that is
 * NONE, "NAME: SEVERITY: MESSAGE". */
void ph_source_report(struct buffer *out, const struct source *source, uint32_t place,
                      const char *severity, const char *message);

#endif
