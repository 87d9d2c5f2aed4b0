/* Loops that are only reported: do not study what phial makes of them. */
#include "loops.h"

long horner(float *out, const float *a, const float *b, int n)
{
    for (int i = 0; i < n; i++) {
        float x = a[i];
        out[i] = ((0.25f * x - 1.5f) * x + 2.0f) * x + b[i];
    }
    return 0;
}

long normalise(double *out, const double *a, const double *b, int n)
{
    for (unsigned i = 0; i < (unsigned)n; i++)
        out[i] = (a[i] - b[0]) / b[1];
    return 0;
}

long laplacian(float *out, const float *a, const float *b, int n)
{
    (void)b;
    int width = n / 16;
    for (int y = 1; y < 15; y++)
        for (int x = 1; x < width - 1; x++)
            out[y * width + x] = a[(y - 1) * width + x] + a[(y + 1) * width + x] +
                                 a[y * width + x - 1] + a[y * width + x + 1] - 4 * a[y * width + x];
    return 0;
}

long shift_up(int *out, const int *a, const int *b, int n)
{
    (void)b;
    for (int i = n - 2; i >= 0; i--)
        out[i + 1] = out[i] ^ a[i];
    return 0;
}

long lag_eight(float *out, const float *a, const float *b, int n)
{
    (void)b;
    for (int i = 8; i < n; i++)
        out[i] = 0.5f * out[i - 8] + a[i];
    return 0;
}

long add_by_sign(double *out, const double *a, const double *b, int n)
{
    for (int i = 0; i < n; i++) {
        if (a[i] < 0)
            out[i] = b[i] - a[i];
        else
            out[i] = b[i] * a[i];
    }
    return 0;
}

long outer_product(double *out, const double *a, const double *b, int n)
{
    int side = n / 48;
    for (int i = 0; i < side; i++)
        for (int j = 0; j < side; j++)
            out[i * side + j] += a[i] * b[j];
    return 0;
}

long round_to_words(int *out, const float *a, const float *b, int n)
{
    (void)b;
    for (int i = 0; i < n; i++)
        out[i] = (int)(a[i] * 100.0f + 0.5f);
    return 0;
}

long sum_longs(long *out, const long *a, const long *b, int n)
{
    (void)out;
    (void)b;
    long sum = 0;
    for (const long *p = a; p < a + n; p++)
        sum += *p;
    return sum;
}

long spread(short *out, const short *a, const short *b, int n)
{
    (void)out;
    (void)b;
    short least = a[0], most = a[0];
    for (int i = 0; i < n; i++) {
        if (a[i] < least)
            least = a[i];
        if (a[i] > most)
            most = a[i];
    }
    return most - least;
}

long count_lines(u8 *out, const u8 *a, const u8 *b, int n)
{
    (void)out;
    (void)b;
    long count = 0;
    for (long i = 0; i < n; i++)
        count += a[i] == '\n';
    return count;
}

long any_differ(u32 *out, const u32 *a, const u32 *b, int n)
{
    (void)out;
    u32 bits = 0;
    for (int i = 0; i < n; i++)
        bits |= a[i] ^ b[i];
    return bits != 0;
}

long coalesce(int *out, const int *a, const int *b, int n)
{
    for (int i = 0; i < n; i++) {
        int first = a[i], second = b[i];
        out[i] = first & 1 ? first : second;
    }
    return 0;
}

long add_base(long *out, const u16 *a, const u16 *b, int n)
{
    long base = b[0] * 1000L;
    for (int i = 0; i < n; i++)
        out[i] = base + a[i];
    return 0;
}

long zigzag(u32 *out, const int *a, const int *b, int n)
{
    (void)b;
    for (int i = 0; i < n; i++) {
        int delta = a[i + 1] - a[i];
        out[i] = (u32)delta << 1 ^ (u32)(delta >> 31);
    }
    return 0;
}

long filter_prices(u8 *out, const float *a, const float *b, int n)
{
    for (int i = 0; i < n; i++)
        out[i] &= (a[i] > 0.25f) & (b[i] <= 1.0f);
    return 0;
}

long mix_samples(short *out, const short *a, const short *b, int n)
{
    for (int i = 0; i < n; i++) {
        int sum = a[i] + b[i];
        if (sum > 32767)
            sum = 32767;
        else if (sum < -32768)
            sum = -32768;
        out[i] = (short)sum;
    }
    return 0;
}

long squared_error(u8 *out, const u8 *a, const u8 *b, int n)
{
    (void)out;
    u32 sum = 0;
    for (int i = 0; i < n; i++) {
        int error = a[i] - b[i];
        sum += (u32)(error * error);
    }
    return sum;
}

long grey(u8 *out, const u8 *a, const u8 *b, int n)
{
    (void)b;
    for (int i = 0; i < n; i++, a += 4)
        out[i] = (u8)((77 * a[0] + 150 * a[1] + 29 * a[2]) >> 8);
    return 0;
}

long clip_pixels(u8 *out, const short *a, const short *b, int n)
{
    (void)b;
    for (int i = 0; i < n; i++) {
        int level = (a[i] >> 6) + 128;
        out[i] = (u8)(level < 0 ? 0 : level > 255 ? 255 : level);
    }
    return 0;
}

long blur(u8 *out, const u8 *a, const u8 *b, int n)
{
    (void)b;
    for (int i = 0; i < n; i++)
        out[i] = (u8)((a[i] + 2 * a[i + 1] + a[i + 2] + 2) >> 2);
    return 0;
}

long quantise(short *out, const short *a, const short *b, int n)
{
    for (int i = 0; i < n; i++)
        out[i] = (short)((a[i] * b[i]) >> 16);
    return 0;
}

long pack_565(u16 *out, const u32 *a, const u32 *b, int n)
{
    (void)b;
    for (int i = 0; i < n; i++)
        out[i] = (u16)((a[i] >> 8 & 0xf800) | (a[i] >> 5 & 0x7e0) | (a[i] >> 3 & 0x1f));
    return 0;
}

long interleave(short *out, const short *a, const short *b, int n)
{
    for (int i = 0; i < n; i++) {
        short left = a[i], right = b[i];
        out[2 * i] = left;
        out[2 * i + 1] = right;
    }
    return 0;
}
