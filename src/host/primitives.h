/* The system's own locks and threads, under one set of names. For this folder only. */
#ifndef PHIAL_HOST_PRIMITIVES_H
#define PHIAL_HOST_PRIMITIVES_H

#ifdef _WIN32
#include "host/windows/primitives.h"
#else
#include "host/posix/primitives.h"
#endif

#endif
