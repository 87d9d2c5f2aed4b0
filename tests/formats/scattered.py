"""A function so large, and with blocks in so wild an order, that phial numbers them anew.

0.1/scattered.profile was recorded from this text, so it must not change.
"""

BLOCKS = 5000
STEP = 2311  # has no factor in common with BLOCKS, so a walk by it meets every block


def program():
    """Three walks, the later of which leave at blocks of their own."""
    lines = ["export function w $main() {", "@start", "%walks =w copy 3", "@walk", "jmp @b0"]
    for block in range(BLOCKS):
        after = (block + STEP) % BLOCKS
        lines.append(f"@b{block}")
        if block in (1000, 2000):
            lines += [f"%stay =w cnew %walks, {block // 1000}", f"jnz %stay, @b{after}, @next"]
        else:
            lines.append(f"jmp @b{after}" if after else "jmp @next")
    lines += ["@next", "%walks =w sub %walks, 1", "jnz %walks, @walk, @end", "@end", "ret 0", "}"]
    return "\n".join(lines) + "\n"
