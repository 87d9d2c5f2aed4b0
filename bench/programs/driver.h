/* What the drivers share. The quick workload is one round, and the full one twenty. */
#ifndef DRIVER_H
#define DRIVER_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition))

enum { TEXT_SIZE = 1 << 17, SOUND_SIZE = 1 << 15 };

/* The inputs: lines of made-up words and numbers, and two tones with noise. */
extern char text[TEXT_SIZE + 1];
extern int16_t sound[SOUND_SIZE];

/* Each driver defines this, and passes all its results to record() or record_bytes(). */
void run_round(void);

void record(uint64_t result);
void record_bytes(const void *bytes, size_t size);
void fail(const char *condition);
uint32_t random_below(uint32_t limit);
const char *random_word(void);

/* A text of `count` items between `head` and `tail`. The format of an item takes a word, a number,
 * a word, a number and a word. */
char *make_document(const char *head, const char *item, int count, const char *tail);

#endif
