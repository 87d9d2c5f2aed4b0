"""What instruction selection folds, at the boundaries of every target's immediates and offsets.

A pattern sets %r from the longs %x and %y, and from %p, which points into a large array, at copies
of them. It stands for every choice from its lists in braces, with T as each integer type. At -O0
the patterns reach selection as they are written. The interpreter gives the right results.
"""

import itertools
import re

from harness.process import Failure, run

CONSTANTS = (
    "{0,1,-1,2,3,-3,7,9,24,-256,255,2047,2048,-2048,-2049,4095,4096,-4096,4097,65535,65536,-65537,"
    "16711935,8388607,16773120,16777216,2147483647,2147483648,-2147483648,4294967294,4294967295,"
    "4294967296,-4294967297,6148914691236517205,81985529216486895,9223372036854775808}"
)
FIELDS = (
    "{shl @ 0,shl @ 3,shl @ 24,shl @ 40,shr @ 1,shr @ 24,shr @ 40,sar @ 5,sar @ 31,sar @ 40,"
    "mul @ 4,and @ 1,and @ 255,and @ 4294967295,and @ 68719476735,extsb @,extub @,extsh @}"
)
FEW_FIELDS = "{shl @ 2,shl @ 31,shr @ 7,sar @ 33,and @ 65535,extsb @,extuh @}"
CONDITIONS = "{eq,ne,slt,sge,sle,sgt,ult,ugt}"
LOADS = "{loadsb,loadub,loadsh,loaduh,loadsw,loaduw,load}"
OFFSETS = "{-32769,-2049,-257,-256,1,255,257,2047,2048,4095,4096,16380,32760,32768,32769}"
BRANCH = "jnz %c, @yes, @no\n@yes\n%r =T add %y, 5\nstorew 1, %p\njmp @end\n@no\n%r =T copy 2\n@end"
CHOICE = "jnz %c, @yes, @no\n@yes\njmp @end\n@no\n@end\n%r =T phi @yes %a, @no %b"
# %f and %g are small whole numbers, or NaN for 0.
FLOATS = "".join(
    f"%i =w extsb {source}\n%m =d swtof %i\n%n =d mul %m, %m\n{name} =d div %n, %m\n"
    for source, name in (("%x", "%f"), ("%y", "%g"))
)
# %a and %b reach both ends of each type.
ENDS = "%a =l xor %x, {0,9223372036854775808}\n%b =l xor %y, {0,2147483647}\n"
TESTED = "jnz %c, @yes, @no\n@yes\nstorew 1, %p\n%r =T copy 7\njmp @end\n@no\n%r =T copy %v\n@end"


def field(result, choices, operand):
    """An instruction for each of `choices`, with `operand` in place of the @."""
    return f"{result} =T {choices}\n".replace("@ ", "@; ").replace("@", operand)


GROUPS = {
    "constants": [
        f"%r =T {{add,sub,mul,and,or,xor,sar}} %x, {CONSTANTS}",
        f"%r =T sub {CONSTANTS}, %x",
        f"%r =T c{{eq,slt,ugt}}T %x, {CONSTANTS}",
        f"%c =T and %x, {CONSTANTS}\n{BRANCH}",
        f"store{{b,w,l}} {CONSTANTS}, %p\n%r =T load %p",
        "%f =d copy d_{0,-0,1,-31,0.125,0.1,32,1e300}\nstored %f, %p\n%r =T copy 0",
        "%f =s copy s_{0,-0,1.9375,0.1,32}\n%g =s add %f, %f\nstores %g, %p\n%r =T copy 0",
    ],
    "fields": [
        field("%a", FIELDS, "%x") + field("%r", FIELDS, "%a"),
        field("%a", FIELDS, "%x") + "%b =l {extsw,extuw} %a\n%r =T {copy %b,shl %b; 3,sar %b; 9}",
        "%a =l {shl,shr,sar} %x, {4,20,40}\n" + field("%r", FIELDS, "%a"),
        field("%a", FEW_FIELDS, "%x")
        + field("%b", FEW_FIELDS, "%a")
        + field("%r", FEW_FIELDS, "%b"),
    ],
    "shifted bits": [
        "%a =T {copy %x,loadsb %p,load %p}\n%b =T shl %a, {0,7,33}\n%d =T shr %b, {9,31,60}\n"
        f"%e =T {{copy %d,and %d; 6}}\n%c =w cne{{w,T}} %e, 0\n{BRANCH}",
    ],
    "operands": [
        field("%a", FIELDS, "%x") + "%r =T {add,sub,xor,csltT} {%y; %a,%a; %y,0; %a}",
        "%a =l {extsw,extuw} %x\n%b =l shl %a, {0,4,5}\n%r =T {add,sub,cultT} %y, %b",
        field("%a", FEW_FIELDS, "%x") + "%b =T xor %a, -1\n%r =T {and,or,xor} %y, %b",
        "%a =T shr %x, {1,31}\n%b =T shl %x, {1,31,33,63}\n%c =T or %a, %b\n%r =T xor %y, %c",
        "%a =T shl 1, %y\n%b =T add %a, -1\n%r =T and {%x; %b,%b; %x}",
        "%a =T mul %x, {%y,10,5}\n%r =T {add %a; %y,sub %y; %a,sub %a; %y,neg %a}",
        "%a =l {extsw,extuw} %x\n%b =l {extsw %y,extuw %y,copy -10,copy 4294967295}\n"
        "%c =l mul %a, %b\n%r =T {copy %c,add %c; %y,sub %y; %c}",
        "%a =T and %y, 1023\n%a =T or %a, 2\n%r =T {div,udiv,rem,urem} %x, %a",
    ],
    "conditions": [
        f"%c =w c{CONDITIONS}T {{%x; 0,%x; -1,%x; %y,1; %x}}\n{BRANCH}",
        f"%a =T {{shr,sar}} %x, {{1,31,32,63}}\n%c =T and %a, {{1,2,2147483648}}\n{BRANCH}",
        f"%a =T {{shr,sar}} %x, {{0,1,32}}\n%c =w cslt{{w,T}} %a, 0\n{BRANCH}",
        f"%a =l {{extsw,extuw,extub}} %x\n%c =w cneT %a, 0\n{BRANCH}",
        f"%c =T c{CONDITIONS}T %x, {{%y,0}}\n%r =T {{add %c; %x,sub %x; %c,neg %c}}",
        "%c =w c{slt,eq}T %x, %y\n%a =T {copy 0,copy 1,copy -1,add %x; 1,neg %x,xor %x; -1}\n"
        f"%b =T {{copy 0,copy 1,copy %y,add %y; 1}}\n{CHOICE}",
        "%a =w c{eq,slt,ugt}T %x, {%y,31,-31,128}\n%b =w c{ne,sge,ule}T %y, {%x,0,31,32,-1}\n"
        f"%c =w {{and,or}} %a, %b\n{BRANCH}",
        f"{FLOATS}%c =w c{{eq,ne,lt,le,gt,ge,o,uo}}d {{%f; %g,%f; d_0,d_0; %f}}\n{BRANCH}",
        f"{FLOATS}%a =T c{{ne,lt,ge}}d %f, %g\n%b =T c{{eq,le,uo}}d %g, d_1\n"
        "%r =T {and,or} %a, %b",
        f"%a =T c{CONDITIONS}T %x, 31\n%b =T c{CONDITIONS}T %y, %x\n%c =T {{and,or}} %a, %b\n"
        "%d =T cnew %x, 0\n%r =T {and %c; %d,or %d; %c}",
    ],
    "addresses": [
        f"%a =l add %p, {OFFSETS}\nstorel %x, %a\n%b =l add %a, 1\n%r =T {LOADS} %b",
        f"%a =l add %p, {OFFSETS}\nstore{{b,h,w}} %x, %a\n%r =T {LOADS} %a",
        "%w =w extsb %y\n%w =w {or %w; -4,and %w; 3}\n%i =l extsw %w\n%i =l shl %i, {0,1,2,3}\n"
        f"%a =l add {{%p; %i,%i; %p}}\n%r =T {LOADS} %a",
        f"%a =w {LOADS} %p\n%r =T {{extsb,extub,extsh,extuh}} %a",
        f"%a =T {LOADS} %p\n%b =l {{extsw,extuw}} %a\n%r =T shr %b, 20",
        "%a =l add $cells, {0,1,4,8,4096,40000}\nstorel %x, %a\n%r =T {loadub,loadsh,load} %a",
        "%q =l add %p, {4,8,-8}\n%a =T load %p\nstore{b,w,l} %y, {%p,%q}\n%b =T load %q\n"
        "store{h,T} %a, %q\n%r =T sub %a, %b",
        "%q =l add %p, {600,601,5000}\nstorel %y, %q\nblit %p, %q, "
        "{0,1,3,7,13,16,17,31,33,64,255,256,257,288,599}\n%r =l call $sum(l %q)",
    ],
    "sums": [
        "%a =T and %y, 1023\n%a =T or %a, 2\n%b =T {div,urem,rem} %x, %a\n"
        "%c =T {div,udiv,rem} %x, %a\n%d =T {div,rem} %x, %a\n%e =T {div,rem,urem} %x, %a\n"
        "%b =T mul %b, 7\n%b =T add %b, %c\n%b =T mul %b, 7\n%b =T add %b, %d\n%r =T xor %b, %e",
        "%a =T {shl,mul} %y, {1,3,4,24,33,40,45,72}\n%b =T add %a, %x\n"
        "%r =T add %b, {0,-5,2147483647}",
        "%a =T add %y, {7,8388608,2147483647}\n%b =T shl %a, 3\n%r =T add %x, %b",
        "%n =w {and,or} %y, {15,31,63}\n%r =T {shl,sar} %x, %n",
        "%r =T copy %x\n%n =w copy 3\n@again\n%a =T mul %r, %r\n%b =T {add,xor} %a, %y\n"
        "%c =T {add,xor,and} %b, %x\n%r =T {add,xor} %y, %c\n%n =w sub %n, 1\n"
        "jnz %n, @again, @end\n@end",
    ],
    "loads": [
        f"%a =T {LOADS} %p\n%r =T {{sub,mul,and,shr}} %a, {{%y,255}}",
        "%a =T load %p\nstorel 5, %p\n%r =T add %y, %a",
        "%a =T {loadsb,loaduh,load} %p\n%b =T {add,sub,and} %a, {%y,1,128,-129}\n"
        "store{b,h,w} %b, %p\n%r =T copy 0",
        f"%a =T {LOADS} %p\n%c =w c{{eq,slt,ugt}}T %a, {{0,-1,128,255,256}}\n{BRANCH}",
        f"%a =T {LOADS} %p\n%b =T {{extsb,extub,extsh,extuh}} %y\n%r =T c{{sle,ult}}T %a, %b",
        "%a =T {extsb,extub,extsh,extuh} %x\n%r =T c{sle,ult}T %a, {-1,127,128}",
        f"%a =T {{loadsb,loadsh,load}} %p\n%b =T and %a, {CONSTANTS}\n%r =T ceqT %b, 0",
    ],
    "flags": [
        f"%a =T {{add,and,shl}} %x, {{%y,1,32}}\n%c =w c{CONDITIONS}T %a, 0\n{BRANCH}",
        "storel 0, %p\nstorew %x, %p\n@scan\n%q =l phi @start %p, @scan %next\n"
        "%next =l add %q, {1,2}\n%c =w {loadub,loadsh} %q\njnz %c, @scan, @end\n"
        "@end\n%r =T loadub %next",
        "%a =w loadub %p\n%q =l add %p, 1\n%b =w loadub %q\n%a =w shl %a, 8\n%a =w or %a, %b\n"
        "%r =T {extuh,extsh} %a",
        "%a =T shl 1, %y\n%b =T and %x, %a\n%r =T cne{w,T} %b, 0",
        f"%a =T {{shr,sar}} %x, %y\n%c =T and %a, 1\n{BRANCH}",
        "@head\n%n =T phi @start %x, @next %m\n%k =T phi @start 0, @next %j\n"
        f"%m =T add %n, {{-1,-2,1}}\n%c =w c{CONDITIONS}T %n, {{-1,0,1}}\njnz %c, @next, @end\n"
        "@next\n%j =T add %k, 1\n%d =w csltT %j, 40\njnz %d, @head, @end\n@end\n%r =T copy %k",
        f"{FLOATS}%c =w c{{eq,lt,le,gt}}d %f, %g\njnz %c, @yes, @no\n@yes\njmp @end\n@no\n@end\n"
        "%e =d phi @yes {%f,%g}, @no {%f,%g}\n%u =T cod %e, %e\n%v =T ceqd %e, %f\n"
        "%v =T shl %v, 1\n%r =T or %u, %v",
    ],
    "conversions": [
        "%a =d {swtof,uwtof,sltof,ultof} %x\n%b =l cast %a\n%r =T shr %b, 21",
        "%a =s {swtof,uwtof,sltof,ultof} %x\n%b =w cast %a\n%r =T extuh %b",
        "%z =l shr %x, 2\n%z =l or %z, {0,9223372036854776833}\n%a =d ultof %z\n"
        "%b =l dtoui %a\n%r =T shr %b, 8",
        "%z =l and %x, 9223372039002259456\n%a =s ultof %z\n%b =l stoui %a\n%r =T shr %b, 31",
    ],
    "overflow": [
        *(
            ENDS + f"%v =T {op} %a, %b\n%c =w {{s,u}}{op}oT %a, %b\n{TESTED}"
            for op in ("add", "sub", "mul")
        ),
        *(
            f"%a =l rotr %x, 1\n%v =T {op} %a, {n}\n%c =w {{s,u}}{op}oT %a, {n}\n{TESTED}"
            for op in ("add", "sub", "mul")
            for n in (0, -1, 2, -4096, 2147483648)
        ),
        "%a =l rotr %x, 1\n%r =T {s,u}{add,sub,mul}o{w,l} {%a; %a,-2; %a}",
        "%v =T add %x, %y\n%c =w {s,u}addoT %x, %y\n%c =w c{eq,ne}w %c, 0\n%r =T select %c, %v, 9",
        f"%v =T sub %x, %y\n%c =w {{s,u}}suboT %x, %y\nstoreT %v, %p\n{TESTED}",
    ],
    "bits": [
        "%a =l rotr %x, {0,1}\n%b =T {clz,ctz,popcnt,bswap,abs} %a\n%r =T copy %b",
        "%r =T {rotl,rotr} %x, {%y,0,1,32,63}",
        "%a =l rotr %x, 1\n%r =T {mulh,umulh,min,max,umin,umax} %a, {%y,0,-1,4096}",
        "%r =T select {%x,0,4294967296,1}, {%y; %x,0; %y,1; 0}",
        "%a =T load %p\n%r =T {clz %a,bswap %a,select %y; %a; %x,select %a; %y; %x}",
    ],
    "frames": [
        "%s =l alloc16 {16,224,240,256,480,496,512,2048,4096,32768,32784,70000,1048592}\n"
        "%t =l alloc8 8\n%n =l and %y, 48\n%n =l add %n, {16,70000}\n"
        "%d =l {copy %t,alloc16 %n}\nstorel %y, %d\nstorel %x, %s\n"
        "%r =l call {$pair(l %s; l %d),$many(l %s; " + "l 0; " * 10 + "l %d)}\n"
        "%u =T load %s\n%r =T add %r, %u\n%r =T add %r, %y",
    ],
}

DRIVER = (
    """
data $values = { l 0 1 -1 31 4096 -32640 2147483648 -4294967296 9305357566071262703 }
data $cells = { z 80000 }
data $format = { b "%lu\\n", b 0 }
export function l $pair(l %a, l %b) {
@start
    %x =l loadl %a
    %y =l loadl %b
    %r =l sub %x, %y
    ret %r
}
export function l $many(l %a, """
    + "".join(f"l %unused{i}, " for i in range(10))
    + """l %b) {
@start
    %r =l call $pair(l %a, l %b)
    ret %r
}
function l $sum(l %at) {
@start
    %end =l add %at, 608
    %sum =l copy 0
@loop
    %n =l loadl %at
    storel %sum, %at
    %sum =l mul %sum, 31
    %sum =l add %sum, %n
    %at =l add %at, 8
    %more =w cultl %at, %end
    jnz %more, @loop, @done
@done
    ret %sum
}
function $try(l %pattern, l %step) {
@start
    %p =l add $cells, 40000
    %hash =l copy 0
    %k =l copy 0
@loop
    %i =l udiv %k, 9
    %i =l mul %i, 8
    %i =l add %i, $values
    %x =l loadl %i
    %j =l urem %k, 9
    %j =l mul %j, 8
    %j =l add %j, $values
    %y =l loadl %j
    storel %x, %p
    %second =l add %p, 8
    storel %y, %second
    %r =l call %pattern(l %x, l %y, l %p)
    %cell =l loadl %p
    %hash =l mul %hash, 6364136223846793005
    %hash =l add %hash, %r
    %high =l shr %hash, 29
    %hash =l xor %hash, %high
    %hash =l add %hash, %cell
    %k =l add %k, %step
    %more =w csltl %k, 81
    jnz %more, @loop, @done
@done
    call $printf(l $format, ..., l %hash)
    ret
}
"""
)


def expand(pattern):
    """Within braces, a semicolon stands for a comma."""
    parts = [
        part.split(",") if i % 2 else [part] for i, part in enumerate(re.split("[{}]", pattern))
    ]
    for choice in itertools.product(*parts):
        for letter, extension in (("w", "extuw"), ("l", "copy")):
            body = "".join(choice).replace(";", ",").replace("T", letter)
            yield f"{body}\n%result =l {extension} %r\nret %result\n"


def check(group, oracle, backend, folder):
    bodies = [body for pattern in GROUPS[group] for body in expand(pattern)]
    step = 20 if group in ("frames", "addresses") else 1  # their values matter less
    source = folder / "patterns.ssa"
    source.write_text(
        DRIVER
        + "".join(
            f"function l $p{i}(l %x, l %y, l %p) {{\n@start\n{body}}}\n"
            for i, body in enumerate(bodies)
        )
        + "export function w $main() {\n@start\n"
        + "".join(f"call $try(l $p{i}, l {step})\n" for i in range(len(bodies)))
        + "ret 0\n}\n"
    )
    expected = run([oracle.tool, "interpret", source]).splitlines()
    found = run(backend.build([source], folder)).splitlines()
    for body, right, result in zip(bodies, expected, found, strict=True):
        if result != right:
            raise Failure(f"wrong result from:\n{body}")
