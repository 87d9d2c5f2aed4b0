/* phial_ra_check(): the stages, in order. */
#include "regalloc/check/check.h"

static void check_all(void *argument)
{
    ph_check_form(argument);
    ph_check_timeline(argument);
    ph_check_values(argument, NULL);
}

phial_status ph_ra_check(phial_ra *ra, const phial_ra_func *func, const phial_ra_result *result)
{
    struct checker checker = {.ra = ra, .func = func, .result = result};
    return ph_attempt(&ra->fault, check_all, &checker);
}
