/* Encodes sound as MP3. */
#include "driver.h"

#include <layer3.h>

enum { NUM_FRAMES = 100 };

void run_round(void)
{
    shine_config_t config = {.wave = {PCM_STEREO, 44100}};
    shine_set_config_mpeg_defaults(&config.mpeg);
    shine_t encoder = shine_initialise(&config);
    REQUIRE(encoder);
    for (int i = 0, size; i < NUM_FRAMES; i++) {
        int16_t *samples = sound + random_below(SOUND_SIZE - 2 * SHINE_MAX_SAMPLES);
        unsigned char *frame = shine_encode_buffer_interleaved(encoder, samples, &size);
        record_bytes(frame, size);
    }
    shine_close(encoder);
}
