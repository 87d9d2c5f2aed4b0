/* Every process has the system's libunwind.
 *
 * On Apple's processors it reads the header of the image that a frame is in, to learn whether the
 * return address is signed. Since macOS 14 it crashes if there is none, unless a *finder* supplies
 * one. Finders are asked only about addresses that dyld does not know. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for RTLD_DEFAULT */
#include "host/unwinders.h"

#include <dlfcn.h>

#include "host/process.h"

/* NOLINTBEGIN(bugprone-reserved-identifier) */
void __register_frame(const void *record);
void __deregister_frame(const void *record);
/* NOLINTEND(bugprone-reserved-identifier) */

/* libunwind's unw_dynamic_unwind_sections, which no header of the system declares. */
struct image_tables {
    const void *header;
    struct {
        const void *start;
        size_t size;
    } dwarf, compact;
};

typedef int finder(uintptr_t address, struct image_tables *found);

/* With no table, libunwind goes on to the records that have been registered. */
static int find_image(uintptr_t address, struct image_tables *found)
{
    enum { CPU_TYPE_ARM64 = 0x0100000c, CPU_SUBTYPE_ARM64_ALL = 0, MH_DYLIB = 6 };
    static const uint32_t header[8] = {0xfeedfacf, CPU_TYPE_ARM64, CPU_SUBTYPE_ARM64_ALL, MH_DYLIB};
    (void)address;
    *found = (struct image_tables){.header = header};
    return true;
}

/* Calls the function of that name, if the system has it. It refuses to add a finder twice, or to
 * remove one that it lacks, and neither does harm. */
static void pass_finder_to(const char *name)
{
    if (strcmp(ph_host_target_name(), "arm64_apple") != 0)
        return;
    int (*function)(finder *);
    void *address = dlsym(RTLD_DEFAULT, name);
    memcpy((void *)&function, (const void *)&address, sizeof address);
    if (function)
        function(find_image);
}

/* The library may be unloaded. */
__attribute__((destructor)) static void remove_finder(void)
{
    pass_finder_to("__unw_remove_find_dynamic_unwind_sections");
}

void ph_find_unwinders(struct unwinders *unwinders)
{
    pass_finder_to("__unw_add_find_dynamic_unwind_sections");
    *unwinders =
        (struct unwinders){.add_record = __register_frame, .remove_record = __deregister_frame};
}
