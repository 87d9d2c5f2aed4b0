"""Random function signatures, called from gcc's code into phial's and the other way round.

For each signature, C and IL both define a caller and a callee. A caller takes the arguments from
`input` and stores the result in `output`; a callee stores its parameters in `output` and takes its
result from `input`. The call from C to C shows what the two mixed calls must leave in `output`.
Integers are stored as longs, so that a missing extension shows.
"""

import random
from dataclasses import dataclass, field

from harness.process import expect_output

SLOT_ALIGN = 32
LARGEST_AGGREGATE = 80

DRIVER = r"""
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define VECTOR(lane, size) lane __attribute__((vector_size(size), aligned(size)))
typedef VECTOR(char, 16) b16;
typedef VECTOR(int, 16) w4;
typedef VECTOR(float, 16) s4;
typedef VECTOR(double, 16) d2;
typedef VECTOR(short, 32) h16;
typedef VECTOR(double, 32) d4;

_Alignas(32) unsigned char input[8192], output[8192];
static int is_misaligned;

void disturb(void)
{
    char text[64];
    is_misaligned |= (uintptr_t)__builtin_frame_address(0) % 16;
    snprintf(text, sizeof text, "%g %d", input[0] / 7.0, input[1]);
}

/* In `mask`, an x marks each byte that is not padding. */
static void compare(int seed, const char *way, const char *mask, const unsigned char *expected)
{
    for (int i = 0; mask[i]; i++) {
        if (mask[i] == 'x' && output[i] != expected[i]) {
            printf("seed %d, %s: the value at offset %d is wrong\n", seed, way, i / 32 * 32);
            break;
        }
    }
    if (is_misaligned)
        printf("seed %d, %s: the stack is misaligned\n", seed, way);
    is_misaligned = 0;
    memset(output, 0, strlen(mask));
    fflush(stdout);
}

typedef void Function(void);

static const struct Test {
    int seed;
    const char *mask;
    void (*c_caller)(Function *), (*il_caller)(void);
    Function *c_callee, *il_callee;
} *tests(void);

int main(void)
{
    static unsigned char expected[sizeof output];
    for (const struct Test *test = tests(); test->mask; test++) {
        size_t size = strlen(test->mask);
        uint64_t state = test->seed;
        for (size_t i = 0; i < size; i++)
            input[i] = (state = state * 6364136223846793005u + 1442695040888963407u) >> 56;
        test->c_caller(test->c_callee);
        memcpy(expected, output, size);
        memset(output, 0, size);
        test->il_caller();
        compare(test->seed, "from IL to C", test->mask, expected);
        if (test->il_callee) {
            test->c_caller(test->il_callee);
            compare(test->seed, "from C to IL", test->mask, expected);
        }
    }
    puts("done");
}
"""


def round_up(size, align):
    return -(-size // align) * align


@dataclass(frozen=True)
class Type:
    c: str
    il: str  # as a parameter
    size: int
    align: int
    members: frozenset  # the offsets of the bytes that are not padding

    @property
    def is_aggregate(self):
        return self.il.startswith(":")

    @property
    def is_vector(self):
        return not self.is_aggregate and self.size > 8

    @property
    def is_integer(self):
        return not self.is_aggregate and not self.is_vector and self.il not in ("s", "d")

    @property
    def il_member(self):
        return self.il if self.is_aggregate or self.is_vector else self.il[-1]

    @property
    def mask(self):
        if self.is_integer:
            return "x" * 8 + "." * (SLOT_ALIGN - 8)
        return "".join(".x"[i in self.members] for i in range(round_up(self.size, SLOT_ALIGN)))


def scalar(c, il, size):
    return Type(c, il, size, size, frozenset(range(size)))


INT, LONG = scalar("int", "w", 4), scalar("long long", "l", 8)
FLOAT, DOUBLE = scalar("float", "s", 4), scalar("double", "d", 8)
SUBWORDS = [
    scalar("signed char", "sb", 1),
    scalar("unsigned char", "ub", 1),
    scalar("short", "sh", 2),
    scalar("unsigned short", "uh", 2),
]
VECTORS = [scalar(name, name, 16) for name in ("b16", "w4", "s4", "d2")]
WIDE_VECTORS = [scalar(name, name, 32) for name in ("h16", "d4")]
EMPTY = Type("struct {}", ":empty", 0, 1, frozenset())
SCALARS = [INT, LONG, FLOAT, DOUBLE] * 3 + SUBWORDS
# The conventions treat small aggregates of one kind of float, or of a float and an integer, apart.
PALETTES = [SCALARS, SCALARS, [FLOAT], [DOUBLE], [FLOAT, DOUBLE], [FLOAT, INT], SUBWORDS]


@dataclass
class Signature:
    seed: int
    machine: str
    by_clang: bool = False
    vectors: list = field(default_factory=list)  # the types that it may use
    c: list = field(default_factory=list)
    il: list = field(default_factory=list)

    def __post_init__(self):
        self.random = choose = random.Random(self.seed)
        self.type_count = 0
        palette = choose.choice([SCALARS, SCALARS, [FLOAT, DOUBLE] * 3 + [INT], [INT, LONG]])
        share = choose.choice([0.1, 0.3, 0.7])
        self.named = [self.any_type(palette, share) for _ in range(choose.randint(0, 14))]
        self.result = self.any_type(SCALARS, 0.6)
        self.is_variadic = bool(self.named) and choose.random() < 0.3
        self.extra = []
        if self.is_variadic:
            self.named = [
                *self.named[: choose.randrange(len(self.named))],
                choose.choice([INT, DOUBLE]),
            ]
            share = choose.choice([0, 0, 0.4])
            self.extra = [
                self.any_type([INT, LONG, DOUBLE], share) for _ in range(choose.randint(0, 12))
            ]
        if self.machine == "x86_64":
            # gcc's own va_arg may crash on these: it reads two saved registers with movdqa. With
            # AVX, gcc itself may crash on a union of vectors.
            unsafe = [(16, 16)] + [(32, 32)] * bool(self.vectors)
            self.extra = [
                each
                for each in self.extra
                if each.is_vector or (each.size, each.align) not in unsafe
            ]
        elif self.by_clang:
            # If these are of floats alone, clang's callers and its va_arg disagree.
            self.extra = [
                each
                for each in self.extra
                if each.align <= 8 or len(each.members) < each.size or each.is_vector
            ]
        self.arguments = self.named + self.extra
        self.offsets = [0]
        for each in self.arguments:
            self.offsets.append(self.offsets[-1] + len(each.mask))
        # vaarg reads no aggregates, so such a signature is called one way only.
        self.has_il_callee = not any(each.is_aggregate for each in self.extra)
        self.write_c()
        self.write_il_caller()
        if self.has_il_callee:
            self.write_il_callee()

    def any_type(self, palette, aggregate_share):
        if self.vectors and self.random.random() < 0.5:
            if self.random.random() < aggregate_share:
                return self.aggregate(self.vectors + self.random.choice([[], palette[:4]]), 0)
            return self.random.choice(self.vectors)
        if self.random.random() < aggregate_share:
            return self.aggregate(self.random.choice(PALETTES), 0)
        return self.random.choice(palette)

    def aggregate(self, palette, depth):
        choose = self.random
        is_union = choose.random() < 0.2
        if self.machine == "x86_64" and self.by_clang and palette[0].is_vector:
            is_union = False  # against the psABI, clang may take two vectors in one for a wider one
        align = least_align = choose.choice([8, 16, 16, 32]) if choose.random() < 0.08 else 1
        size, members, fields = 0, set(), []
        for _ in range(choose.choice([1, 1, 2, 2, 2, 3, 4, 5])):
            is_nested = depth < 2 and choose.random() < 0.2
            member = self.aggregate(palette, depth + 1) if is_nested else choose.choice(palette)
            count = choose.choice([1, 2, 3, 4]) if choose.random() < 0.25 else None
            start = 0 if is_union else round_up(size, member.align)
            end = start + member.size * (count or 1)
            if fields and end > LARGEST_AGGREGATE:
                break
            members |= {
                at for at in range(start, end) if (at - start) % member.size in member.members
            }
            size, align = max(size, end), max(align, member.align)
            fields.append((member, f"[{count}]" if count else "", count or 1))
        # Compilers disagree on whether an empty member hides a vector.
        if choose.random() < 0.15 and not palette[0].is_vector:
            align = max(align, self.add_empty_member(fields, palette, is_union, depth))
        self.type_count += 1
        name = f"t{self.seed}_{self.type_count}"
        c = " ".join(f"{member.c} m{i}{bounds};" for i, (member, bounds, _) in enumerate(fields))
        il = [f"{member.il_member} {count}" for member, _, count in fields]
        il = " ".join(f"{{ {arm} }}" for arm in il) if is_union else ", ".join(il)
        if least_align > fields[0][0].align:
            c = f"_Alignas({least_align}) {c}"
        self.c.append(f"typedef {'union' if is_union else 'struct'} {{ {c} }} {name};")
        self.il.append(f"type :{name} = {f'align {align} ' * (least_align > 1)}{{ {il} }}")
        return Type(name, f":{name}", round_up(size, align), align, frozenset(members))

    def add_empty_member(self, fields, palette, is_union, depth):
        """Add one that takes no room and moves no other, and return its alignment.

        Left out is what gcc 12 gets wrong by the psABIs, which ignore an array of length 0: on
        RISC-V it may stop flattening, and on x86-64 it may give a class to an eightbyte. On
        x86-64, clang passes a structure with a flexible member in memory, which the IL cannot say.
        """
        choose = self.random
        may_be_flexible = not is_union and not (self.machine == "x86_64" and self.by_clang)
        kinds = ["structure"] + ["flexible"] * (may_be_flexible and depth == 0) * 2
        kinds += ["array"] * (self.machine != "riscv64")
        kind = choose.choice(kinds)
        member = EMPTY if kind == "structure" else choose.choice(palette)
        if kind == "structure":
            fields.insert(choose.randint(1, len(fields)), (member, "", 1))
        elif kind == "flexible":
            fields.append((member, "[]", 0))
        elif self.machine == "x86_64" and depth:
            return 1
        else:
            fields.insert(0, (member, "[0]", 0))
        return member.align

    def write_c(self):
        def take(each, offset):
            return f"*({each.c} *)(input + {offset})"

        def put(each, offset, value):
            return (
                f"*({'long long' if each.is_integer else each.c} *)(output + {offset}) = {value};"
            )

        count, name = len(self.named), f"c_callee{self.seed}"
        parameters = [f"{each.c} p{i}" for i, each in enumerate(self.named)]
        parameters += ["..."] * self.is_variadic
        values = [f"p{i}" for i in range(count)] + [f"va_arg(list, {e.c})" for e in self.extra]
        arguments = ", ".join(map(take, self.arguments, self.offsets))
        self.c += [
            f"{self.result.c} {name}({', '.join(parameters) or 'void'}) {{",
            f"va_list list; va_start(list, p{count - 1});" * self.is_variadic,
            *map(put, self.arguments, self.offsets, values),
            f"disturb(); return {take(self.result, self.offsets[-1])}; }}",
            f"static void c_caller{self.seed}(Function *callee) {{",
            put(self.result, self.offsets[-1], f"((__typeof__({name}) *)callee)({arguments})"),
            f"}} Function il_caller{self.seed}, il_callee{self.seed};",
        ]

    def il_take(self, each, offset):
        """Integers are taken as longs, so that their upper bits hold rubbish."""
        self.il.append(f"\t%from{offset} =l add $input, {offset}")
        if each.is_aggregate:
            return f"%from{offset}"
        self.il.append(f"\t%in{offset} ={'l' if each.is_integer else each.il} load %from{offset}")
        return f"%in{offset}"

    def il_put(self, each, offset, value):
        self.il.append(f"\t%to{offset} =l add $output, {offset}")
        if each.is_aggregate:
            self.il.append(f"\tblit {value}, %to{offset}, {each.size}")
        elif each.is_integer and each != LONG:
            self.il.append(f"\t%wide{offset} =l ext{'sw' if each == INT else each.il} {value}")
            self.il.append(f"\tstorel %wide{offset}, %to{offset}")
        else:
            self.il.append(f"\tstore{each.il} {value}, %to{offset}")

    def il_list(self, items, environment):
        """C does not see an environment, so one side may have it alone."""
        if self.is_variadic:
            items.insert(len(self.named), "...")
        elif self.random.random() < 0.1:
            items.insert(0, f"env {environment}")
        return ", ".join(items)

    def write_il_caller(self):
        self.il += [f"export function $il_caller{self.seed}() {{", "@start"]
        pairs = zip(self.arguments, self.offsets, strict=False)
        arguments = self.il_list([f"{e.il} {self.il_take(e, at)}" for e, at in pairs], "-1")
        self.il.append(f"\t%result ={self.result.il} call $c_callee{self.seed}({arguments})")
        self.il_put(self.result, self.offsets[-1], "%result")
        self.il += ["\tret", "}"]

    def write_il_callee(self):
        parameters = self.il_list([f"{e.il} %p{i}" for i, e in enumerate(self.named)], "%unused")
        self.il += [
            f"export function {self.result.il} $il_callee{self.seed}({parameters}) {{",
            "@start",
        ]
        self.il += ["\t%list =l alloc8 32", "\tvastart %list"] * self.is_variadic
        self.il += ["\tcall $disturb()"] * (self.random.random() < 0.5)
        for i, each in enumerate(self.arguments):
            if i >= len(self.named):
                self.il.append(f"\t%p{i} ={each.il} vaarg %list")
            self.il_put(each, self.offsets[i], f"%p{i}")
        result = self.il_take(self.result, self.offsets[-1])
        self.il += [f"\tret {result}", "}"]

    def table_row(self):
        seed, mask = self.seed, "".join(each.mask for each in [*self.arguments, self.result])
        callees = f"(Function *)c_callee{seed}, {f'il_callee{seed}' if self.has_il_callee else 0}"
        return f'{{{seed}, "{mask}", c_caller{seed}, il_caller{seed}, {callees}}},'


def uses_avx(backend):
    return "--cpu=x86-64-v3" in backend.options


def vectors_for(seed, backend):
    """One signature in three has some. Without their registers, C has no way to pass them."""
    if seed % 3 or "--cpu=no-vectors" in backend.options:
        return []
    # Windows has no rule for 256 bits. With AVX phial does as clang, and without it, as gcc.
    target = backend.target
    agrees = target.system != "windows" or target.uses_llvm == uses_avx(backend)
    return VECTORS + WIDE_VECTORS * (agrees and seed % 2)


def check(seeds, backend, folder):
    signatures = [
        Signature(
            seed, backend.target.machine, backend.target.uses_llvm, vectors_for(seed, backend)
        )
        for seed in seeds
    ]
    source, driver = folder / "signatures.ssa", folder / "driver.c"
    il = ["type :empty = { }", *(line for each in signatures for line in each.il)]
    source.write_text("".join(f"{line}\n" for line in il))
    lines = [DRIVER, *(line for each in signatures for line in each.c)]
    lines += ["static const struct Test *tests(void) { static const struct Test table[] = {"]
    lines += [*(each.table_row() for each in signatures), "{0}}; return table; }\n"]
    driver.write_text("\n".join(lines))
    # Unoptimised, gcc would extend each argument again and hide a caller's mistake.
    options = ["-Og", "-fno-strict-aliasing", "-Wno-psabi"]
    options += ["-mavx2"] * uses_avx(backend)
    command = backend.build([source], folder, [*options, driver])
    expect_output(command, "done\n")
