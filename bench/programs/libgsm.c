/* Encodes and decodes sound. */
#include "driver.h"

#include <gsm.h>

enum { FRAME = 160, NUM_FRAMES = 1200 };

void run_round(void)
{
    gsm encoder = gsm_create(), decoder = gsm_create();
    for (int i = 0; i < NUM_FRAMES; i++) {
        gsm_frame frame;
        gsm_signal decoded[FRAME];
        gsm_encode(encoder, sound + random_below(SOUND_SIZE - FRAME), frame);
        REQUIRE(gsm_decode(decoder, frame, decoded) == 0);
        record_bytes(frame, sizeof frame);
        record(decoded[FRAME - 1]);
    }
    free(encoder);
    free(decoder);
}
