#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */
#include "mach/agreement.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "mach/emit/emit.h"
#include "obj/format.h"

enum { NO_TOOLS_STATUS = 77 };

/* Defines the two symbols, and puts the linked program in the place of the object. */
static const char link_command[] =
    "printf '.globl plain, local\\n.data\\nplain: .quad 0\\n.section .tbss\\nlocal: .quad 0\\n' |"
    " ${prefix}as $options -o names.o && ${prefix}ld -x -e0 -o linked $name.o names.o && mv linked "
    "$name.o &&";

static uint32_t find_symbol(const struct module *module, struct string name)
{
    uint32_t i = 0;
    while (!string_equal(module->symbols.at[i].name, name))
        i++;
    return i;
}

struct agreement *begin_agreement(void)
{
    struct parsed *parsed = parse_il("export function $rows() {\n"
                                     "@start\n"
                                     "\tstorel $plain, thread $local\n"
                                     "\tret\n"
                                     "}\n");
    struct agreement *agreement = NEW(&parsed->arena, struct agreement, 1);
    *agreement = (struct agreement){.parsed = parsed, .code = {.arena = &parsed->arena}};
    agreement->symbol = find_symbol(&parsed->module, STRING("plain"));
    agreement->thread_symbol = find_symbol(&parsed->module, STRING("local"));
    return agreement;
}

static bool write_to_file(void *file, const void *bytes, size_t size)
{
    return fwrite(bytes, 1, size, file) == size;
}

static void write_output(const struct agreement *agreement, const struct target *target,
                         const struct output_form *form, const char *folder, const char *name)
{
    char path[256];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "wb");
    if (!file)
        abort();
    struct arena *arena = &agreement->parsed->arena;
    const struct module *module = &agreement->parsed->module;
    struct code code = agreement->code;
    code.insns.at = NEW_COPY(arena, struct insn, code.insns.at, code.insns.count);

    phial_writer writer = {write_to_file, file};
    struct object *object = ph_object_open(arena, module, target->object, form, &writer);
    struct piece *piece = ph_piece_begin(arena, object, module->definitions.at, code.num_labels);
    ph_emit_code(&code, target->isa, piece);
    ph_piece_end(piece);
    ph_object_add_piece(object, piece);
    ph_object_finish(object);
    fclose(file);
}

enum verdict end_agreement(struct agreement *agreement, const struct target *target,
                           const char *tool_prefix, const char *as_options)
{
    char folder[] = "/tmp/phial-rows-XXXXXX", command[1024];
    if (!mkdtemp(folder))
        abort();
    write_output(agreement, target, &ph_assembly_form, folder, "printed.s");
    write_output(agreement, target, target->object->format->file_form, folder, "encoded.o");
    bool links = agreement->links;
    free_parsed(agreement->parsed);

    snprintf(command, sizeof command,
             "cd %s && trap 'rm -r %s' EXIT && prefix='%s' options='%s' &&"
             " { command -v ${prefix}as >/dev/null || exit %d; } &&"
             " ${prefix}as $options -o printed.o printed.s && for name in printed encoded; do %s"
             "   ${prefix}objdump -drw $name.o | sed '1,/<rows>:/d' >$name.txt; done &&"
             " test -s printed.txt && { cmp -s printed.txt encoded.txt ||"
             "   { diff printed.txt encoded.txt | head -n 5;"
             "     diff encoded.txt printed.txt | head -n 5; exit 1; }; }",
             folder, folder, tool_prefix, as_options, NO_TOOLS_STATUS, links ? link_command : "");
    int status = system(command);
    if (status == 0)
        return AGREES;
    return WIFEXITED(status) && WEXITSTATUS(status) == NO_TOOLS_STATUS ? LACKS_TOOLS : DIFFERS;
}
