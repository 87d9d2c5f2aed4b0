/* Stack maps: how a run time finds the references in compiled code's frames, and the values that a
 * guard reports. docs/collectors.md has the model and the format.
 *
 *     void *allocate(size_t size)                       called at a safepoint
 *     {
 *         phial_walk walk = phial_walk_from(PHIAL_CALLER(), phial_find_linked_map, NULL);
 *         for (void **root; (root = phial_next_root(&walk));)
 *             *root = forward(*root);
 *
 * All of this is inline, so a program that was compiled ahead of time needs no library. Nothing
 * allocates, locks or writes, but to its own arguments. <phial/jit.h> has the finder for a heap. */
#ifndef PHIAL_MAPS_H
#define PHIAL_MAPS_H

#include <string.h>

#include "common.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Finding a map -------------------------------------------------------------------------- */

#define PHIAL_MAPS_SECTION "phial_maps"
/* In COFF they are in this and "m", which a linker sorts between this and "a", and this and "z". */
#define PHIAL_MAPS_COFF_GROUP ".rdata$phial_maps_"

enum {
    PHIAL_MAPS_VERSION = 1,
    PHIAL_MAPS_ALIGN = 4,
    PHIAL_MAPS_HEADER_SIZE = 12, /* of a table: its version, its size and its number of sites */
    PHIAL_MAPS_SITE_SIZE = 8     /* the distance to a return address, and the offset of its map */
};

/* What is known of one safepoint or guard. It lasts as long as the code does. */
typedef struct phial_map phial_map;

/* Returns the map of the call that returns to this address, or NULL if it has none. */
typedef const phial_map *phial_map_finder(void *user, const void *return_address);

static inline uint32_t phial_maps_word(const uint8_t *at)
{
    uint32_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

static inline uintptr_t phial_maps_site_address(const uint8_t *site)
{
    return (uintptr_t)site + (uintptr_t)(intptr_t)(int32_t)phial_maps_word(site);
}

/* Searches one table, of version PHIAL_MAPS_VERSION. */
static inline const phial_map *phial_maps_search(const uint8_t *table, uintptr_t address)
{
    const uint8_t *site = table + PHIAL_MAPS_HEADER_SIZE;
    size_t count = phial_maps_word(table + 8);
    if (address < phial_maps_site_address(site) ||
        address > phial_maps_site_address(site + (count - 1) * PHIAL_MAPS_SITE_SIZE))
        return NULL;
    for (; count > 1; count -= count / 2)
        if (phial_maps_site_address(site + count / 2 * PHIAL_MAPS_SITE_SIZE) <= address)
            site += count / 2 * PHIAL_MAPS_SITE_SIZE;
    if (phial_maps_site_address(site) != address)
        return NULL;
    return (const phial_map *)(table + phial_maps_word(site + 4));
}

/* Looks in the contents of a section of maps, [start, end). Tables of other versions are passed
 * over. The time is linear in the number of tables, and logarithmic in their size. */
static inline const phial_map *phial_find_map(const void *start, const void *end,
                                              const void *return_address)
{
    const phial_map *map = NULL;
    for (const uint8_t *table = (const uint8_t *)start; !map && table != (const uint8_t *)end;) {
        uint32_t version = phial_maps_word(table); /* or 0, where a linker has padded */
        if (version == PHIAL_MAPS_VERSION)
            map = phial_maps_search(table, (uintptr_t)return_address);
        table += version ? phial_maps_word(table + 4) : sizeof version;
    }
    return map;
}

#if defined(__GNUC__) && (defined(__ELF__) || defined(__MACH__))
/* The linker defines these. */
#ifdef __ELF__
extern const uint8_t phial_linked_maps[] __asm__("__start_" PHIAL_MAPS_SECTION)
    __attribute__((weak));
extern const uint8_t phial_linked_maps_end[] __asm__("__stop_" PHIAL_MAPS_SECTION)
    __attribute__((weak));
#else
extern const uint8_t phial_linked_maps[] __asm__("section$start$__TEXT$__" PHIAL_MAPS_SECTION);
extern const uint8_t phial_linked_maps_end[] __asm__("section$end$__TEXT$__" PHIAL_MAPS_SECTION);
#endif

/* The finder for code that was linked with the file that names this. `user` is not read. */
static inline const phial_map *phial_find_linked_map(void *user, const void *return_address)
{
    (void)user;
    return phial_find_map(phial_linked_maps, phial_linked_maps_end, return_address);
}
#elif defined(__GNUC__) && defined(_WIN64)
static inline const phial_map *phial_find_linked_map(void *user, const void *return_address)
{
    __attribute__((section(PHIAL_MAPS_COFF_GROUP "a"))) static const uint32_t before = 0;
    __attribute__((section(PHIAL_MAPS_COFF_GROUP "z"))) static const uint32_t after = 0;
    const void *start = &before, *end = &after;
    (void)user;
    __asm__("" : "+r"(start), "+r"(end)); /* the compiler must not know what they point at */
    return phial_find_map(start, end, return_address);
}
#endif

/* ---- Frames --------------------------------------------------------------------------------- */

/* A function that is waiting for a call to return. */
typedef struct phial_frame {
    const void *return_address; /* of that call */
    void **pointer;             /* what its frame register held then */
} phial_frame;

/* A frame record is two words: the caller's frame pointer, and the return address. */
static inline void **phial_frame_record(phial_frame frame)
{
#ifdef __riscv
    return frame.pointer - 2;
#else
    return frame.pointer;
#endif
}

/* The frame that called one that has a map. */
static inline phial_frame phial_caller_of(phial_frame frame)
{
    void **record = phial_frame_record(frame);
    phial_frame caller = {record[1], (void **)record[0]};
    return caller;
}

/* For PHIAL_CALLER(). On RISC-V, gcc leaves the return address out of a leaf's record. */
static inline phial_frame phial_caller_in_c(const void *return_address, void **own_pointer)
{
#ifdef __riscv
    void *pointer = own_pointer[-1] == return_address ? own_pointer[-2] : own_pointer[-1];
#else
    void *pointer = own_pointer[0];
#endif
    phial_frame caller = {return_address, (void **)pointer};
    return caller;
}

#if defined(__GNUC__) && defined(_WIN64)
/* A CONTEXT and three functions, under names that leave <windows.h> out of it. */
typedef struct __attribute__((aligned(16))) phial_windows_context {
    char before[160];
    void **rbp;
    char between[80];
    const void *rip;
    char after[976];
} phial_windows_context;

void phial_windows_capture(phial_windows_context *context) __asm__("RtlCaptureContext");
void *phial_windows_look_up(const void *code, uint64_t *image,
                            void *history) __asm__("RtlLookupFunctionEntry");
void *phial_windows_unwind(unsigned handlers, uint64_t image, const void *code, void *entry,
                           phial_windows_context *context, void **data, uint64_t *frame,
                           void *pointers) __asm__("RtlVirtualUnwind");

/* For PHIAL_CALLER(). There, C's frame pointer need not point at a record. */
static inline phial_frame phial_caller_by_unwinding(const void *return_address)
{
    phial_windows_context context;
    phial_windows_capture(&context);
    while (context.rip != return_address) {
        uint64_t image, frame;
        void *data, *entry = phial_windows_look_up(context.rip, &image, NULL);
        phial_windows_unwind(0, image, context.rip, entry, &context, &data, &frame, NULL);
    }
    phial_frame caller = {return_address, context.rbp};
    return caller;
}
#endif

/* The frame that called this very function, under gcc or clang with any options. Use it in the
 * function that compiled code calls, and pass it down. It is good until that function returns. */
#ifdef _WIN64
#define PHIAL_CALLER() phial_caller_by_unwinding(__builtin_return_address(0))
#else
#define PHIAL_CALLER()                                                                             \
    phial_caller_in_c(__builtin_return_address(0), (void **)__builtin_frame_address(0))
#endif

/* ---- Roots ---------------------------------------------------------------------------------- */

/* Reads a LEB128 number. */
static inline uint64_t phial_maps_number(const uint8_t **at, bool is_signed)
{
    uint64_t number = 0;
    unsigned shift = 0;
    uint8_t byte;
    do {
        byte = *(*at)++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        shift += 7;
    } while (byte & 0x80);
    return is_signed && byte & 0x40 && shift < 64 ? number | UINT64_MAX << shift : number;
}

static inline void **phial_maps_place(const uint8_t **at, phial_frame frame)
{
    return phial_frame_record(frame) + (int64_t)phial_maps_number(at, true);
}

typedef struct phial_walk {
    phial_frame frame; /* that of the last root; in the end, the first that has no map */
    phial_map_finder *find;
    void *user;
    const uint8_t *next; /* NULL if `frame` has no map */
    uint64_t roots_left;
} phial_walk;

/* A walk of `frame` and its callers, up to the first call that is not a safepoint. */
static inline phial_walk phial_walk_from(phial_frame frame, phial_map_finder *find, void *user)
{
    phial_walk walk = {frame, find, user, (const uint8_t *)find(user, frame.return_address), 0};
    if (walk.next)
        walk.roots_left = phial_maps_number(&walk.next, false);
    return walk;
}

/* The next place that holds a live reference, or NULL if there are no more. Each comes once, and
 * may be written. It holds whatever the program assigned, so perhaps null or a tagged integer. */
static inline void **phial_next_root(phial_walk *walk)
{
    while (walk->next && walk->roots_left == 0)
        *walk = phial_walk_from(phial_caller_of(walk->frame), walk->find, walk->user);
    if (!walk->next)
        return NULL;
    walk->roots_left--;
    return phial_maps_place(&walk->next, walk->frame);
}

/* ---- Guards --------------------------------------------------------------------------------- */

typedef enum phial_guard_type {
    PHIAL_GUARD_WORD,
    PHIAL_GUARD_LONG,
    PHIAL_GUARD_SINGLE,
    PHIAL_GUARD_DOUBLE,
    PHIAL_GUARD_REFERENCE
} phial_guard_type;

/* Where a value was when the guard failed. */
typedef enum phial_guard_home {
    PHIAL_GUARD_CONSTANT,
    PHIAL_GUARD_SLOT,
    PHIAL_GUARD_REGISTER /* which the guard's exit has saved in the frame */
} phial_guard_home;

typedef struct phial_guard_value {
    phial_guard_type type;
    phial_guard_home home;
    unsigned reg;  /* as DWARF numbers it, if that is its home */
    void **place;  /* in the frame; NULL for a constant */
    uint64_t bits; /* as they are now; those of a word or a single are zero-extended */
} phial_guard_value;

typedef struct phial_guard_values {
    phial_frame frame;
    const uint8_t *next;
    uint64_t count; /* that are left */
} phial_guard_values;

/* The values of the guard whose handler `frame` has called. There are none for any other call. Its
 * references are also roots, so the handler may collect before it has read them all. */
static inline phial_guard_values phial_guard_values_of(phial_frame frame, phial_map_finder *find,
                                                       void *user)
{
    phial_walk walk = phial_walk_from(frame, find, user);
    for (; walk.roots_left; walk.roots_left--)
        phial_maps_number(&walk.next, true);
    phial_guard_values values = {frame, walk.next, 0};
    if (values.next)
        values.count = phial_maps_number(&values.next, false);
    return values;
}

/* Reads the next, in the order in which the guard lists them. Returns false if there is none. */
static inline bool phial_next_guard_value(phial_guard_values *values, phial_guard_value *value)
{
    if (values->count == 0)
        return false;
    values->count--;
    unsigned kind = *values->next++;
    value->type = (phial_guard_type)(kind & 15);
    value->home = (phial_guard_home)(kind >> 4);
    value->reg = value->home == PHIAL_GUARD_REGISTER ? *values->next++ : 0;
    value->place = NULL;
    if (value->home == PHIAL_GUARD_CONSTANT) {
        value->bits = phial_maps_number(&values->next, true);
    } else {
        value->place = phial_maps_place(&values->next, values->frame);
        memcpy(&value->bits, (const void *)value->place, sizeof value->bits);
    }
    if (value->type == PHIAL_GUARD_WORD || value->type == PHIAL_GUARD_SINGLE)
        value->bits &= UINT32_MAX;
    return true;
}

#ifdef __cplusplus
}
#endif

#endif
