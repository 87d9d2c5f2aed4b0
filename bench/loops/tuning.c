/* Loops that the vectoriser may be tuned on. */
#include "loops.h"

long saxpy(float *out, const float *a, const float *b, int n)
{
    for (int i = 0; i < n; i++)
        out[i] += 0.5f * a[i] + b[i];
    return 0;
}

long triad(double *out, const double *a, const double *b, int n)
{
    for (long i = 0; i < n; i++)
        out[i] = a[i] + 3.0 * b[i];
    return 0;
}

long smooth(double *out, const double *a, const double *b, int n)
{
    (void)b;
    for (int i = 1; i < n - 1; i++)
        out[i] = 0.33333 * (a[i - 1] + a[i] + a[i + 1]);
    return 0;
}

long reverse(int *out, const int *a, const int *b, int n)
{
    (void)b;
    for (int i = 0; i < n; i++)
        out[i] = a[n - 1 - i];
    return 0;
}

long rectify(float *out, const float *a, const float *b, int n)
{
    (void)b;
    for (int i = 0; i < n; i++)
        out[i] = a[i] > 0 ? a[i] : 0;
    return 0;
}

long multiply_matrices(float *out, const float *a, const float *b, int n)
{
    int side = n / 64;
    for (int i = 0; i < side; i++)
        for (int k = 0; k < side; k++) {
            float factor = a[i * side + k];
            for (int j = 0; j < side; j++)
                out[i * side + j] += factor * b[k * side + j];
        }
    return 0;
}

long multiply_complex(double *out, const double *a, const double *b, int n)
{
    for (int i = 0; i < n / 2; i++) {
        double re = a[2 * i] * b[2 * i] - a[2 * i + 1] * b[2 * i + 1];
        double im = a[2 * i] * b[2 * i + 1] + a[2 * i + 1] * b[2 * i];
        out[2 * i] = re;
        out[2 * i + 1] = im;
    }
    return 0;
}

long ramp(float *out, const float *a, const float *b, int n)
{
    (void)b;
    for (int i = 0; i < n; i++)
        out[i] = a[i] * (float)i;
    return 0;
}

long sum_words(int *out, const int *a, const int *b, int n)
{
    (void)out;
    (void)b;
    int sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[i];
    return sum;
}

long greatest(int *out, const int *a, const int *b, int n)
{
    (void)out;
    (void)b;
    int most = a[0];
    for (int i = 1; i < n; i++)
        if (a[i] > most)
            most = a[i];
    return most;
}

long count_less(int *out, const int *a, const int *b, int n)
{
    (void)out;
    int count = 0;
    for (int i = 0; i < n; i++)
        if (a[i] < b[i])
            count++;
    return count;
}

long sum_in_range(int *out, const int *a, const int *b, int n)
{
    (void)out;
    long sum = 0;
    for (int i = 0; i < n; i++)
        if (a[i] >= -200 && a[i] < 500)
            sum += b[i];
    return sum;
}

long compare_columns(u8 *out, const int *a, const int *b, int n)
{
    for (int i = 0; i < n; i++)
        out[i] = a[i] == b[i];
    return 0;
}

long hash_keys(u32 *out, const u32 *a, const u32 *b, int n)
{
    (void)b;
    for (int i = 0; i < n; i++) {
        u32 h = a[i] * 0x9e3779b1u;
        out[i] = h ^ h >> 15;
    }
    return 0;
}

long brighten(u8 *out, const u8 *a, const u8 *b, int n)
{
    for (int i = 0; i < n; i++) {
        int sum = a[i] + b[i];
        out[i] = (u8)(sum > 255 ? 255 : sum);
    }
    return 0;
}

long average(u8 *out, const u8 *a, const u8 *b, int n)
{
    for (int i = 0; i < n; i++)
        out[i] = (u8)((a[i] + b[i] + 1) >> 1);
    return 0;
}

long sum_differences(u8 *out, const u8 *a, const u8 *b, int n)
{
    (void)out;
    int sum = 0;
    for (int i = 0; i < n; i++) {
        int difference = a[i] - b[i];
        sum += difference < 0 ? -difference : difference;
    }
    return sum;
}

long dot_shorts(short *out, const short *a, const short *b, int n)
{
    (void)out;
    u32 sum = 0;
    for (int i = 0; i < n; i++)
        sum += (u32)(a[i] * b[i]);
    return sum;
}

long cross_fade(u8 *out, const u8 *a, const u8 *b, int n)
{
    for (int i = 0; i < n; i++)
        out[i] = (u8)((a[i] * 96 + b[i] * 160 + 128) >> 8);
    return 0;
}

long stereo_to_mono(short *out, const short *a, const short *b, int n)
{
    (void)b;
    for (int i = 0; i < n; i++)
        out[i] = (short)((a[2 * i] + a[2 * i + 1]) >> 1);
    return 0;
}

long xor_bytes(u8 *out, const u8 *a, const u8 *b, int n)
{
    while (n--)
        *out++ = *a++ ^ *b++;
    return 0;
}

long upper_case(u8 *out, const u8 *a, const u8 *b, int n)
{
    (void)b;
    for (const u8 *end = a + n; a != end; a++)
        *out++ = *a >= 'a' && *a <= 'z' ? *a - 32 : *a;
    return 0;
}

long samples_to_floats(float *out, const short *a, const short *b, int n)
{
    (void)b;
    for (int i = 0; i < n; i++)
        out[i] = (float)a[i] * (1.0f / 32768);
    return 0;
}

long divide_by_ten(u32 *out, const u32 *a, const u32 *b, int n)
{
    (void)b;
    for (int i = 0; i < n; i++)
        out[i] = a[i] / 10;
    return 0;
}
