/* Fits a sum of peaks to noisy samples, by least squares. */
#include "driver.h"

#include <cminpack.h>

enum { NUM_PEAKS = 16, NUM_PARAMS = 2 * NUM_PEAKS, NUM_SAMPLES = 400 };

static double samples[NUM_SAMPLES];

static double model(const double *params, int sample)
{
    double sum = 0;
    for (int i = 0; i < NUM_PARAMS; i += 2) {
        double distance = sample * 0.08 - params[i + 1];
        sum += params[i] / (1 + distance * distance);
    }
    return sum;
}

static int find_errors(void *user, int m, int n, const double *params, double *errors, int flag)
{
    for (int i = 0; i < m; i++)
        errors[i] = model(params, i) - samples[i];
    return 0;
}

static void fit(void)
{
    static double work[(NUM_SAMPLES + 5) * NUM_PARAMS + NUM_SAMPLES];
    double params[NUM_PARAMS], errors[NUM_SAMPLES];
    int pivots[NUM_PARAMS];
    for (int i = 0; i < NUM_PARAMS; i++)
        params[i] = i + 1;
    for (int i = 0; i < NUM_SAMPLES; i++)
        samples[i] = model(params, i) + random_below(100) * 0.001;
    for (int i = 0; i < NUM_PARAMS; i++)
        params[i] += random_below(100) * 0.004;
    record(lmdif1(find_errors, NULL, NUM_SAMPLES, NUM_PARAMS, params, errors, 1e-10, pivots, work,
                  COUNT(work)));
    record_bytes(params, sizeof params);
}

void run_round(void)
{
    for (int i = 0; i < 12; i++)
        fit();
}
