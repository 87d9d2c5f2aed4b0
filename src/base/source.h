/* Text that users wrote, and messages that point into it. Every reader of text starts here. */
#ifndef PHIAL_BASE_SOURCE_H
#define PHIAL_BASE_SOURCE_H

#include "base/buffer.h"

enum { MAX_SOURCE_SIZE = 1 << 30 };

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
