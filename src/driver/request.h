/* One public call that compiles, from its arguments to its status. */
#ifndef PHIAL_DRIVER_REQUEST_H
#define PHIAL_DRIVER_REQUEST_H

#include "driver/context.h"

struct request {
    struct compilation compilation;
    unsigned version; /* the client's PHIAL_API_VERSION */
    const phial_options *options;
    const phial_source *sources;
    size_t num_sources;
    struct image *image;
    struct fault failure;
};

/* Compiles what the request names. After a failure, the context holds its wording. */
phial_status ph_serve(phial_context *context, struct request *request);

/* Words the failure that the context's fault holds, and returns its status. */
phial_status ph_report_failure(struct request *request);

#endif
