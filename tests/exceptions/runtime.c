#include "runtime.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

const char eh_red = 'r', eh_green = 'g', eh_blue = 'b';

struct thrown {
    struct _Unwind_Exception header;
    uint64_t number;
};

void eh_throw(uint64_t number)
{
    struct thrown *thrown = calloc(1, sizeof *thrown);
    if (thrown) {
        thrown->number = number;
        _Unwind_RaiseException(&thrown->header);
    }
    abort();
}

uint64_t eh_step(uint64_t x)
{
    if ((x >> 20 & 3) == 0)
        eh_throw(x);
    return 3 * x + 1;
}

uint64_t eh_catch(struct _Unwind_Exception *exception)
{
    uint64_t number = ((struct thrown *)exception)->number;
    free(exception);
    return number;
}

/* ---- The personality, which reads only the encodings that phial writes ---------------------- */

static int64_t read_sleb(const uint8_t **at)
{
    uint64_t value = 0, weight = 1;
    uint8_t byte;
    do {
        byte = *(*at)++;
        value += (byte & 0x7f) * weight;
        weight *= 128;
    } while (byte & 0x80);
    return (int64_t)(byte & 0x40 ? value - weight : value);
}

static int32_t read_word(const uint8_t **at)
{
    int32_t word;
    memcpy(&word, *at, sizeof word);
    *at += sizeof word;
    return word;
}

static int64_t find_selector(const uint8_t *action, const uint8_t *types, uint64_t number)
{
    static const char *const own[] = {&eh_red, &eh_green, &eh_blue};
    for (;;) {
        int64_t selector = read_sleb(&action);
        if (selector) {
            const uint8_t *entry = types - 4 * selector, *at = entry;
            int32_t distance = read_word(&at);
            if (!distance || *(const char *const *)(entry + distance) == own[number % 3])
                return selector;
        }
        const uint8_t *link = action;
        int64_t next = read_sleb(&action);
        if (!next)
            return 0;
        action = link + next;
    }
}

struct landing {
    int32_t pad;
    int64_t selector;
};

static struct landing find_landing(const uint8_t *at, int64_t offset, uint64_t number)
{
    bool has_types = at[1] != 0xff;
    at += 2;
    int64_t to_types = has_types ? read_sleb(&at) : 0;
    const uint8_t *types = at++ + to_types;
    int64_t size = read_sleb(&at);
    for (const uint8_t *actions = at + size; at < actions;) {
        int32_t start = read_word(&at), length = read_word(&at), pad = read_word(&at);
        int64_t action = read_sleb(&at);
        if (offset >= start && offset - start < length)
            return (struct landing){pad, action ? find_selector(actions + action - 1, types, number)
                                                : 0};
    }
    abort(); /* as C++ does */
}

static _Unwind_Reason_Code decide(int version, _Unwind_Action actions,
                                  _Unwind_Exception_Class class,
                                  struct _Unwind_Exception *exception,
                                  struct _Unwind_Context *context)
{
    (void)version;
    (void)class;
    uintptr_t start = _Unwind_GetRegionStart(context);
    struct landing landing = find_landing(_Unwind_GetLanguageSpecificData(context),
                                          (int64_t)(_Unwind_GetIP(context) - 1 - start),
                                          ((struct thrown *)exception)->number);
    if (actions & _UA_SEARCH_PHASE)
        return landing.selector ? _URC_HANDLER_FOUND : _URC_CONTINUE_UNWIND;
    if (!landing.pad)
        return _URC_CONTINUE_UNWIND;
    _Unwind_SetGR(context, __builtin_eh_return_data_regno(0), (uintptr_t)exception);
    _Unwind_SetGR(context, __builtin_eh_return_data_regno(1), (uintptr_t)landing.selector);
    _Unwind_SetIP(context, start + (uintptr_t)landing.pad);
    return _URC_INSTALL_CONTEXT;
}

#ifdef __SEH__
/* libgcc turns the question of Windows' unwinder into that of the others. */
int ask_as_gcc_does(void *record, void *frame, void *context, void *dispatcher,
                    _Unwind_Personality_Fn decide) __asm__("_GCC_specific_handler");

int eh_personality(void *record, void *frame, void *context, void *dispatcher)
{
    return ask_as_gcc_does(record, frame, context, dispatcher, decide);
}

#define C_PERSONALITY "__gcc_personality_seh0"
#else
_Unwind_Reason_Code eh_personality(int version, _Unwind_Action actions,
                                   _Unwind_Exception_Class class,
                                   struct _Unwind_Exception *exception,
                                   struct _Unwind_Context *context)
{
    return decide(version, actions, class, exception, context);
}

#define C_PERSONALITY "__gcc_personality_v0"
#endif

#define QUOTED(word) #word
#define ASSEMBLER_NAME(prefix, name) QUOTED(prefix) name
extern void c_personality(void) __asm__(ASSEMBLER_NAME(__USER_LABEL_PREFIX__, C_PERSONALITY));

void *eh_resolve(void *user, const char *name)
{
    const struct {
        const char *name;
        union {
            void (*function)(void);
            void *address;
        };
    } symbols[] = {{"eh_red", {.address = (void *)&eh_red}},
                   {"eh_green", {.address = (void *)&eh_green}},
                   {"eh_blue", {.address = (void *)&eh_blue}},
                   {"eh_throw", {(void (*)(void))eh_throw}},
                   {"eh_step", {(void (*)(void))eh_step}},
                   {"eh_catch", {(void (*)(void))eh_catch}},
                   {"eh_personality", {(void (*)(void))eh_personality}},
                   {"_Unwind_Resume", {(void (*)(void))_Unwind_Resume}},
                   {"__gcc_personality_v0", {(void (*)(void))c_personality}}};
    (void)user;
    for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++)
        if (strcmp(symbols[i].name, name) == 0)
            return symbols[i].address;
    return NULL;
}
