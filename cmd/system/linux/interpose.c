/* A shared library reaches its variables through cells that the dynamic linker fills, and the
 * program's definition comes first. The cells were filled before this program existed, so those
 * that it would have won are filled again. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for dl_iterate_phdr() */
#include "../interpose.h"

#include <errno.h>
#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../../common.h"

struct library {
    uintptr_t base;
    const Elf64_Rela *relocations;
    size_t num_relocations;
    const Elf64_Sym *symbols;
    const char *names;
    uintptr_t read_only, end_of_read_only; /* what was protected once it had been relocated */
};

static void *pointer_to(uintptr_t address)
{
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static uintptr_t page_of(uintptr_t address)
{
    return address & -(uintptr_t)sysconf(_SC_PAGESIZE);
}

/* On some systems, the dynamic linker has added the base already. */
static const void *table_of(const struct library *library, const Elf64_Dyn *entry)
{
    uintptr_t address = entry->d_un.d_ptr;
    return pointer_to(address < library->base ? library->base + address : address);
}

static void find_tables(struct library *library, const Elf64_Dyn *entry)
{
    for (; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_RELA)
            library->relocations = table_of(library, entry);
        else if (entry->d_tag == DT_RELASZ)
            library->num_relocations = entry->d_un.d_val / sizeof(Elf64_Rela);
        else if (entry->d_tag == DT_SYMTAB)
            library->symbols = table_of(library, entry);
        else if (entry->d_tag == DT_STRTAB)
            library->names = table_of(library, entry);
    }
}

static struct library describe(const struct dl_phdr_info *info)
{
    struct library library = {.base = info->dlpi_addr};
    for (unsigned i = 0; i < info->dlpi_phnum; i++) {
        uintptr_t start = library.base + info->dlpi_phdr[i].p_vaddr;
        if (info->dlpi_phdr[i].p_type == PT_DYNAMIC) {
            find_tables(&library, pointer_to(start));
        } else if (info->dlpi_phdr[i].p_type == PT_GNU_RELRO) {
            library.read_only = page_of(start);
            library.end_of_read_only = page_of(start + info->dlpi_phdr[i].p_memsz);
        }
    }
    return library;
}

/* Returns false, with errno set, if it cannot. */
static bool fill_cell(const struct library *library, uintptr_t cell, uintptr_t value)
{
    bool is_protected = cell >= library->read_only && cell < library->end_of_read_only;
    void *page = pointer_to(page_of(cell));
    if (is_protected && mprotect(page, 1, PROT_READ | PROT_WRITE) != 0)
        return false;
    memcpy(pointer_to(cell), &value, sizeof value);
    return !is_protected || mprotect(page, 1, PROT_READ) == 0;
}

/* The library would have written to the program's variable as it started. Any name that is
 * reserved to it may be such a one. */
static bool is_set_at_start(const char *name)
{
    return name[0] == '_' || strcmp(name, "program_invocation_name") == 0 ||
           strcmp(name, "program_invocation_short_name") == 0;
}

static int interpose_in(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    const phial_code *program = *(const phial_code **)argument;
    struct library library = describe(info);
    bool is_the_command = !info->dlpi_name[0];
    if (is_the_command || !library.relocations || !library.symbols || !library.names)
        return 0;
    for (size_t i = 0; i < library.num_relocations; i++) {
        const Elf64_Rela *relocation = &library.relocations[i];
        const Elf64_Sym *symbol = &library.symbols[ELF64_R_SYM(relocation->r_info)];
        const char *name = library.names + symbol->st_name;
        bool is_variable = ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT;
        void *own = is_variable ? phial_code_data(program, name) : NULL;
        if (!own)
            continue;
        if (is_set_at_start(name))
            die("under --run, the program cannot export $%s: %s has started with its own", name,
                info->dlpi_name);
        if (!fill_cell(&library, library.base + relocation->r_offset,
                       (uintptr_t)own + (uintptr_t)relocation->r_addend))
            die("cannot make %s use the program's $%s: %s", info->dlpi_name, name, strerror(errno));
    }
    return 0;
}

void interpose_variables(const phial_code *program)
{
    dl_iterate_phdr(interpose_in, (void *)&program);
}
