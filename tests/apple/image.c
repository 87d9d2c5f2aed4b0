/* Mapping an executable, and following the opcodes of its LC_DYLD_INFO. */
#define _DEFAULT_SOURCE
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "loader.h"

#define MH_MAGIC_64 0xfeedfacf
#define LC_SEGMENT_64 0x19u
#define LC_FUNCTION_STARTS 0x26u
#define LC_DYLD_INFO_ONLY 0x80000022u
#define LC_MAIN 0x80000028u

enum { S_MOD_INIT = 0x09, S_MOD_TERM = 0x0a, S_THREAD_REGULAR = 0x11, S_THREAD_ZEROFILL = 0x12 };
enum { SG_READ_ONLY = 0x10 }; /* once it has been bound */
enum { MAX_SEGMENTS = 16, POINTER_SIZE = 8, APPLE_PAGE_SIZE = 16384 };

struct header {
    uint32_t magic, cpu_type, cpu_subtype, file_type, num_commands, commands_size, flags, reserved;
};

struct command {
    uint32_t kind, size;
};

struct segment {
    struct command command;
    char name[16];
    uint64_t address, size, offset, file_size;
    uint32_t max_protection, protection, num_sections, flags;
};

struct section {
    char name[16], segment[16];
    uint64_t address, size;
    uint32_t offset, align, relocs, num_relocs, flags, reserved[3];
};

struct dyld_info {
    struct command command;
    struct {
        uint32_t offset, size;
    } rebases, binds, weak_binds, lazy_binds;
};

struct linker_data {
    struct command command;
    uint32_t offset, size;
};

struct entry_point {
    struct command command;
    uint64_t offset;
};

struct image image;

static const uint8_t *file;
static const struct segment *segments[MAX_SEGMENTS];
static unsigned num_segments;
static uintptr_t slide;
static const struct linker_data *function_starts;

static uint8_t *in_memory(uint64_t address)
{
    return (uint8_t *)(address + slide);
}

/* ---- Segments ------------------------------------------------------------------------------- */

static void note_section(const struct section *section)
{
    struct span span = {in_memory(section->address), section->size};
    unsigned type = section->flags & 0xff;
    if (type == S_MOD_INIT) {
        image.initialisers = span;
    } else if (type == S_MOD_TERM) {
        image.finalisers = span;
    } else if (type == S_THREAD_REGULAR || type == S_THREAD_ZEROFILL) {
        if (!image.thread_data.start)
            image.thread_data.start = span.start;
        image.thread_data.size = (size_t)(span.start - image.thread_data.start) + span.size;
    } else if (strncmp(section->name, "__text", sizeof section->name) == 0) {
        image.text = span;
    } else if (strncmp(section->name, "__unwind_info", sizeof section->name) == 0) {
        image.unwind_info = span;
    } else if (strncmp(section->name, "__eh_frame", sizeof section->name) == 0) {
        image.frames = span;
    }
}

/* The first is __PAGEZERO. */
static void map_segments(void)
{
    const struct segment *last = segments[num_segments - 1];
    size_t size = last->address + last->size - segments[1]->address + 2 * APPLE_PAGE_SIZE;
    uint8_t *room = mmap(NULL, size, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED)
        fail("cannot map %zu bytes", size);
    image.base = room + -(uintptr_t)room % APPLE_PAGE_SIZE;
    slide = (uintptr_t)image.base - segments[1]->address;
    for (unsigned i = 1; i < num_segments; i++) {
        memcpy(in_memory(segments[i]->address), file + segments[i]->offset, segments[i]->file_size);
        for (uint32_t k = 0; k < segments[i]->num_sections; k++)
            note_section((const struct section *)(segments[i] + 1) + k);
    }
}

/* Mach's bits are those of POSIX. */
static void protect_segments(void)
{
    __builtin___clear_cache((char *)image.base, (char *)image.base + segments[1]->size);
    for (unsigned i = 1; i < num_segments; i++)
        if (mprotect(in_memory(segments[i]->address), segments[i]->size,
                     segments[i]->flags & SG_READ_ONLY ? PROT_READ
                                                       : (int)segments[i]->protection) != 0)
            fail("cannot protect %.16s", segments[i]->name);
}

/* ---- Pointers ------------------------------------------------------------------------------- */

/* Each opcode has an operand in its low four bits. */
struct cursor {
    const uint8_t *next, *end;
    uint8_t *field;
};

static uint64_t read_leb(struct cursor *c, bool is_signed)
{
    uint64_t value = 0;
    unsigned shift = 0, byte;
    do {
        byte = *c->next++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        shift += 7;
    } while (byte & 0x80);
    return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}

static void set_field(struct cursor *c, unsigned segment)
{
    c->field = in_memory(segments[segment]->address + read_leb(c, false));
}

static void advance(struct cursor *c, uint64_t distance)
{
    c->field = (uint8_t *)((uintptr_t)c->field + distance);
}

static void rebase_fields(struct cursor *c, uint64_t count, uint64_t gap)
{
    for (; count; count--, advance(c, POINTER_SIZE + gap)) {
        uintptr_t address;
        memcpy(&address, c->field, sizeof address);
        address += slide;
        memcpy(c->field, &address, sizeof address);
    }
}

static void rebase(struct cursor c)
{
    enum { DONE, TYPE, SEGMENT, ADD, ADD_SCALED, DO_FEW, DO_MANY, DO_AND_ADD, DO_SKIPPING };
    while (c.next != c.end) {
        unsigned opcode = *c.next >> 4, operand = *c.next++ & 15;
        if (opcode == SEGMENT) {
            set_field(&c, operand);
        } else if (opcode == ADD || opcode == ADD_SCALED) {
            advance(&c, opcode == ADD ? read_leb(&c, false) : (uint64_t)operand * POINTER_SIZE);
        } else if (opcode >= DO_FEW) {
            uint64_t count = opcode == DO_FEW       ? operand
                             : opcode == DO_AND_ADD ? 1
                                                    : read_leb(&c, false);
            rebase_fields(&c, count, opcode >= DO_AND_ADD ? read_leb(&c, false) : 0);
        }
    }
}

struct import {
    const char *name;
    bool is_weak;
    uint64_t addend;
};

static void bind_fields(struct cursor *c, const struct import *import, uint64_t count, uint64_t gap)
{
    void *found = find_import(import->name);
    if (!found && !import->is_weak)
        fail("%s is not defined", import->name);
    uintptr_t address = (uintptr_t)found + import->addend;
    for (; count; count--, advance(c, POINTER_SIZE + gap))
        memcpy(c->field, &address, sizeof address);
}

static void bind(struct cursor c)
{
    /* clang-format off */
    enum {
        DONE, LIBRARY, FAR_LIBRARY, SPECIAL_LIBRARY, SYMBOL, TYPE, ADDEND, SEGMENT, ADD,
        DO, DO_AND_ADD, DO_AND_ADD_SCALED, DO_SKIPPING
    };
    /* clang-format on */
    struct import import = {"", false, 0};
    while (c.next != c.end) {
        unsigned opcode = *c.next >> 4, operand = *c.next++ & 15;
        if (opcode == FAR_LIBRARY) {
            read_leb(&c, false);
        } else if (opcode == SYMBOL) {
            import.name = (const char *)c.next;
            import.is_weak = operand & 1;
            c.next += strlen(import.name) + 1;
        } else if (opcode == ADDEND) {
            import.addend = read_leb(&c, true);
        } else if (opcode == SEGMENT) {
            set_field(&c, operand);
        } else if (opcode == ADD) {
            advance(&c, read_leb(&c, false));
        } else if (opcode == DO || opcode == DO_AND_ADD_SCALED) {
            bind_fields(&c, &import, 1, (uint64_t)operand * POINTER_SIZE);
        } else if (opcode == DO_AND_ADD || opcode == DO_SKIPPING) {
            uint64_t count = opcode == DO_SKIPPING ? read_leb(&c, false) : 1;
            bind_fields(&c, &import, count, read_leb(&c, false));
        }
    }
}

static struct cursor opcodes_at(uint32_t offset, uint32_t size)
{
    return (struct cursor){file + offset, file + offset + size, image.base};
}

/* The file lists the distance from each to the next. */
bool starts_function(const void *address)
{
    struct cursor c = opcodes_at(function_starts->offset, function_starts->size);
    while (c.next != c.end && c.field < (const uint8_t *)address)
        advance(&c, read_leb(&c, false));
    return c.field == address;
}

/* ---- The file ------------------------------------------------------------------------------- */

static const struct header *map_file(const char *path)
{
    struct stat status;
    int descriptor = open(path, O_RDONLY);
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        fail("cannot open %s", path);
    file = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (file == MAP_FAILED || ((const struct header *)file)->magic != MH_MAGIC_64)
        fail("%s is not a Mach-O file", path);
    close(descriptor);
    return (const struct header *)file;
}

/* A weak definition has no rival, and the linker has already bound all that refers to it. */
void *load_image(const char *path)
{
    const struct header *header = map_file(path);
    const struct dyld_info *info = NULL;
    const struct entry_point *entry = NULL;
    const struct command *command = (const struct command *)(header + 1);
    for (uint32_t i = 0; i < header->num_commands; i++) {
        if (command->kind == LC_SEGMENT_64 && num_segments < MAX_SEGMENTS)
            segments[num_segments++] = (const struct segment *)command;
        else if (command->kind == LC_DYLD_INFO_ONLY)
            info = (const struct dyld_info *)command;
        else if (command->kind == LC_FUNCTION_STARTS)
            function_starts = (const struct linker_data *)command;
        else if (command->kind == LC_MAIN)
            entry = (const struct entry_point *)command;
        command = (const struct command *)((const uint8_t *)command + command->size);
    }
    if (!info || !entry || !function_starts || num_segments < 2 || num_segments == MAX_SEGMENTS)
        fail("%s is not an executable that was linked with -no_fixup_chains", path);
    map_segments();
    rebase(opcodes_at(info->rebases.offset, info->rebases.size));
    bind(opcodes_at(info->binds.offset, info->binds.size));
    bind(opcodes_at(info->lazy_binds.offset, info->lazy_binds.size));
    protect_segments();
    return image.base + entry->offset;
}
