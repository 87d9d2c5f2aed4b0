/* The exported calls that take a struct which may grow. Each fills out what an older client lacks,
 * and hands over to the call of context.h that does the work. */
#include "regalloc/api.h"

#include <stdio.h>

#include "regalloc/text/write.h"

/* When a struct gains a field, raise PHIAL_API_VERSION and add a row. In the rows before it, that
 * struct's size becomes the offset of the new field. */
static const struct api_layout api_layouts[PHIAL_API_VERSION] = {
    {sizeof(phial_ra_machine), sizeof(phial_ra_func), sizeof(phial_ra_options),
     sizeof(phial_ra_result), sizeof(phial_ra_lowering), sizeof(phial_ra_parallel_copy)},
};

const struct api_layout *ph_api_layout(unsigned version)
{
    return version >= 1 && version <= PHIAL_API_VERSION ? &api_layouts[version - 1] : NULL;
}

bool ph_meet_client(struct api_client *client, phial_ra *ra, unsigned version)
{
    client->layout = ph_api_layout(version);
    if (LIKELY(client->layout))
        return true;
    ra->fault.place = NONE;
    snprintf(ra->fault.message, sizeof ra->fault.message, UNKNOWN_API_VERSION, version);
    return false;
}

/* `given`, which has `known` bytes, as a struct of `size`: itself, or a copy in `room`. */
static const void *fill_out(void *room, size_t size, const void *given, size_t known)
{
    if (!given || known == size)
        return given;
    memset(room, 0, size);
    return memcpy(room, given, known);
}

static const phial_ra_machine *client_machine(struct api_client *client,
                                              const phial_ra_machine *machine)
{
    return fill_out(&client->machine, sizeof *machine, machine, client->layout->machine);
}

const phial_ra_func *ph_client_func(struct api_client *client, const phial_ra_func *func)
{
    func = fill_out(&client->func, sizeof *func, func, client->layout->func);
    if (!func || client->layout->machine == sizeof client->machine)
        return func;
    client->func = *func;
    client->func.machine = client_machine(client, func->machine);
    return &client->func;
}

const phial_ra_result *ph_client_result(struct api_client *client, const phial_ra_result *result)
{
    return fill_out(&client->result, sizeof *result, result, client->layout->result);
}

phial_status phial_ra_run_v(unsigned version, phial_ra *ra, const phial_ra_func *func,
                            const phial_ra_options *options, const phial_ra_result **result)
{
    struct api_client client;
    phial_ra_options whole;
    *result = NULL;
    if (!ph_meet_client(&client, ra, version))
        return PHIAL_ERR_INPUT;
    options = fill_out(&whole, sizeof whole, options, client.layout->options);
    return ph_ra_run(ra, ph_client_func(&client, func), options, result);
}

phial_status phial_ra_check_v(unsigned version, phial_ra *ra, const phial_ra_func *func,
                              const phial_ra_result *result)
{
    struct api_client client;
    if (!ph_meet_client(&client, ra, version))
        return PHIAL_ERR_INPUT;
    return ph_ra_check(ra, ph_client_func(&client, func), ph_client_result(&client, result));
}

phial_status phial_ra_ranges_v(unsigned version, phial_ra *ra, const phial_ra_func *func,
                               const phial_ra_result *result, const phial_ra_range **ranges,
                               uint32_t *num_ranges)
{
    struct api_client client;
    *ranges = NULL;
    *num_ranges = 0;
    if (!ph_meet_client(&client, ra, version))
        return PHIAL_ERR_INPUT;
    return ph_ra_ranges(ra, ph_client_func(&client, func), ph_client_result(&client, result),
                        ranges, num_ranges);
}

phial_status phial_ra_measure_v(unsigned version, phial_ra *ra, const phial_ra_func *func,
                                const phial_ra_result *result, phial_ra_stats *stats)
{
    struct api_client client;
    if (!ph_meet_client(&client, ra, version))
        return PHIAL_ERR_INPUT;
    return ph_ra_measure(ra, ph_client_func(&client, func), ph_client_result(&client, result),
                         stats);
}

phial_status phial_ra_lower_phis_v(unsigned version, phial_ra *ra, const phial_ra_func *func,
                                   phial_ra_lowering *lowering)
{
    struct api_client client;
    phial_ra_lowering whole;
    if (!ph_meet_client(&client, ra, version))
        return PHIAL_ERR_INPUT;
    phial_status status = ph_ra_lower_phis(ra, ph_client_func(&client, func), &whole);
    memcpy(lowering, &whole, client.layout->lowering);
    return status;
}

phial_status phial_ra_resolve_v(unsigned version, phial_ra *ra, const phial_ra_parallel_copy *copy,
                                const phial_ra_edit **edits, uint32_t *num_edits)
{
    struct api_client client;
    phial_ra_parallel_copy whole = {0};
    *edits = NULL;
    *num_edits = 0;
    if (!ph_meet_client(&client, ra, version))
        return PHIAL_ERR_INPUT;
    memcpy(&whole, copy, client.layout->parallel_copy);
    whole.machine = client_machine(&client, whole.machine);
    return ph_ra_resolve(ra, &whole, edits, num_edits);
}

phial_status phial_ra_dump_v(unsigned version, phial_ra *ra, const phial_ra_func *func,
                             const phial_ra_result *result, const phial_ra_names *names,
                             const phial_writer *writer, phial_ra_dump_part part)
{
    struct api_client client;
    if (!ph_meet_client(&client, ra, version))
        return PHIAL_ERR_INPUT;
    return ph_ra_dump(ra, ph_client_func(&client, func), ph_client_result(&client, result), names,
                      writer, part);
}
