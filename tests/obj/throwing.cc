// Exceptions and cancellation pass through loaded code, while another thread loads and frees.
// It exits with 0 if all is right.
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <pthread.h>
#include <string>
#include <thread>

#include <phial/jit.h>

using unary = long(long);

// Its values live across the call, in registers that the unwinder must restore for the catcher.
static phial_code *load(phial_context *context, unary *callee, int num_values)
{
    std::string il = "export function l $f(l %x) {\n@start\n%v0 =l copy %x\n", sum;
    for (int i = 1; i <= num_values; i++) {
        std::string value = "%v" + std::to_string(i);
        il += value + " =l call $id(l %v" + std::to_string(i - 1) + ")\n";
        sum += "%y =l add %y, " + value + "\n";
    }
    il += "%y =l call $g(l %x)\n" + sum + "ret %y\n}\n";
    phial_source source = {"f", il.data(), il.size()};
    phial_resolver resolver = {
        [](void *g, const char *name) { return *name == 'g' ? g : (void *)labs; }, (void *)callee};
    phial_code *code;
    if (phial_load(context, &source, 1, nullptr, &resolver, &code) != PHIAL_OK)
        std::abort();
    return code;
}

static long call(phial_code *code, long x)
{
    return ((unary *)phial_code_function(code, "f"))(x);
}

static long throw_it(long x)
{
    throw x;
}

static bool catches(phial_context *context, int rounds)
{
    long sum = 0;
    for (long round = 0; round < rounds; round++) {
        phial_code *inner = load(context, throw_it, round % 9);
        phial_code *outer = load(context, (unary *)phial_code_function(inner, "f"), round % 4);
        try {
            call(outer, round);
        } catch (long thrown) {
            sum += thrown == round;
        }
        phial_code_free(outer);
        phial_code_free(inner);
    }
    return sum == rounds;
}

static long cancel_self(long)
{
    pthread_cancel(pthread_self());
    pthread_testcancel();
    return 0;
}

static bool is_cleaned_up;

static void *be_cancelled(void *code)
{
    struct guard {
        ~guard()
        {
            is_cleaned_up = true;
        }
    } guard;
    call((phial_code *)code, 0);
    return nullptr;
}

static bool cancels(phial_context *context)
{
    phial_code *code = load(context, cancel_self, 3);
    pthread_t thread;
    void *result;
    pthread_create(&thread, nullptr, be_cancelled, code);
    pthread_join(thread, &result);
    phial_code_free(code);
    return result == PTHREAD_CANCELED && is_cleaned_up;
}

int main()
{
    phial_context *plain = phial_new(nullptr), *first = phial_new(nullptr),
                  *second = phial_new(nullptr);
    phial_heap *heap = phial_heap_new(nullptr);
    phial_use_heap(first, heap);
    phial_use_heap(second, heap);
    bool is_other_right = false;
    std::thread other([&] { is_other_right = catches(second, 400); });
    bool is_right = catches(first, 400) && catches(plain, 2);
    other.join();
    return !(is_right && is_other_right && cancels(plain));
}
