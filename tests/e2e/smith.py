"""Random C programs from csmith, through cproc and phial, against gcc."""

import shutil

from harness.process import Failure, Inapplicable, Unavailable, attempt, expect_output, run

# Small programs, without what cproc refuses: volatile stores, packed structs, and comparisons of
# pointers that differ in const.
CSMITH_OPTIONS = [
    *("--no-volatiles", "--no-volatile-pointers", "--no-packed-struct", "--no-argc"),
    *("--no-consts", "--no-const-pointers"),
    *("--max-funcs", "4", "--max-block-depth", "4"),
]
# cproc needs the portable paths of the system's headers.
PREPROCESS = [
    *("gcc", "-E", "-P", "-w", "-I/usr/include/csmith"),
    *("-U__GNUC__", "-U__SIZEOF_INT128__", "-D__extension__="),
]
REFERENCE_SECONDS = 0.25
SECONDS = 20


def check(cproc, oracle, seed, backend, folder):
    if not backend.target.native:
        raise Inapplicable("it runs on the host")
    if not shutil.which("csmith"):
        raise Unavailable("csmith is not installed")
    written, text, source = (folder / f"program.{suffix}" for suffix in ("c", "i", "ssa"))
    run(["csmith", "--seed", str(seed), *CSMITH_OPTIONS, "--output", written], cwd=folder)
    run([*PREPROCESS, "-o", text, written])
    translation = attempt([cproc, text])
    if translation.returncode == 1:
        raise Inapplicable("cproc refuses the program")
    source.write_text(translation.stdout)
    reference = backend.target.link(["-I/usr/include/csmith", written], folder / "reference")
    try:
        expected = run(reference, timeout=REFERENCE_SECONDS)
    except Failure:
        raise Inapplicable("the program does not end soon") from None
    command = backend.build([source], folder)
    try:
        expect_output(command, expected, timeout=SECONDS)
    except Failure:
        meaning = attempt([oracle.tool, "interpret", source])
        if meaning.returncode != 0 or meaning.stdout == expected:
            raise
        expect_output(command, meaning.stdout, timeout=SECONDS)
        raise Inapplicable(
            "cproc's IL differs from the C; the interpreter agrees with phial"
        ) from None
