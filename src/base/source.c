#include "base/source.h"

enum {
    SNIFFED_BYTES = 1024, /* how much of a file says whether it is text */
    EXCERPT_REACH = 100   /* how many bytes of a line are shown on each side of the caret */
};

static const struct {
    char magic[7];
    uint8_t length;
    char what[24];
} foreign_formats[] = {
    {"\xff\xfe\0\0", 4, "UTF-32 text"},      {"\0\0\xfe\xff", 4, "UTF-32 text"},
    {"\xff\xfe", 2, "UTF-16 text"},          {"\xfe\xff", 2, "UTF-16 text"},
    {"\177ELF", 4, "a binary ELF file"},     {"\3757zXZ\0", 6, "compressed with xz"},
    {"\x1f\x8b", 2, "compressed with gzip"}, {"\x28\xb5\x2f\xfd", 4, "compressed with zstd"},
};

/* What the bytes are if they are not plain text, or else NULL. */
static const char *foreign_format(const char *bytes, size_t size)
{
    for (size_t i = 0; i < COUNT_OF(foreign_formats); i++) {
        size_t length = foreign_formats[i].length;
        if (size >= length && memcmp(bytes, foreign_formats[i].magic, length) == 0)
            return foreign_formats[i].what;
    }
    if (size == 0 || !memchr(bytes, 0, MIN(size, (size_t)SNIFFED_BYTES)))
        return NULL;

    /* Without a byte order mark, wide text shows in the zeros of its first characters. */
    unsigned zeros = 0;
    for (size_t i = 0; i < 8 && i < size; i++)
        zeros |= (unsigned)(bytes[i] == 0) << i;
    if (zeros == 0xaa || zeros == 0x55)
        return "UTF-16 text";
    return zeros == 0xee || zeros == 0x77 ? "UTF-32 text" : "a binary file";
}

struct source ph_source_open(struct fault *fault, const char *name, const char *bytes, size_t size)
{
    if (size > MAX_SOURCE_SIZE)
        ph_fail(fault, PHIAL_ERR_INPUT, NONE, "the input is larger than the limit of 1 GiB");
    const char *format = foreign_format(bytes, size);
    if (format)
        ph_fail(fault, PHIAL_ERR_INPUT, NONE, "the input is %s; it must be UTF-8 or ASCII text",
                format);
    uint32_t skipped = mark_length(bytes, size);
    return (struct source){name, {size > skipped ? bytes + skipped : "", (uint32_t)size - skipped}};
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* Shows the line that starts at `start`, or the part of it near `place`, above a caret. */
static void put_excerpt(struct buffer *out, struct string text, uint32_t start, uint32_t place)
{
    uint32_t from = place - MIN(place - start, (uint32_t)EXCERPT_REACH), to = place;
    while (from > start && from < place && continues_character(text.at[from]))
        from++;
    while (to < text.length && text.at[to] != '\n' && text.at[to] != '\r' &&
           (to - place < EXCERPT_REACH ||
            (to - place < EXCERPT_REACH + 3 && continues_character(text.at[to]))))
        to++;

    put_text(out, from > start ? "..." : "");
    for (uint32_t i = from; i < to; i++) {
        unsigned char c = (unsigned char)text.at[i];
        bool control = (c < ' ' && c != '\t') || c == 0x7f; /* a terminal would obey it */
        put_char(out, control ? '?' : text.at[i]);
    }
    bool cut = to < text.length && text.at[to] != '\n' && text.at[to] != '\r';
    put_text(out, cut ? "...\n" : "\n");

    put_text(out, from > start ? "   " : "");
    for (uint32_t i = from; i < place; i++)
        if (!continues_character(text.at[i]))
            put_char(out, text.at[i] == '\t' ? '\t' : ' ');
    put_text(out, "^\n");
}

void ph_source_report(struct buffer *out, const struct source *source, uint32_t place,
                      const char *severity, const char *message)
{
    if (place == NONE) {
        ph_put_format(out, "%s: %s: %s\n", source->name, severity, message);
        return;
    }
    struct string text = source->text;
    place = MIN(place, text.length);
    uint32_t line = 1, column = 1, start = 0;
    for (uint32_t i = 0; i < place; i++) {
        char c = text.at[i];
        if (c == '\n' || (c == '\r' && (i + 1 == text.length || text.at[i + 1] != '\n'))) {
            line++;
            column = 1;
            start = i + 1;
        } else if (!continues_character(c)) {
            column++;
        }
    }
    ph_put_format(out, "%s:%u:%u: %s: %s\n", source->name, (unsigned)line, (unsigned)column,
                  severity, message);
    put_excerpt(out, text, start, place);
}
