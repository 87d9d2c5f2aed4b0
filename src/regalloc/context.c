#include "regalloc/context.h"

phial_ra *phial_ra_new(const phial_memory *memory)
{
    phial_memory chosen = ph_memory_or_default(memory);
    phial_ra *ra = chosen.allocate(chosen.user, sizeof *ra);
    if (!ra)
        return NULL;
    ra->fault = (struct fault){.place = NONE};
    for (unsigned cls = 0; cls < PHIAL_RA_MAX_CLASSES; cls++)
        ra->orders[cls].length = 0;
    ph_arena_init(&ra->output, &chosen, &ra->fault);
    ph_arena_init(&ra->scratch, &chosen, &ra->fault);
    return ra;
}

void phial_ra_free(phial_ra *ra)
{
    if (!ra)
        return;
    ph_arena_free(&ra->output);
    ph_arena_free(&ra->scratch);
    ra->scratch.memory.release(ra->scratch.memory.user, ra, sizeof *ra);
}

const char *phial_ra_error(const phial_ra *ra)
{
    return ra->fault.message;
}

uint32_t phial_ra_error_inst(const phial_ra *ra)
{
    return ra->fault.place;
}
