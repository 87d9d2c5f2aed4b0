/* Every reference here is weak, so that the library still links with libc alone. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for RTLD_DEFAULT */
#include "host/unwinders.h"

#include <dlfcn.h>

/* NOLINTBEGIN(bugprone-reserved-identifier) */
__attribute__((weak)) void __register_frame_info(const void *table, void *node);
__attribute__((weak)) void *__deregister_frame_info(const void *table);
__attribute__((weak)) const void *_Unwind_Find_FDE(const void *address, void *bases);
__attribute__((weak)) void __unw_add_dynamic_fde(uintptr_t record);
__attribute__((weak)) void __unw_remove_dynamic_fde(uintptr_t record);
/* NOLINTEND(bugprone-reserved-identifier) */

static void add_libgcc(struct unwinders *unwinders, struct libgcc libgcc)
{
    bool is_known = unwinders->num_libgccs && unwinders->libgccs[0].add == libgcc.add;
    if (libgcc.add && libgcc.remove && libgcc.find && !is_known)
        unwinders->libgccs[unwinders->num_libgccs++] = libgcc;
}

#ifdef __GLIBC__
#pragma weak dlsym

static void find_function(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, (const void *)&address, sizeof address);
}

/* It stays open, as it does once glibc has needed it. To name dlopen() would make a static link
 * warn; there the program links the only unwinder. */
static void open_libgcc(struct unwinders *unwinders)
{
    void *(*open_library)(const char *name, int flags) = NULL;
    if (dlsym)
        find_function(RTLD_DEFAULT, "dlopen", (void *)&open_library);
    void *library = open_library ? open_library("libgcc_s.so.1", RTLD_LAZY) : NULL;
    if (!library)
        return;
    struct libgcc libgcc;
    find_function(library, "__register_frame_info", (void *)&libgcc.add);
    find_function(library, "__deregister_frame_info", (void *)&libgcc.remove);
    find_function(library, "_Unwind_Find_FDE", (void *)&libgcc.find);
    add_libgcc(unwinders, libgcc);
}
#endif

void ph_find_unwinders(struct unwinders *unwinders)
{
    *unwinders = (struct unwinders){0};
    add_libgcc(unwinders,
               (struct libgcc){__register_frame_info, __deregister_frame_info, _Unwind_Find_FDE});
#ifdef __GLIBC__
    open_libgcc(unwinders);
#endif
}

void ph_add_frame_table(const struct unwinders *unwinders, const void *table, const void *address,
                        struct registration *registration)
{
    for (uint32_t i = 0; i < unwinders->num_libgccs; i++) {
        void *bases[3];
        unwinders->libgccs[i].add(table, (void *)registration->nodes[i]);
        unwinders->libgccs[i].find(address, (void *)bases); /* the first search sorts */
    }
}

void ph_remove_frame_table(const struct unwinders *unwinders, const void *table)
{
    for (uint32_t i = 0; i < unwinders->num_libgccs; i++)
        unwinders->libgccs[i].remove(table);
}

void ph_add_frame_record(const void *record)
{
    if (__unw_add_dynamic_fde && __unw_remove_dynamic_fde)
        __unw_add_dynamic_fde((uintptr_t)record);
}

void ph_remove_frame_record(const void *record)
{
    if (__unw_remove_dynamic_fde)
        __unw_remove_dynamic_fde((uintptr_t)record);
}
