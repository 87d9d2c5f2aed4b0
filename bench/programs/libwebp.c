/* Round trips of a picture, with and without loss. */
#include "driver.h"

#include <src/webp/decode.h>
#include <src/webp/encode.h>

enum { SIDE = 256, STRIDE = 3 * SIDE };

/* Stands for the one unit that needs assembly, which asks what the processor can do. */
int (*VP8GetCPUInfo)(int feature);

static uint8_t picture[SIDE * STRIDE];

static void decode(uint8_t *packed, size_t size)
{
    int width, height;
    uint8_t *pixels = WebPDecodeRGB(packed, size, &width, &height);
    REQUIRE(pixels);
    record(size);
    record_bytes(pixels, 3 * width * height);
    WebPFree(pixels);
    WebPFree(packed);
}

void run_round(void)
{
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < STRIDE; x++)
            picture[y * STRIDE + x] =
                (x % 3 + 1) * (x * y >> 9) + (x / 60 ^ y / 24) * 9 + random_below(6);
    uint8_t *packed;
    size_t size = WebPEncodeRGB(picture, SIDE, SIDE, STRIDE, 75, &packed);
    decode(packed, size);
    size = WebPEncodeLosslessRGB(picture, SIDE / 2, SIDE / 2, STRIDE, &packed);
    decode(packed, size);
}
