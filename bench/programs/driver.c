#include "driver.h"

enum { FULL_ROUNDS = 20, NUM_WORDS = 1024, LONGEST_WORD = 10 };

char text[TEXT_SIZE + 1];
int16_t sound[SOUND_SIZE];

static char words[NUM_WORDS][LONGEST_WORD + 1];
static uint64_t seed, checksum;

void record(uint64_t result)
{
    checksum = (checksum ^ checksum >> 29 ^ result) * 0x100000001b3;
}

void record_bytes(const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        record(((const unsigned char *)bytes)[i]);
}

void fail(const char *condition)
{
    fprintf(stderr, "failed: %s\n", condition);
    exit(1);
}

uint32_t random_below(uint32_t limit)
{
    seed = seed * 6364136223846793005 + 1442695040888963407;
    return (seed >> 32) * limit >> 32;
}

/* As in prose, a few words are common. */
const char *random_word(void)
{
    return words[random_below(1 + random_below(1 + random_below(NUM_WORDS)))];
}

char *make_document(const char *head, const char *item, int count, const char *tail)
{
    char *start = malloc(strlen(head) + count * (strlen(item) + 64) + strlen(tail) + 1);
    REQUIRE(start);
    char *end = start + sprintf(start, "%s", head);
    for (int i = 0; i < count; i++) {
        const char *first = random_word(), *second = random_word(), *third = random_word();
        end += sprintf(end, item, first, i, second, (int)random_below(100000), third);
    }
    strcpy(end, tail);
    return start;
}

static void make_text(void)
{
    for (int i = 0; i < NUM_WORDS; i++)
        for (int n = 2 + random_below(LONGEST_WORD - 1); n-- > 0;)
            words[i][n] = "etaoinshrdlucmfwypvbgkqjxz"[random_below(1 + random_below(26))];
    for (char *end = text; end < text + TEXT_SIZE; end++) {
        for (const char *word = random_word(); *word && end < text + TEXT_SIZE - 1;)
            *end++ = *word++;
        *end = "          ,.\n127"[random_below(16)];
    }
}

static void make_sound(void)
{
    for (int i = 0; i < SOUND_SIZE; i++)
        sound[i] = 90 * abs(i % 200 - 100) + 300 * abs(i % 46 - 23) + (int)random_below(900) - 8400;
}

int main(int argc, char **argv)
{
    int rounds = argc > 1 && strcmp(argv[1], "quick") == 0 ? 1 : FULL_ROUNDS;
    make_text();
    make_sound();
    for (int i = 0; i < rounds; i++) {
        run_round();
        printf("%016llx\n", (unsigned long long)checksum);
    }
    return 0;
}
