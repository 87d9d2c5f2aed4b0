"""Invalid IL, with the place and the cause that the command must give. « marks the place.

tests/il has every message of the parser. These are the errors that depend on a whole run: those
found late, on another thread, in what is not needed, or after output has been written.
"""

GOOD = "export function w $good{0}(w %x) {{\n@start\n\t%y =w add %x, {0}\n\tret %y\n}}\n"
MUCH = "".join(GOOD.format(number) for number in range(3000))


def function(body, head="export function w $f(w %w, l %l)"):
    return f"{head} {{\n@start\n" + "".join(f"\t{line}\n" for line in body.split("; ")) + "}\n"


BAD = function("%x =w «twice %w; ret %x")
UNMARKED = function("jmp @nowhere", "export function $later()")

CASES = {
    "after much output": (MUCH + BAD, "'twice' is not an instruction"),
    "before much output": (BAD + MUCH, "'twice' is not an instruction"),
    "the first of two": (BAD + UNMARKED, "'twice' is not an instruction"),
    "before bad data": (BAD + "data $d = { q 1 }\n", "'twice' is not an instruction"),
    "in a caller of a bad callee": (
        function("call $later(); ret «%never") + UNMARKED,
        "%never is read but never assigned",
    ),
    "in a function that nothing needs": (
        function("%x =d add «%w, d_1; ret", "function $unused(w %w)"),
        "%w is a word, but this operand must be a double",
    ),
    "in a block that nothing reaches": (
        function("ret 0; @dead; storew 1, «%w; ret 1"),
        "%w is a word, but this operand must be a long",
    ),
    "a landing block with no personality": (
        function("call $g(); «unwind @a, @b; @a; @b; ret 0"),
        "needs a line such as 'personality",
    ),
    "a landing block with no call": (
        function("personality $p; call $g(); %x =w copy 1; «unwind @a, @b; @a; @b; ret 0"),
        "only a call can have a landing block",
    ),
    "a landing block that is the next one": (
        function("personality $p; call $g(); unwind @a, «@a; @a; ret 0"),
        "cannot both return to a block and land in it",
    ),
    "a caught type that is no symbol": (
        function("personality $p; call $g(); unwind @a, @b, 0, «%l; @a; @b; ret 0"),
        "a type other than 0 must be a symbol",
    ),
    "two personalities": (function("personality $p; «personality $q; ret 0"), "only one"),
    "after wide characters": (
        'data $d = { b "größer", «q 1 }\n',
        "expected b, h, w, l, s, d or z",
    ),
    "with CRLF line ends": (BAD.replace("\n", "\r\n"), "'twice' is not an instruction"),
    "in the last line, which has no end": ("data $d = { w 1 }\ndata «$d = {}", "defined twice"),
    "a function named as data is": (
        "data $f = { w 1 }\n" + function("ret 0", "function w «$f()"),
        "$f is defined twice",
    ),
    "a phi that misses the back edge": (
        function("@loop; «%i =w phi @start 0; jnz %i, @loop, @end; @end; ret %i"),
        "no value for the predecessor @loop",
    ),
    "a phi read on a path that avoids it": (
        function("jnz %w, @some, @all; @some; %p =w phi @start 1; @all; ret «%p"),
        "%p is defined by a phi in @some",
    ),
    "a temporary of two classes": (
        function("%t =w copy 1; «%t =s copy s_1; ret 0"),
        "assigned a single here, but a word earlier",
    ),
    "a type that comes too late": (
        function("call $g(«:late %l); ret 0") + "type :late = { w }\n",
        ":late is used before it is defined",
    ),
    "a frame past the limit": (
        function("%a =l alloc8 1073741824; %b =l alloc8 «8; ret 0"),
        "limit of 1 GiB",
    ),
    "contents in a section of zeros": (
        MUCH + 'export section ".bss" data «$d = { w 1 }\n',
        "zeros",
    ),
    "thread-local data in a shared section": (
        'export section ".data" data $a = { w 1 }\n'
        'export thread section ".data" data «$b = { w 1 }\n',
        "is thread-local, but its section is not",
    ),
}


def place_in(text):
    """The marked line and column, from 1."""
    before = text[: text.index("«")].split("\n")
    return len(before), len(before[-1]) + 1
