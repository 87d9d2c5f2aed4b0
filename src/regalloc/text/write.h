/* Writing the text format. */
#ifndef PHIAL_REGALLOC_TEXT_WRITE_H
#define PHIAL_REGALLOC_TEXT_WRITE_H

#include <phial/regalloc_text.h>

/* phial_ra_dump_v(), for whole structs. */
phial_status ph_ra_dump(phial_ra *ra, const phial_ra_func *func, const phial_ra_result *result,
                        const phial_ra_names *names, const phial_writer *writer,
                        phial_ra_dump_part part);

#endif
