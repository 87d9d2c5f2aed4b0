/* Round trips of text, fast and at two high levels. */
#include "driver.h"

#include <lz4hc.h>

static char packed[2 * TEXT_SIZE], unpacked[TEXT_SIZE];

static void unpack(int size)
{
    REQUIRE(LZ4_decompress_safe(packed, unpacked, size, TEXT_SIZE) == TEXT_SIZE);
    REQUIRE(memcmp(text, unpacked, TEXT_SIZE) == 0);
    record(size);
}

void run_round(void)
{
    for (int i = 0; i < 24; i++)
        unpack(LZ4_compress_fast(text, packed, TEXT_SIZE, sizeof packed, 1 + i % 4));
    unpack(LZ4_compress_HC(text, packed, TEXT_SIZE, sizeof packed, 6));
    unpack(LZ4_compress_HC(text, packed, TEXT_SIZE, sizeof packed, 10));
}
