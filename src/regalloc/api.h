/* Taking structs from a client that was compiled against another version of the headers. */
#ifndef PHIAL_REGALLOC_API_H
#define PHIAL_REGALLOC_API_H

#include "regalloc/context.h"

/* How many bytes of each struct that may grow a client has. */
struct api_layout {
    size_t machine, func, options, result, lowering, parallel_copy;
};

/* One call's view of its client, with room for whole copies of the structs that it has in part. */
struct api_client {
    const struct api_layout *layout;
    phial_ra_machine machine;
    phial_ra_func func;
    phial_ra_result result;
};

/* NULL if `version` is not one that this library knows. */
const struct api_layout *ph_api_layout(unsigned version);

/* Starts `client`. Returns false, with the cause in `ra`, if there is no such layout. */
bool ph_meet_client(struct api_client *client, phial_ra *ra, unsigned version);

/* Each returns a struct in which the fields that the client lacks are zero; or NULL for NULL. */
const phial_ra_func *ph_client_func(struct api_client *client, const phial_ra_func *func);
const phial_ra_result *ph_client_result(struct api_client *client, const phial_ra_result *result);

#endif
