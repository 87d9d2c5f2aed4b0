"""Atomic accesses, against C's <stdatomic.h>: one at a time, and from threads of both languages."""

from itertools import product

from frames import build
from harness.process import expect_output

SIZES = {"b": "uint8_t", "h": "uint16_t", "w": "uint32_t", "l": "uint64_t"}
ORDERS = ("relaxed", "acquire", "release", "acqrel", "seqcst")
UPDATES = {
    "xchg": "atomic_exchange",
    **{f"fetch{name}": f"atomic_fetch_{name}" for name in ("add", "sub", "and", "or", "xor")},
}
HEADERS = "".join(f"#include <{name}.h>\n" for name in ("pthread", "stdatomic", "stdint", "stdio"))


def type_of(size):
    return "l" if size == "l" else "w"


def function(name, lines):
    body = "".join(f"\t{line}\n" for line in lines)
    return f"export function l ${name}(l %p, l %x, l %y) {{\n@start\n{body}}}\n"


def returning_old(size, instruction):
    widening = "copy" if size == "l" else "extuw"
    return [f"%old ={type_of(size)} {instruction}", f"%r =l {widening} %old", "ret %r"]


def operations(size, c_type):
    """Each as its name, the body of an IL function, and a C expression that does the same."""
    for (update, c_name), order in product(UPDATES.items(), ORDERS):
        il = returning_old(size, f"{order} {update}{size} %x, %p")
        yield f"{update}_{order}", il, f"{c_name}(p, x)"
    for update, c_name in UPDATES.items():
        for name, il_value, c_value in ("unused", "%x", "x"), ("constant", "-200", "-200"):
            il = [f"%old ={type_of(size)} {update}{size} {il_value}, %p", "ret 0"]
            yield f"{update}_{name}", il, f"({c_name}(p, {c_value}), 0)"
    swap = "(atomic_compare_exchange_strong(p, &x, y), x)"
    for order in ORDERS:
        yield f"cas_{order}", returning_old(size, f"{order} cas{size} %x, %y, %p"), swap
    yield "cas_constant", returning_old(size, f"cas{size} -1, 0, %p"), f"(x = -1, y = 0, {swap})"
    for order in "volatile", "relaxed", "release", "seqcst":
        yield f"store_{order}", [f"{order} store{size} %x, %p", "ret 0"], "(*p = x, 0)"
    for order, sign in product(("volatile", "relaxed", "acquire", "seqcst"), "su"):
        load = "loadl" if size == "l" else f"load{sign}{size}"
        cast = c_type[1:] if sign == "s" else c_type
        yield f"load_{sign}_{order}", [f"%r =l {order} {load} %p", "ret %r"], f"({cast})*p"


COMPARER = r"""
static const uint64_t values[] = {0, 1, -1, 0x80, 0x7fff, 0x80000000, 0x8123456789abcdef};
enum { COUNT = sizeof values / sizeof *values };
int main(void) {
    for (const struct operation *op = operations; op->name; op++) {
        for (int i = 0; i < COUNT * COUNT * 8; i += op->size) {
            int offset = i % 8;
            uint64_t old = values[i / 8 % COUNT], x = values[i / 8 / COUNT], y = old * 3 + 5;
            uint64_t ours = 0xa5c3f00f5a3c9617, theirs = ours;
            __builtin_memcpy((char *)&ours + offset, &old, op->size);
            __builtin_memcpy((char *)&theirs + offset, &old, op->size);
            x ^= op->size < 8 ? 0x55ull << 8 * op->size : 0; /* what lies above does not count */
            if (op->il((char *)&ours + offset, x, y) != op->c((char *)&theirs + offset, x, y) ||
                ours != theirs)
                printf("%s at %d: %lx, %lx\n", op->name, offset, old, x);
        }
    }
    puts("done");
}
"""


def each_operation_does_what_c_does(backend, folder):
    """At each offset in a long, whose other bytes must not change."""
    il, c, rows = "", HEADERS + "typedef uint64_t access(void *, uint64_t, uint64_t);\n", ""
    for size, c_type in SIZES.items():
        references = {}
        for operation, lines, expression in operations(size, c_type):
            name = f"{operation}_{size}"
            il += function(name, lines)
            c += f"access {name};\n"
            if references.setdefault(expression, name) == name:
                c += f"""static uint64_t c_{name}(void *at, uint64_t given, uint64_t y) {{
                    _Atomic {c_type} *p = at; {c_type} x = given; return {expression}; }}\n"""
            rows += f'{{"{name}", {name}, c_{references[expression]}, sizeof({c_type})}},\n'
    c += "static const struct operation { const char *name; access *il, *c; int size; }\n"
    expect_output(
        build(backend, folder, il, f"{c}operations[] = {{{rows}{{0}}}};{COMPARER}"), "done\n"
    )


# The byte, the half and the word share a long. Each round adds 1 to each by a sum and by a swap.
COUNTING = "".join(
    f"""
    %at =l add %p, {offset}
    %old ={type_of(size)} relaxed fetchadd{size} 3, %at
    %old ={type_of(size)} relaxed fetchsub{size} 2, %at
@retry_{size}
    %expected ={type_of(size)} copy %old
    %desired ={type_of(size)} add %expected, 1
    %old ={type_of(size)} relaxed cas{size} %expected, %desired, %at
    %failed =w cne{type_of(size)} %old, %expected
    jnz %failed, @retry_{size}, @after_{size}
@after_{size}
""".replace("%old", f"%old_{size}")
    .replace("%expected", f"%expected_{size}")
    .replace("%desired", f"%desired_{size}")
    for size, offset in (("b", 1), ("h", 2), ("w", 4), ("l", 8))
)
# The first byte is a lock, around an ordinary sum. A bit of %p + 24 is this thread's alone.
WORKER = f"""
export function $il_round(l %p) {{
@start
{COUNTING}
    %bits =l add %p, 24
    %was =w relaxed fetchorb 1, %bits
    %is =w relaxed fetchandb -2, %bits
    %both =w xor %was, %is
    %toggled =w and %both, 1
    jnz %toggled, @lock, @wrong
@wrong
    hlt
@lock
    %held =w acquire xchgb 1, %p
    jnz %held, @wait, @locked
@wait
    call $sched_yield()
    jmp @lock
@locked
    %at =l add %p, 16
    %sum =l loadl %at
    %sum =l add %sum, 1
    storel %sum, %at
    release storeb 0, %p
    ret
}}
"""
CONTENDER = r"""
enum { ROUNDS = 100003 };
static struct {
    _Atomic uint8_t lock, b; _Atomic uint16_t h; _Atomic uint32_t w; _Atomic uint64_t l;
    uint64_t guarded; _Atomic uint8_t bits;
} shared;
void il_round(void *);
static void *run_il(void *p) {
    for (int i = 0; i < ROUNDS; i++)
        il_round(p);
    return p;
}
int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, run_il, &shared);
    for (int i = 0; i < ROUNDS; i++) {
        shared.b++, shared.h++, shared.w++, shared.l++, shared.bits ^= 2;
        while (atomic_exchange_explicit(&shared.lock, 1, memory_order_acquire))
            sched_yield();
        shared.guarded++;
        atomic_store_explicit(&shared.lock, 0, memory_order_release);
    }
    pthread_join(thread, NULL);
    printf("%d %d %u %lu %lu %d", shared.b, shared.h, shared.w, shared.l, shared.guarded,
           shared.bits);
}
"""


def threads_of_both_languages_lose_no_update(backend, folder):
    rounds = 100003
    total = 3 * rounds
    command = build(backend, folder, WORKER, HEADERS + CONTENDER, "-pthread")
    expect_output(command, f"{total % 256} {total % 65536} {total} {total} {2 * rounds} 2")


CHECKS = [each_operation_does_what_c_does, threads_of_both_languages_lose_no_update]
