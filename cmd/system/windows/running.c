#include "../running.h"

#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <phial/phial.h>

#include "../../common.h"
#include "system.h"

#ifdef _UCRT
#define C_LIBRARY "ucrtbase.dll"
#else
#define C_LIBRARY "msvcrt.dll"
#endif

/* NOLINTBEGIN(bugprone-reserved-identifier) */
void __gcc_personality_seh0(void);
void _Unwind_Resume(void);
/* NOLINTEND(bugprone-reserved-identifier) */

#define LINKED(name)                                                                               \
    {                                                                                              \
#name, (phial_function)(name)                                                              \
    }
#define BOTH_SIZES(name) LINKED(name), LINKED(name##f)

/* What a compiler links into each program, since the system's library lacks it, or has it as it was
 * before C99. */
static const struct {
    const char *name;
    phial_function function;
} linked[] = {
    /* clang-format off */
    LINKED(atexit), LINKED(_Unwind_Resume), {"__gcc_personality_v0", __gcc_personality_seh0},
    LINKED(printf), LINKED(fprintf), LINKED(sprintf), LINKED(snprintf),
    LINKED(vprintf), LINKED(vfprintf), LINKED(vsprintf), LINKED(vsnprintf),
    LINKED(scanf), LINKED(fscanf), LINKED(sscanf),
    LINKED(strtod), LINKED(strtof), LINKED(strtoll), LINKED(strtoull), LINKED(llabs),
    LINKED(lldiv),
    BOTH_SIZES(fabs), BOTH_SIZES(round), BOTH_SIZES(trunc), BOTH_SIZES(rint), BOTH_SIZES(nearbyint),
    BOTH_SIZES(lround), BOTH_SIZES(llround), BOTH_SIZES(lrint), BOTH_SIZES(llrint),
    BOTH_SIZES(fmin), BOTH_SIZES(fmax), BOTH_SIZES(fma), BOTH_SIZES(copysign),
    BOTH_SIZES(remainder), BOTH_SIZES(nextafter), BOTH_SIZES(scalbn), BOTH_SIZES(hypot),
    BOTH_SIZES(cbrt), BOTH_SIZES(exp2), BOTH_SIZES(expm1), BOTH_SIZES(log2), BOTH_SIZES(log1p),
    BOTH_SIZES(asinh), BOTH_SIZES(acosh), BOTH_SIZES(atanh),
    /* clang-format on */
};

static void *address_of(phial_function function)
{
    void *address;
    memcpy((void *)&address, (const void *)&function, sizeof address);
    return address;
}

static void *find_in(const char *library, const char *name)
{
    return address_of((phial_function)GetProcAddress(GetModuleHandleA(library), name));
}

void *find_symbol(void *user, const char *name)
{
    (void)user;
    for (size_t i = 0; i < sizeof linked / sizeof *linked; i++)
        if (strcmp(name, linked[i].name) == 0)
            return address_of(linked[i].function);
#ifdef _UCRT
    if (strcmp(name + (name[0] == '_'), "setjmp") == 0)
        name = "__intrinsic_setjmp";
#endif
    void *address = find_in(C_LIBRARY, name);
    address = address ? address : find_in("kernel32.dll", name);

    /* The library has POSIX's functions with an underscore, and a linker knows both names. */
    char own[64];
    if (!address && name[0] != '_' && snprintf(own, sizeof own, "_%s", name) < (int)sizeof own)
        address = find_in(C_LIBRARY, own);
    return address;
}

FILE *create_perf_map(const char **path)
{
    (void)path;
    die("--perf-map is for Linux's perf");
}

FILE *open_to_append(const char *folder, const char *path)
{
    bool is_relative = path[0] != '/' && path[0] != '\\' && path[1] != ':';
    wchar_t *start = widen(is_relative && folder ? folder : ""), whole[2 * MAX_PATH];
    /* The path is from the environment, and so in the user's code page. */
    int length = _snwprintf(whole, MAX_PATH, *start ? L"%ls\\" : L"%ls", start);
    free(start);
    errno = ENAMETOOLONG;
    if (length < 0 || !MultiByteToWideChar(CP_ACP, 0, path, -1, whole + length, MAX_PATH))
        return NULL;
    return _wfopen(whole, L"ab");
}

/* The command sets none. */
void save_signal_actions(void)
{
}

void restore_signal_actions(void)
{
}

void reset_c_library(int argc, char **argv)
{
    undo_start(argc, argv);
    feclearexcept(FE_ALL_EXCEPT);
    SetLastError(0);
    errno = 0;
}

char **environment(void)
{
    return _environ;
}
