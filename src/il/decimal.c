/* A number with k places is its digits divided by 5^k and by 2^k. Long division gives the first
 * quotient to more bits than a double has, and whether anything is left, so it is rounded once. */
#include "il/decimal.h"

#include "base/bits.h"

enum { MAX_PLACES = 26, QUOTIENT_BITS = 56 };

struct decimal {
    uint64_t digits;
    unsigned places;
};

/* Appends the digits at `*at` to `*n` while they fit in 63 bits, and returns how many it took. */
static size_t read_digits(const char **at, const char *end, uint64_t *n)
{
    const char *start = *at, *next = start;
    for (; next != end && *next >= '0' && *next <= '9' && *n < INT64_MAX / 10; next++)
        *n = 10 * *n + (unsigned)(*next - '0');
    *at = next;
    return (size_t)(next - start);
}

static bool read_decimal(const char *at, const char *end, struct decimal *number)
{
    uint64_t places = 0, exponent = 0;
    number->digits = 0;
    if (!read_digits(&at, end, &number->digits))
        return false;
    if (at != end && *at == '.') {
        at++;
        places = read_digits(&at, end, &number->digits);
    }
    if (end - at > 2 && at[0] == 'e' && at[1] == '-') {
        at += 2;
        read_digits(&at, end, &exponent);
    }
    number->places = (unsigned)(places + exponent);
    return at == end && places + exponent <= MAX_PLACES;
}

static double nearest(struct decimal number, bool single)
{
    uint64_t divisor = 1;
    for (unsigned i = 0; i < number.places; i++)
        divisor *= 5;
    uint64_t quotient = number.digits / divisor, rest = number.digits % divisor;
    unsigned halvings = number.places, room = 63 - highest_bit(divisor);
    while (rest && quotient < bit(QUOTIENT_BITS)) {
        unsigned step = MIN(room, 62 - highest_bit(quotient | 1));
        quotient = quotient << step | (rest << step) / divisor;
        rest = (rest << step) % divisor;
        halvings += step;
    }
    int64_t sticky = (int64_t)(quotient | (rest != 0));
    uint64_t scale_bits = (uint64_t)(1023 - halvings) << 52;
    double scale;
    memcpy(&scale, &scale_bits, sizeof scale);
    return (single ? (double)(float)sticky : (double)sticky) * scale;
}

bool ph_convert_decimal(struct string text, bool single, double *value)
{
    bool negative = text.length && text.at[0] == '-';
    struct decimal number;
    if (!read_decimal(text.at + negative, text.at + text.length, &number))
        return false;
    *value = nearest(number, single);
    *value = negative ? -*value : *value;
    return true;
}
