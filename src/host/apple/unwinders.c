/* Every process has the system's libunwind. */
#include "host/unwinders.h"

/* NOLINTBEGIN(bugprone-reserved-identifier) */
void __register_frame(const void *record);
void __deregister_frame(const void *record);
/* NOLINTEND(bugprone-reserved-identifier) */

void ph_find_unwinders(struct unwinders *unwinders)
{
    *unwinders =
        (struct unwinders){.add_record = __register_frame, .remove_record = __deregister_frame};
}
