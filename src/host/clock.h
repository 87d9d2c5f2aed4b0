/* Measuring time. */
#ifndef PHIAL_HOST_CLOCK_H
#define PHIAL_HOST_CLOCK_H

/* Seconds since some fixed moment. It never goes back, and is 0 if the system has no such clock. */
double ph_monotonic_seconds(void);

#endif
