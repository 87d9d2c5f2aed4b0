/* The IL that is appended to a module that counts, so that it has nothing more to link.
 *
 * Each unit writes a record of its own and knows of no other. The record goes to the end of the
 * file in one write, so units, runs and concurrent processes all add to it without a lock. Only
 * functions that ISO C reserves are called: a program may have an `open` or a `write`
 * of its own. */
#include "driver/profile/profile.h"

#include "obj/bytes.h"

/* Copies the directory, appends each count as LEB128, and seals the record. A counter is read once,
 * so the record is sound even while other threads run on. */
static void put_collect(struct buffer *out, size_t directory_size, uint64_t num_counters)
{
    ph_put_format(out,
                  "function l $phial.collect(l %%record) {\n"
                  "@start\n"
                  "  blit $phial.directory, %%record, %zu\n"
                  "  %%at =l add %%record, %zu\n"
                  "  %%counter =l copy $phial.counters\n"
                  "  %%end =l add %%counter, %ju\n",
                  directory_size, directory_size, (uintmax_t)(num_counters * sizeof(uint64_t)));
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

/* Its priority has it run after the program's own destructors. */
static void put_save(struct buffer *out, uint64_t room)
{
    put_text(out, "data $phial.variable = { b \"" PHIAL_PROFILE_VARIABLE "\", b 0 }\n"
                  "data $phial.path = { b \"" PHIAL_PROFILE_PATH "\", b 0 }\n"
                  "data $phial.mode = { b \"ab\", b 0 }\n"
                  "section \".fini_array.00100\" \"aw\" data $phial.exit = { l $phial.save }\n"
                  "function $phial.save() {\n"
                  "@start\n"
                  "  %path =l call $getenv(l $phial.variable)\n"
                  "  %ok =w cnel %path, 0\n"
                  "  jnz %ok, @given, @default\n"
                  "@given\n"
                  "  %ok =w loadub %path\n"
                  "  jnz %ok, @allocate, @default\n"
                  "@default\n"
                  "  %path =l copy $phial.path\n"
                  "@allocate\n");
    ph_put_format(out, "  %%record =l call $malloc(l %ju)\n", (uintmax_t)room);
    put_text(out, "  %ok =w cnel %record, 0\n"
                  "  jnz %ok, @open, @fail\n"
                  "@open\n"
                  "  %file =l call $fopen(l %path, l $phial.mode)\n"
                  "  %ok =w cnel %file, 0\n"
                  "  jnz %ok, @write, @fail\n"
                  "@write\n"
                  "  call $setbuf(l %file, l 0)\n"
                  "  %size =l call $phial.collect(l %record)\n"
                  "  %written =l call $fwrite(l %record, l %size, l 1, l %file)\n"
                  "  %status =w call $fclose(l %file)\n"
                  "  %closed =w ceqw %status, 0\n"
                  "  %ok =w and %written, %closed\n"
                  "  jnz %ok, @done, @fail\n"
                  "@fail\n"
                  "  call $perror(l %path)\n"
                  "@done\n"
                  "  call $free(l %record)\n"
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

struct source ph_write_runtime(const struct identity *functions, uint32_t count, bool to_file,
                               struct arena *arena)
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

    put_collect(&out, buffer_size(&directory), num_counters);
    uint64_t room = buffer_size(&directory) + num_counters * MAX_COUNT_SIZE + PROFILE_TRAILER_SIZE;
    if (to_file)
        put_save(&out, room);
    else
        ph_put_format(&out, "export data $" COLLECTOR_NAME " = { l %ju, l $phial.collect }\n",
                      (uintmax_t)room);
    return ph_source_open(arena->fault, "<profile runtime>", out.start, buffer_size(&out));
}
