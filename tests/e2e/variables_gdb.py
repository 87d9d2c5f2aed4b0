"""Runs inside gdb: stops at the addresses in a file, and prints what each frame's variables are."""

import json

import gdb  # type: ignore[import-not-found,import-untyped,unused-ignore]

MOST_FRAMES = 4
VISITS = (1, 2, 5)


def bytes_of(value):
    """In hexadecimal, with ?? for each byte that is optimised out."""
    try:
        parts = value.format_string(format="x", repeat_threshold=0).strip("{}").split(", ")
    except gdb.MemoryError:  # its address is not yet assigned
        parts = ["<optimized out>"]
    size = value.type.sizeof // len(parts)
    return "".join(
        "??" * size if part == "<optimized out>" else int(part, 16).to_bytes(size, "little").hex()
        for part in parts
    )


def variables_of(frame):
    try:
        block = frame.block()
    except RuntimeError:
        return
    while block and not block.is_static:
        for symbol in block:
            if symbol.is_variable or symbol.is_argument:
                yield symbol.name, bytes_of(symbol.value(frame))
        block = None if block.function else block.superblock


class Stop(gdb.Breakpoint):
    visits = 0

    def stop(self):
        self.visits += 1
        if self.visits not in VISITS:
            return self.visits > VISITS[-1]
        frame = gdb.newest_frame()
        address = frame.pc()
        for depth in range(MOST_FRAMES):
            if frame:
                seen = [address, depth, frame.find_sal().line, dict(variables_of(frame))]
                print("@" + json.dumps(seen))
                frame = frame.older()
        return False


def watch(path):
    """The program has stopped in main."""
    gdb.execute("set breakpoint always-inserted on")
    gdb.execute("set displaced-stepping off")  # gdb 13 moves some VEX instructions wrongly
    with open(path, encoding="utf-8") as addresses:
        stops = {int(at): Stop(f"*{at}", internal=True) for at in addresses.read().split()}
    while True:
        gdb.execute("continue", to_string=False)
        if not gdb.selected_inferior().pid:
            return
        stops.pop(gdb.newest_frame().pc()).delete()
