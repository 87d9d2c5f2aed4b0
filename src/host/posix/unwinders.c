/* Every reference here is weak, so that the library still links with libc alone. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for RTLD_DEFAULT */
#include "host/unwinders.h"

#include <dlfcn.h>

/* NOLINTBEGIN(bugprone-reserved-identifier) */
__attribute__((weak)) void __register_frame_info(const void *table, void *node);
__attribute__((weak)) void *__deregister_frame_info(const void *table);
__attribute__((weak)) const void *_Unwind_Find_FDE(const void *address, void *bases);
__attribute__((weak)) void __register_frame(const void *record);
__attribute__((weak)) void __deregister_frame(const void *record);
__attribute__((weak)) void __unw_add_dynamic_fde(const void *record);
__attribute__((weak)) void __unw_remove_dynamic_fde(const void *record);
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

#ifndef __linux__
/* The libunwind of FreeBSD and OpenBSD hides its own names, and has all of libgcc's. Those for
 * tables do nothing, and __register_frame() takes one record. So this tries a table, whose one
 * record covers a byte of itself. */
static bool takes_tables(const struct libgcc *libgcc)
{
    enum { COVERED = 32 }; /* a distance of 0 would mark the record as deleted */
    static const _Alignas(8) uint8_t table[] = {
        16, 0, 0, 0, 0,  0, 0, 0, 1, 'z', 'R', 0, 1, 1, 0, 1, 0x1b, 0, 0, 0, /* a CIE */
        16, 0, 0, 0, 24, 0, 0, 0, 4, 0,   0,   0, 1, 0, 0, 0, 0,    0, 0, 0, /* an FDE */
        0,  0, 0, 0};
    struct libgcc_node node;
    void *bases[3];
    libgcc->add(table, &node);
    bool is_found = libgcc->find(table + COVERED, (void *)bases);
    libgcc->remove(table);
    return is_found;
}

static void find_disguised_libunwind(struct unwinders *unwinders)
{
    if (unwinders->add_record || (unwinders->num_libgccs && takes_tables(unwinders->libgccs)))
        return;
    if (__register_frame && __deregister_frame)
        *unwinders =
            (struct unwinders){.add_record = __register_frame, .remove_record = __deregister_frame};
}
#endif

void ph_find_unwinders(struct unwinders *unwinders)
{
    *unwinders = (struct unwinders){0};
    add_libgcc(unwinders,
               (struct libgcc){__register_frame_info, __deregister_frame_info, _Unwind_Find_FDE});
    if (__unw_add_dynamic_fde && __unw_remove_dynamic_fde) {
        unwinders->add_record = __unw_add_dynamic_fde;
        unwinders->remove_record = __unw_remove_dynamic_fde;
    }
#ifndef __linux__
    find_disguised_libunwind(unwinders);
#endif
#ifdef __GLIBC__
    open_libgcc(unwinders);
#endif
}
