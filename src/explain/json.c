#include "explain/json.h"

enum { DIGIT_BITS = 5, MORE_DIGITS = 1 << DIGIT_BITS, MAX_DIGITS = 7 };

static void start_item(struct json *json, const char *key)
{
    if (json->follows)
        put_char(&json->out, ',');
    json->follows = true;
    if (!key)
        return;
    put_char(&json->out, '"');
    put_text(&json->out, key);
    put_text(&json->out, "\":");
}

void ph_json_open(struct json *json, const char *key, char bracket)
{
    start_item(json, key);
    put_char(&json->out, bracket);
    json->follows = false;
}

void ph_json_close(struct json *json, char bracket)
{
    put_char(&json->out, bracket);
    json->follows = true;
}

void ph_json_number(struct json *json, const char *key, uint64_t n)
{
    start_item(json, key);
    put_unsigned(&json->out, n);
}

static inline bool is_plain(unsigned char byte)
{
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '<';
}

void ph_json_text(struct json *json, const char *key, const char *text)
{
    static const char hex[] = "0123456789abcdef";
    struct buffer *out = &json->out;
    start_item(json, key);
    if (!text) {
        put_text(out, "null");
        return;
    }
    put_char(out, '"');
    for (const unsigned char *at = (const unsigned char *)text, *start = at;; start = ++at) {
        while (is_plain(*at))
            at++;
        put_bytes(out, start, (size_t)(at - start));
        if (!*at)
            break;
        const char escape[] = {'\\', 'u', '0', '0', hex[*at / 16], hex[*at % 16]};
        put_bytes(out, escape, sizeof escape);
    }
    put_char(out, '"');
}

void ph_json_texts(struct json *json, const char *key, const char *const *texts, uint32_t count)
{
    ph_json_open(json, key, '[');
    for (uint32_t i = 0; texts && i < count; i++)
        ph_json_text(json, NULL, texts[i]);
    ph_json_close(json, ']');
}

static inline uint32_t read_number(const unsigned char *at, size_t width)
{
    uint32_t word;
    uint16_t half;
    if (width == sizeof word)
        return *(uint32_t *)memcpy(&word, at, sizeof word);
    return width == sizeof half ? *(uint16_t *)memcpy(&half, at, sizeof half) : *at;
}

/* Each number is written as its difference from the one before, with the sign in the lowest bit, in
 * base-64 digits. A digit holds five bits, the lowest first, and says whether more follow. */
void ph_json_column(struct json *json, const char *key, struct column column)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    start_item(json, key);
    put_char(&json->out, '"');
    char *to = buffer_room(&json->out, (size_t)column.count * MAX_DIGITS);
    const unsigned char *bytes = column.first;
    for (uint32_t i = 0, previous = 0; i < column.count; i++) {
        uint32_t n = read_number(bytes + i * column.stride, column.width);
        uint32_t step = n - previous, bits = step << 1 ^ -(step >> 31);
        for (; bits >= MORE_DIGITS; bits >>= DIGIT_BITS)
            *to++ = digits[MORE_DIGITS + bits % MORE_DIGITS];
        *to++ = digits[bits];
        previous = n;
    }
    json->out.next = to;
    put_char(&json->out, '"');
}
