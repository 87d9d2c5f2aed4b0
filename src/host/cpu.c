/* The levels of x86-64 are those of the psABI's table "Micro-Architecture Levels". */
#include "host/cpu.h"

#include "base/base.h"

#if HAVE_GNU_BUILTINS && defined(__x86_64__)
#include <cpuid.h>

struct leaf {
    unsigned eax, ebx, ecx, edx;
};

#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 33)
#include <sys/platform/x86.h>

/* In a virtual machine, each CPUID goes to the hypervisor. glibc has asked already. */
enum { BASIC = CPUID_INDEX_1, STRUCTURED = CPUID_INDEX_7, EXTENDED = CPUID_INDEX_80000001 };

static struct leaf read_leaf(unsigned name)
{
    const unsigned *words = __x86_get_cpuid_feature_leaf(name)->cpuid_array;
    return (struct leaf){words[0], words[1], words[2], words[3]};
}
#else
static const unsigned BASIC = 1, STRUCTURED = 7, EXTENDED = 0x80000001;

/* Zeros if the processor lacks it. Every x86-64 has the other two. */
static struct leaf read_leaf(unsigned name)
{
    struct leaf leaf = {0};
    if (name != STRUCTURED || __get_cpuid_max(0, NULL) >= STRUCTURED)
        __cpuid_count(name, 0, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
    return leaf;
}
#endif

static bool has_all(unsigned bits, unsigned wanted)
{
    return (bits & wanted) == wanted;
}

/* Only with OSXSAVE may this be asked. */
static bool system_saves_ymm(void)
{
    enum { XMM_STATE = 1 << 1, YMM_STATE = 1 << 2 };
    unsigned low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return has_all(low, XMM_STATE | YMM_STATE);
}

const char *ph_host_cpu_name(void)
{
    enum { LAHF_SAHF = 1 << 0, LZCNT = 1 << 5 };
    unsigned basic = read_leaf(BASIC).ecx, extended = read_leaf(EXTENDED).ecx;
    if (!has_all(basic,
                 bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT | bit_CMPXCHG16B) ||
        !(extended & LAHF_SAHF))
        return "baseline";
    bool is_v3 = has_all(basic, bit_AVX | bit_OSXSAVE | bit_FMA | bit_F16C | bit_MOVBE) &&
                 extended & LZCNT && system_saves_ymm() &&
                 has_all(read_leaf(STRUCTURED).ebx, bit_AVX2 | bit_BMI | bit_BMI2);
    return is_v3 ? "x86-64-v3" : "x86-64-v2";
}

#else

const char *ph_host_cpu_name(void)
{
    return "baseline";
}

#endif

bool ph_host_has_wide_vectors(void)
{
    return strcmp(ph_host_cpu_name(), "x86-64-v3") == 0;
}
