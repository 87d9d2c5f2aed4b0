/* Round trips of text, fast and thorough. */
#include "driver.h"

#include <lzo/lzo1x.h>

static unsigned char packed[2 * TEXT_SIZE], unpacked[TEXT_SIZE];
static uint64_t memory[LZO1X_999_MEM_COMPRESS / sizeof(uint64_t)];

static void round_trip(lzo_compress_t compress)
{
    lzo_uint size, restored = sizeof unpacked;
    REQUIRE(compress((unsigned char *)text, TEXT_SIZE, packed, &size, memory) == LZO_E_OK);
    REQUIRE(lzo1x_decompress_safe(packed, size, unpacked, &restored, NULL) == LZO_E_OK);
    REQUIRE(restored == TEXT_SIZE && memcmp(text, unpacked, TEXT_SIZE) == 0);
    record(size);
}

void run_round(void)
{
    for (int i = 0; i < 24; i++)
        round_trip(lzo1x_1_compress);
    round_trip(lzo1x_999_compress);
}
