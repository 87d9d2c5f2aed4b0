/* The few functions of the C library that interpreted programs may call. */
#include <math.h>
#include <string.h>

#include "machine.h"

typedef struct Call {
    Machine *m;
    const Value *arguments;
    size_t count;
    char type; /* for functions that come in several types */
} Call;

static Value next_argument(Call *call)
{
    if (call->count == 0)
        refuse(call->m, "too few arguments for the C library");
    call->count--;
    return *call->arguments++;
}

static uint64_t bits_of(Machine *m, Value value, char type)
{
    if (!is_number(value, type))
        refuse(m, "the C library is given an undefined value");
    return narrowed(value, type).bits;
}

static uint64_t next_number(Call *call, char type)
{
    return bits_of(call->m, next_argument(call), type);
}

static char next_character(Machine *m, Value *string)
{
    char character = (char)bits_of(m, load(m, *string, 'b'), 'b');
    *string = displaced(*string, 1);
    return character;
}

/* Prints one conversion of a number; `format` is just past its '%'. */
static void print_conversion(Call *call, Value *format)
{
    char conversion[16] = "%";
    size_t length = 1;
    do
        conversion[length] = next_character(call->m, format);
    while (conversion[length] && strchr("0123456789.-l", conversion[length]) &&
           ++length < sizeof conversion - 1);
    Text *output = &call->m->outcome->output;
    char letter = conversion[length];
    if (!letter || !strchr("efgduxX", letter))
        refuse(call->m, "printf's %s is not supported", conversion);
    if (strchr("efg", letter))
        text_add(output, conversion, float_of(number(next_number(call, 'd'), 'd'), 'd'));
    else if (strchr(conversion, 'l'))
        text_add(output, conversion, next_number(call, 'l'));
    else
        text_add(output, conversion, (unsigned)next_number(call, 'w'));
}

static Value call_printf(Call *call)
{
    Value format = next_argument(call);
    for (char character; (character = next_character(call->m, &format)) != 0;) {
        if (character == '%')
            print_conversion(call, &format);
        else
            text_add(&call->m->outcome->output, "%c", character);
    }
    return (Value){0};
}

static Value call_putchar(Call *call)
{
    uint64_t character = next_number(call, 'b');
    text_add(&call->m->outcome->output, "%c", (int)character);
    return number(character, 'w');
}

static Value do_nothing(Call *call)
{
    next_argument(call);
    return number(0, 'w');
}

static Value call_abs(Call *call)
{
    uint64_t bits = next_number(call, call->type), sign = UINT64_C(1)
                                                          << (8 * size_of(call->type) - 1);
    if (bits == sign)
        refuse(call->m, "an absolute value overflows");
    return number(bits & sign ? -bits : bits, call->type);
}

static Value call_fabs(Call *call)
{
    Value value = narrowed(next_argument(call), call->type);
    value.bits &= UINT64_MAX >> (65 - 8 * size_of(call->type));
    return value;
}

static Value call_sqrt(Call *call)
{
    Value value = next_argument(call);
    if (!is_usable_float(value, call->type))
        return (Value){0};
    return from_float(sqrt(float_of(value, call->type)), call->type);
}

static Value call_memchr(Call *call)
{
    Value at = next_argument(call);
    char wanted = (char)next_number(call, 'b');
    for (uint64_t left = next_number(call, 'l'); left > 0; left--) {
        Value here = at;
        if (next_character(call->m, &at) == wanted)
            return here;
    }
    return number(0, 'l');
}

static Value compare_bytes(Call *call, bool has_size, bool stops_at_zero)
{
    Value left = next_argument(call), right = next_argument(call);
    for (uint64_t rest = has_size ? next_number(call, 'l') : UINT64_MAX; rest > 0; rest--) {
        int a = (unsigned char)next_character(call->m, &left);
        int b = (unsigned char)next_character(call->m, &right);
        if (a != b || (stops_at_zero && a == 0))
            return number((uint64_t)(a - b), 'w');
    }
    return number(0, 'w');
}

static Value call_memcmp(Call *call)
{
    return compare_bytes(call, true, false);
}

static Value call_strncmp(Call *call)
{
    return compare_bytes(call, true, true);
}

static Value call_strcmp(Call *call)
{
    return compare_bytes(call, false, true);
}

static Value call_memset(Call *call)
{
    Value to = next_argument(call), byte = number(next_number(call, 'b'), 'b');
    for (uint64_t i = next_number(call, 'l'); i-- > 0;)
        store(call->m, displaced(to, i), byte, 'b');
    return to;
}

static Value call_memmove(Call *call)
{
    Value to = next_argument(call), from = next_argument(call);
    copy_memory(call->m, to, from, next_number(call, 'l'));
    return to;
}

static void require_disjoint(Call call)
{
    Value a = next_argument(&call), b = next_argument(&call);
    if (overlap(a, b, next_number(&call, 'l')))
        refuse(call.m, "the C library is given overlapping memory");
}

static Value call_memcpy(Call *call)
{
    require_disjoint(*call);
    return call_memmove(call);
}

static Value call_swab(Call *call)
{
    require_disjoint(*call);
    Value from = next_argument(call), to = next_argument(call);
    for (uint64_t i = next_number(call, 'l') / 2 * 2; i-- > 0;)
        copy_memory(call->m, displaced(to, i), displaced(from, i ^ 1), 1);
    return (Value){0};
}

/* Each mapping is an object of its own, even one that replaces a part of another. */
static Value call_mmap(Call *call)
{
    next_argument(call);
    uint64_t size = next_number(call, 'l');
    if (next_number(call, 'w') == 0) /* no access is allowed */
        size = 0;
    Value mapping = new_object(call->m, size, PAGE_BYTES);
    memset(call->m->objects[object_of(mapping)].tags, NUMBER, size);
    return mapping;
}

Value call_library(Machine *m, const Name *name, const Value *arguments, size_t count)
{
    static const struct {
        const char *name;
        Value (*run)(Call *);
        char type;
    } library[] = {
        {"$printf", call_printf, 0}, {"$putchar", call_putchar, 0}, {"$fflush", do_nothing, 0},
        {"$abs", call_abs, 'w'},     {"$llabs", call_abs, 'l'},     {"$fabsf", call_fabs, 's'},
        {"$fabs", call_fabs, 'd'},   {"$sqrtf", call_sqrt, 's'},    {"$sqrt", call_sqrt, 'd'},
        {"$memchr", call_memchr, 0}, {"$memset", call_memset, 0},   {"$memmove", call_memmove, 0},
        {"$memcpy", call_memcpy, 0}, {"$swab", call_swab, 0},       {"$mmap", call_mmap, 0},
        {"$munmap", do_nothing, 0},  {"$memcmp", call_memcmp, 0},   {"$strncmp", call_strncmp, 0},
        {"$strcmp", call_strcmp, 0},
    };
    for (size_t i = 0; i < LENGTH(library); i++)
        if (is_spelled(name, library[i].name))
            return library[i].run(&(Call){m, arguments, count, library[i].type});
    Value result;
    if (call_collector(m, name, arguments, count, &result) ||
        call_thrower(m, name, arguments, count, &result))
        return result;
    refuse(m, "%.*s is not a known function", (int)name->length, name->text);
}
