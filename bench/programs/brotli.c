/* Round trips of text at six levels. */
#include "driver.h"

#include <brotli/decode.h>
#include <brotli/encode.h>

static uint8_t packed[2 * TEXT_SIZE], unpacked[TEXT_SIZE];

static void round_trip(int level, size_t length)
{
    size_t size = sizeof packed, restored = sizeof unpacked;
    REQUIRE(
        BrotliEncoderCompress(level, 18, BROTLI_MODE_TEXT, length, (uint8_t *)text, &size, packed));
    REQUIRE(BrotliDecoderDecompress(size, packed, &restored, unpacked));
    REQUIRE(restored == length && memcmp(text, unpacked, length) == 0);
    record(size);
}

void run_round(void)
{
    for (int level = 1; level < 10; level += 2)
        round_trip(level, TEXT_SIZE);
    round_trip(10, TEXT_SIZE / 16);
}
