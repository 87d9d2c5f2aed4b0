/* Fourier transforms of sound and back, in sizes with various factors. */
#include "driver.h"

#include <kiss_fftr.h>

enum { LARGEST = 4096 };

static void transform(int size)
{
    static float samples[LARGEST];
    static kiss_fft_cpx spectrum[LARGEST / 2 + 1];
    kiss_fftr_cfg forward = kiss_fftr_alloc(size, 0, NULL, NULL);
    kiss_fftr_cfg inverse = kiss_fftr_alloc(size, 1, NULL, NULL);
    for (int start = 0; start + size <= SOUND_SIZE; start += size / 8) {
        for (int i = 0; i < size; i++)
            samples[i] = sound[start + i];
        kiss_fftr(forward, samples, spectrum);
        kiss_fftri(inverse, spectrum, samples);
        record_bytes(samples, 16 * sizeof *samples);
    }
    free(forward);
    free(inverse);
}

void run_round(void)
{
    static const int sizes[] = {256, 1000, 1080, 1764, 2048, LARGEST};
    for (size_t i = 0; i < COUNT(sizes); i++)
        transform(sizes[i]);
}
