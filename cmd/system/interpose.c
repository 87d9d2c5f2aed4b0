/* On macOS and Windows a library always uses its own variables. On the BSDs it would use those of a
 * linked program, but is left to its own. */
#include "interpose.h"

void interpose_variables(const phial_code *program)
{
    (void)program;
}
