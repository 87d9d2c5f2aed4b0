/* Deflates text. */
#include "driver.h"

#include <zlib_container.h>

void run_round(void)
{
    ZopfliOptions options;
    unsigned char *packed = NULL;
    size_t size = 0;
    ZopfliInitOptions(&options);
    options.numiterations = 5;
    ZopfliZlibCompress(&options, (unsigned char *)text, TEXT_SIZE / 8, &packed, &size);
    record_bytes(packed, size);
    free(packed);
}
