/* An object file that is written from start to end, so that it may go down a pipe. */
#ifndef PHIAL_OBJ_BINARY_STREAM_H
#define PHIAL_OBJ_BINARY_STREAM_H

#include "obj/binary/contents.h"

struct stream {
    struct buffer *out;
    uint64_t written; /* whoever writes to `out` itself adds to this */
};

/* Writes `size` bytes, or zeros if `bytes` is NULL, in steps that keep the buffer small. */
static inline void put_span(struct stream *stream, const void *bytes, uint64_t size)
{
    enum { STEP = 8 * 1024 };
    struct buffer *out = stream->out;
    for (uint64_t at = 0; at < size; at += STEP) {
        size_t step = (size_t)MIN(size - at, STEP);
        if (bytes)
            memcpy(buffer_room(out, step), (const char *)bytes + at, step);
        else
            memset(buffer_room(out, step), 0, step);
        out->next += step;
    }
    stream->written += size;
}

static inline void pad_to(struct stream *stream, uint64_t offset)
{
    put_span(stream, NULL, offset - stream->written);
}

/* Writes a section that starts at `offset` in the file, but for any zeros at its end. */
static inline void put_extents(struct stream *stream, const struct section *section,
                               uint64_t offset)
{
    for (const struct extent *extent = section->first; extent; extent = extent->next) {
        pad_to(stream, offset + extent->offset);
        put_span(stream, extent->bytes, extent->size);
    }
}

#endif
