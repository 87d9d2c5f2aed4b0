/* Finds all matches of several patterns in text. */
#include "driver.h"

#include <pcre2.h>

static const char *const patterns[] = {
    "\\b(\\w+) \\1\\b",
    "[a-h]+\\d[a-z]*?t",
    "(?i)(?:TEA|ate|one|ions?)\\b",
    "(?m)^.*[,.]\\w{3}$",
    "(?<=e)([aeiou][^aeiou ]){2,}",
    "(\\w+)[,.](?!e)(\\w+)",
};

static void find_all(const char *pattern)
{
    int error;
    PCRE2_SIZE place;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, 0, &error, &place, NULL);
    REQUIRE(code);
    pcre2_match_data *match = pcre2_match_data_create_from_pattern(code, NULL);
    for (place = 0; pcre2_match(code, (PCRE2_SPTR)text, TEXT_SIZE, place, 0, match, NULL) > 0;)
        record(place = pcre2_get_ovector_pointer(match)[1]);
    pcre2_match_data_free(match);
    pcre2_code_free(code);
}

void run_round(void)
{
    for (size_t i = 0; i < COUNT(patterns); i++)
        find_all(patterns[i]);
}
