#ifndef PHIAL_DRIVER_PROFILE_WINDOWS_H
#define PHIAL_DRIVER_PROFILE_WINDOWS_H

#include "obj/bytes.h"

/* Appends IL that has $phial.collect fill $phial.record at exit, and adds that to the file.
 * `at_exit` names the C library's function that takes such a request. */
void ph_put_saving_for_windows(struct buffer *out, const char *at_exit);

#endif
