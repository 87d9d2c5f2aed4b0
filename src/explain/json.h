/* JSON that is safe inside a <script> element, whatever bytes its strings hold.
 *
 * It is all ASCII: a string stands for its bytes, which the page reads as UTF-8. A column of
 * numbers is one string. page/data.js reads both. */
#ifndef PHIAL_EXPLAIN_JSON_H
#define PHIAL_EXPLAIN_JSON_H

#include "base/buffer.h"

struct json {
    struct buffer out;
    bool follows; /* the next item needs a comma */
};

/* Each of these writes one item. `key` is plain text, or NULL for an item that is not in an object.
 * `bracket` is one of "{}[]". A `text` that is NULL is written as null. */
void ph_json_open(struct json *json, const char *key, char bracket);
void ph_json_close(struct json *json, char bracket);
void ph_json_number(struct json *json, const char *key, uint64_t n);
void ph_json_text(struct json *json, const char *key, const char *text);

/* An array, which is empty if `texts` is NULL. */
void ph_json_texts(struct json *json, const char *key, const char *const *texts, uint32_t count);

/* `count` unsigned numbers, of `width` 1, 2 or 4 bytes, that start `stride` bytes apart. */
struct column {
    const void *first;
    uint32_t count;
    size_t stride, width;
};

void ph_json_column(struct json *json, const char *key, struct column column);

/* One field of each element of an array, which may be NULL if it is empty. */
#define COLUMN_OF(array, count, field)                                                             \
    ((struct column){(count) ? &(array)->field : NULL, count, sizeof *(array),                     \
                     sizeof(array)->field})

static inline struct column column_of_words(const void *words, uint32_t count)
{
    return (struct column){words, count, sizeof(uint32_t), sizeof(uint32_t)};
}

#endif
