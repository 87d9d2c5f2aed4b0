/* The IL that is appended to a module that counts, so that it has nothing more to link.
 *
 * Each unit writes a record of its own and knows of no other. The record goes to the end of the
 * file in one write, so units, runs and concurrent processes all add to it without a lock.
 *
 * A program may have functions of its own with the C library's names. Its local ones are renamed
 * out of the way. As for those that it exports, the runtime calls few, avoids common ones such as
 * `open`, `write` and `malloc`, and has a second choice for each. */
#include "driver/profile/profile.h"

#include "driver/profile/windows.h"
#include "obj/bytes.h"

/* Copies the directory, appends each count as LEB128, and seals the record. A counter is read once,
 * so the record is sound even while other threads run on. */
static void put_collect(struct buffer *out, size_t directory_size, uint64_t num_counters)
{
    ph_put_format(out,
                  "function l $phial.collect(l %%record) {\n"
                  "@start\n"
                  "  %%i =l copy 0\n"
                  "@copy\n"
                  "  %%from =l add $phial.directory, %%i\n"
                  "  %%at =l add %%record, %%i\n"
                  "  %%byte =l loadub %%from\n"
                  "  storeb %%byte, %%at\n"
                  "  %%i =l add %%i, 1\n"
                  "  %%more =w cultl %%i, %zu\n"
                  "  jnz %%more, @copy, @copied\n"
                  "@copied\n"
                  "  %%at =l add %%at, 1\n"
                  "  %%counter =l copy $phial.counters\n"
                  "  %%end =l add %%counter, %ju\n",
                  directory_size, (uintmax_t)(num_counters * sizeof(uint64_t)));
    put_text(out, "@next\n"
                  "  %more =w cultl %counter, %end\n"
                  "  jnz %more, @read, @seal\n"
                  "@read\n"
                  "  %count =l loadl %counter\n"
                  "  %counter =l add %counter, 8\n"
                  "@digit\n"
                  "  %more =w cugtl %count, 127\n"
                  "  %flag =w shl %more, 7\n"
                  "  %digit =w or %count, %flag\n"
                  "  storeb %digit, %at\n"
                  "  %at =l add %at, 1\n"
                  "  %count =l shr %count, 7\n"
                  "  jnz %more, @digit, @next\n");
    ph_put_format(out,
                  "@seal\n"
                  "  %%size =l sub %%at, %%record\n"
                  "  %%size =l add %%size, %d\n"
                  "  %%field =l add %%record, %d\n"
                  "  storel %%size, %%field\n"
                  "  %%hash =l copy %ju\n"
                  "@hash\n"
                  "  %%byte =l loadub %%record\n"
                  "  %%hash =l xor %%hash, %%byte\n"
                  "  %%hash =l mul %%hash, %ju\n"
                  "  %%record =l add %%record, 1\n"
                  "  %%more =w cultl %%record, %%at\n"
                  "  jnz %%more, @hash, @done\n"
                  "@done\n"
                  "  storel %%hash, %%at\n"
                  "  ret %%size\n"
                  "}\n",
                  PROFILE_TRAILER_SIZE, PROFILE_SIZE_AT, (uintmax_t)HASH_START,
                  (uintmax_t)HASH_FACTOR);
}

/* Linux's PATH_MAX. A folder and a path that are joined and cut at twice this are still refused. */
enum { PATH_SIZE = 4096 };

static bool is_exported(const struct module *module, const char *name)
{
    struct string wanted = string_of(name);
    for (definition_index d = 0; d < module->definitions.count; d++) {
        const struct definition *definition = &module->definitions.at[d];
        if ((definition->exported || definition->common) &&
            string_equal(module->symbols.at[definition->symbol].name, wanted))
            return true;
    }
    return false;
}

/* Ends an instruction with a call of the library's `name`; or with the call `otherwise`, if the
 * module has taken that name. */
static void put_call(struct buffer *out, const struct module *module, const char *name,
                     const char *arguments, const char *otherwise)
{
    if (is_exported(module, name))
        ph_put_format(out, " call %s\n", otherwise);
    else
        ph_put_format(out, " call $%s(%s)\n", name, arguments);
}

/* Notes the current folder, before any constructor of the program's can leave it. */
static void put_start(struct buffer *out, const struct module *module)
{
    ph_put_format(out, "data $phial.whole = { z %d }\n", 2 * PATH_SIZE + 1);
    put_text(out, "data $phial.here = { b \".\", b 0 }\n"
                  "section \".init_array.00000\" \"aw\" data $phial.entry = { l $phial.start }\n"
                  "function $phial.start() {\n"
                  "@start\n");
    ph_put_format(out, "  %%size =l copy %d\n  %%folder =l", PATH_SIZE);
    put_call(out, module, "getcwd", "l $phial.whole, l %size",
             "$realpath(l $phial.here, l $phial.whole)");
    put_text(out, "  %ok =w cnel %folder, 0\n"
                  "  jnz %ok, @done, @unknown\n"
                  "@unknown\n"
                  "  storeb 0, $phial.whole\n"
                  "@done\n"
                  "  ret\n"
                  "}\n");
}

/* Joins a relative path to that folder, if it is known. */
static void put_resolve(struct buffer *out)
{
    ph_put_format(out,
                  "function l $phial.resolve(l %%path) {\n"
                  "@start\n"
                  "  %%at =l copy $phial.whole\n"
                  "  %%end =l add %%at, %d\n"
                  "  %%byte =w loadub %%path\n"
                  "  %%is_absolute =w ceqw %%byte, %d\n"
                  "  jnz %%is_absolute, @as_given, @relative\n"
                  "@relative\n"
                  "  %%byte =w loadub %%at\n"
                  "  jnz %%byte, @skip, @as_given\n"
                  "@skip\n"
                  "  %%at =l add %%at, 1\n"
                  "  %%byte =w loadub %%at\n"
                  "  jnz %%byte, @skip, @slash\n"
                  "@slash\n"
                  "  %%byte =w copy %d\n",
                  2 * PATH_SIZE, '/', '/');
    put_text(out, "@append\n"
                  "  storeb %byte, %at\n"
                  "  %at =l add %at, 1\n"
                  "  %byte =w loadub %path\n"
                  "  %path =l add %path, 1\n"
                  "  %fits =w cultl %at, %end\n"
                  "  %more =w mul %byte, %fits\n"
                  "  jnz %more, @append, @joined\n"
                  "@joined\n"
                  "  storeb 0, %at\n"
                  "  ret $phial.whole\n"
                  "@as_given\n"
                  "  ret %path\n"
                  "}\n");
}

/* Its priority has it run after the program's own destructors. */
static void put_save(struct buffer *out, const struct module *module)
{
    put_text(out, "data $phial.variable = { b \"" PHIAL_PROFILE_VARIABLE "\", b 0 }\n"
                  "data $phial.path = { b \"" PHIAL_PROFILE_PATH "\", b 0 }\n"
                  "data $phial.mode = { b \"ab\", b 0 }\n"
                  "data $phial.format = { b \"%s\", b 0 }\n"
                  "section \".fini_array.00100\" \"aw\" data $phial.exit = { l $phial.save }\n"
                  "function $phial.save() {\n"
                  "@start\n"
                  "  %path =l");
    put_call(out, module, "getenv", "l $phial.variable", "$secure_getenv(l $phial.variable)");
    put_text(out, "  %ok =w cnel %path, 0\n"
                  "  jnz %ok, @given, @default\n"
                  "@given\n"
                  "  %ok =w loadub %path\n"
                  "  jnz %ok, @open, @default\n"
                  "@default\n"
                  "  %path =l copy $phial.path\n"
                  "@open\n"
                  "  %whole =l call $phial.resolve(l %path)\n"
                  "  %file =l");
    put_call(out, module, "fopen", "l %whole, l $phial.mode", "$fopen64(l %whole, l $phial.mode)");
    put_text(out, "  %ok =w cnel %file, 0\n"
                  "  jnz %ok, @write, @fail\n"
                  "@write\n");
    put_call(out, module, "setbuf", "l %file, l 0", "$setbuffer(l %file, l 0, l 0)");
    put_text(out, "  %size =l call $phial.collect(l $phial.record)\n"
                  "  %written =l");
    put_call(out, module, "fwrite", "l $phial.record, l %size, l 1, l %file",
             "$fwrite_unlocked(l $phial.record, l %size, l 1, l %file)");
    put_text(out, "  %status =w");
    put_call(out, module, "fclose", "l %file", "$fflush_unlocked(l %file)");
    put_text(out, "  %closed =w ceqw %status, 0\n"
                  "  %ok =w and %written, %closed\n"
                  "  jnz %ok, @done, @fail\n"
                  "@fail\n");
    put_call(out, module, "perror", "l %path", "$warn(l $phial.format, ..., l %path)");
    put_text(out, "@done\n"
                  "  ret\n"
                  "}\n");
}

/* All of a record that comes before the counts, with its size left 0. */
static void put_directory(struct buffer *out, const struct identity *functions, uint32_t count)
{
    put_string(out, STRING(PHIAL_PROFILE_MAGIC));
    put_le(out, PROFILE_VERSION, 4);
    put_le(out, count, 4);
    put_le(out, 0, 8);
    for (uint32_t i = 0; i < count; i++) {
        put_le(out, functions[i].unit, 8);
        put_le(out, functions[i].fingerprint, 8);
        put_le(out, functions[i].num_counters, 4);
        put_le(out, functions[i].name.length, 4);
        put_string(out, functions[i].name);
    }
}

struct source ph_write_runtime(const struct module *module, const struct identity *functions,
                               uint32_t count, enum keeping keeping, struct arena *arena)
{
    struct buffer directory = {.arena = arena}, out = {.arena = arena};
    put_directory(&directory, functions, count);
    uint64_t num_counters = 0;
    for (uint32_t i = 0; i < count; i++)
        num_counters += functions[i].num_counters;

    ph_put_format(&out, "data $phial.counters = align 8 { z %ju }\n",
                  (uintmax_t)(MAX(num_counters, 1) * sizeof(uint64_t)));
    put_text(&out, "data $phial.directory = { b");
    for (const char *at = directory.start; at != directory.next; at++) {
        put_char(&out, ' ');
        put_unsigned(&out, (unsigned char)*at);
    }
    put_text(&out, " }\n");

    if (keeping != KEEP_IN_MEMORY) {
        ph_put_format(&out, "data $phial.record = { z %ju }\n",
                      (uintmax_t)record_room(buffer_size(&directory), num_counters));
        put_collect(&out, buffer_size(&directory), num_counters);
    }
    if (keeping == KEEP_BY_KERNEL32) {
        ph_put_saving_for_windows(&out, is_exported(module, "atexit") ? "_onexit" : "atexit");
    } else if (keeping == KEEP_BY_LIBC) {
        put_start(&out, module);
        put_resolve(&out);
        put_save(&out, module);
    } else if (is_exported(module, COUNTER_TABLE_NAME)) {
        ph_fail(arena->fault, PHIAL_ERR_INPUT, NONE,
                "code in memory that counts cannot export $" COUNTER_TABLE_NAME);
    } else {
        ph_put_format(&out,
                      "export data $" COUNTER_TABLE_NAME
                      " = { l $phial.directory %zu $phial.counters %ju }\n",
                      buffer_size(&directory), (uintmax_t)num_counters);
    }
    return ph_source_open(arena->fault, "<profile runtime>", out.start, buffer_size(&out));
}
