// On any host, C++'s exceptions pass through loaded code, run its clean-ups, and are caught in it.
// It exits with 0 if all is right.
#include <cstdio>
#include <cstdlib>
#include <cxxabi.h>
#include <map>
#include <string>
#include <typeinfo>
#include <unwind.h>

#include <phial/jit.h>

#ifdef _WIN32
#define PERSONALITY __gxx_personality_seh0
#else
#define PERSONALITY __gxx_personality_v0
#endif
extern "C" void PERSONALITY();
namespace __cxxabiv1
{
extern "C" void *__cxa_begin_catch(void *) noexcept;
extern "C" void __cxa_end_catch();
}

// $f returns an int that is thrown, plus its own argument. $passes keeps values across its call.
static const char il[] = R"(
export data $cleaned = align ALIGN { l 0 }
export function l $passes(l %x, d %y) {
@start
    %k =l call $same(l %x)
    %r =l call $raise(l %x)
    %n =l dtosi %y
    %r =l add %r, %n
    %r =l add %r, %k
    ret %r
}
export data $next = { l $passes }
export function l $f(l %x) {
@start
    personality $__gxx_personality_v0
    %p =l loadl $next
    %r =l call %p(l %x, d d_1)
    unwind @done, @landing, $_ZTIi
@done
    ret %r
@landing
    %e =l exception
    %s =w selector
    jnz %s, @caught, @other
@caught
    %object =l call $__cxa_begin_catch(l %e)
    %v =l loadsw %object
    call $__cxa_end_catch()
    %v =l add %v, %x
    ret %v
@other
    storel %x, $cleaned
    call $_Unwind_Resume(l %e)
    hlt
}
)";

static int64_t same(int64_t x)
{
    return x;
}

static int64_t throw_one(int64_t x)
{
    if (x % 2)
        throw 1000;
    throw 0.5;
}

static void *resolve(void *, const char *name)
{
    static const std::map<std::string, void *> symbols = {
        {"same", (void *)same},
        {"raise", (void *)throw_one},
        {"_ZTIi", (void *)&typeid(int)},
        {"__gxx_personality_v0", (void *)PERSONALITY},
        {"__cxa_begin_catch", (void *)abi::__cxa_begin_catch},
        {"__cxa_end_catch", (void *)abi::__cxa_end_catch},
        {"_Unwind_Resume", (void *)_Unwind_Resume}};
    return symbols.count(name) ? symbols.at(name) : nullptr;
}

static bool is_right(phial_code *code, int64_t x)
{
    try {
        return ((int64_t(*)(int64_t))phial_code_function(code, "f"))(x) == 1000 + x && x % 2;
    } catch (double thrown) {
        return thrown == 0.5 && *(int64_t *)phial_code_data(code, "cleaned") == x;
    }
}

int main()
{
    phial_context *context = phial_new(nullptr);
    phial_resolver resolver = {resolve, nullptr};
    for (int round = 1; round <= 600; round++) {
        std::string text = il;
        text.replace(text.find("ALIGN"), 5, round % 25 ? "8" : "4096"); // too much for a pool
        phial_source source = {"test", text.data(), text.size()};
        phial_code *code;
        if (phial_load(context, &source, 1, nullptr, &resolver, &code) != PHIAL_OK)
            return std::fputs(phial_error(context), stderr), 1;
        if (!is_right(code, round))
            return std::fprintf(stderr, "wrong in round %d\n", round), 1;
        phial_code_free(code);
    }
    phial_free(context);
}
