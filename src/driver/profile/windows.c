/* How a unit saves its record on Windows.
 *
 * It calls kernel32: the C library there appends by a seek and several writes, and cannot name
 * every path. No list of routines runs at exit under both Microsoft's start-up code and mingw's, so
 * the earliest constructor registers the function that will run last. */
#include "driver/profile/windows.h"

#include <phial/phial.h>

enum { PATH_UNITS = 4096, UNIT_SIZE = 2, MAX_UTF8_PER_UNIT = 3 };

enum {
    APPEND_DATA = 4,
    SHARE_EVERYTHING = 7,
    OPEN_OR_CREATE = 4,
    STANDARD_ERROR = -12,
    CODE_PAGE_UTF8 = 65001
};

static void put_wide_string(struct buffer *out, const char *name, const char *ascii)
{
    ph_put_format(out, "data $phial.%s = { h", name);
    for (; *ascii; ascii++)
        ph_put_format(out, " %d", *ascii);
    put_text(out, " 0 }\n");
}

/* A path that is too long is left empty, and so cannot be opened. */
static void put_start(struct buffer *out, const char *at_exit)
{
    put_wide_string(out, "variable", PHIAL_PROFILE_VARIABLE);
    put_wide_string(out, "path", PHIAL_PROFILE_PATH);
    ph_put_format(out,
                  "data $phial.whole = { z %d }\n"
                  "section \".init_array.00000\" data $phial.entry = { l $phial.start }\n"
                  "function $phial.start() {\n"
                  "@start\n"
                  "  call $%s(l $phial.save)\n"
                  "  %%path =l alloc4 %d\n"
                  "  %%room =w copy %d\n",
                  UNIT_SIZE * PATH_UNITS, at_exit, UNIT_SIZE * PATH_UNITS, PATH_UNITS);
    put_text(out,
             "  %length =w call $GetEnvironmentVariableW(l $phial.variable, l %path, w %room)\n"
             "  jnz %length, @given, @default\n"
             "@given\n"
             "  %fits =w cultw %length, %room\n"
             "  jnz %fits, @resolve, @done\n"
             "@default\n"
             "  %path =l copy $phial.path\n"
             "@resolve\n"
             "  call $GetFullPathNameW(l %path, w %room, l $phial.whole, l 0)\n"
             "@done\n"
             "  ret\n"
             "}\n");
}

static void put_complaint(struct buffer *out)
{
    static const char problem[] = ": the profile cannot be written";
    ph_put_format(out,
                  "data $phial.problem = { b \"%s\\r\\n\" }\n"
                  "function $phial.complain() {\n"
                  "@start\n"
                  "  %%text =l alloc4 %d\n"
                  "  %%written =l alloc4 4\n"
                  "  %%size =w call $WideCharToMultiByte(w %d, w 0, l $phial.whole, w -1,"
                  " l %%text, w %d, l 0, l 0)\n"
                  "  %%size =w sub %%size, 1\n"
                  "  %%file =l call $GetStdHandle(w %d)\n"
                  "  call $WriteFile(l %%file, l %%text, w %%size, l %%written, l 0)\n"
                  "  call $WriteFile(l %%file, l $phial.problem, w %zu, l %%written, l 0)\n"
                  "  ret\n"
                  "}\n",
                  problem, MAX_UTF8_PER_UNIT * PATH_UNITS, CODE_PAGE_UTF8,
                  MAX_UTF8_PER_UNIT * PATH_UNITS, STANDARD_ERROR, strlen(problem) + strlen("\r\n"));
}

void ph_put_saving_for_windows(struct buffer *out, const char *at_exit)
{
    put_start(out, at_exit);
    put_complaint(out);
    ph_put_format(
        out,
        "function $phial.save() {\n"
        "@start\n"
        "  %%written =l alloc4 4\n"
        "  %%file =l call $CreateFileW(l $phial.whole, w %d, w %d, l 0, w %d, w 0, l 0)\n",
        APPEND_DATA, SHARE_EVERYTHING, OPEN_OR_CREATE);
    put_text(out, "  %ok =w cnel %file, -1\n"
                  "  jnz %ok, @write, @fail\n"
                  "@write\n"
                  "  %size =l call $phial.collect(l $phial.record)\n"
                  "  %ok =w call $WriteFile(l %file, l $phial.record, w %size, l %written, l 0)\n"
                  "  call $CloseHandle(l %file)\n"
                  "  jnz %ok, @done, @fail\n"
                  "@fail\n"
                  "  call $phial.complain()\n"
                  "@done\n"
                  "  ret\n"
                  "}\n");
}
