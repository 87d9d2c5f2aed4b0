/* Compiles one program for ARM32, with the allocator that is named, and prints its assembly.
 *
 *     build/examples/arm32 scan > program.s
 *     clang --target=armv7a-linux-gnueabi -O1 -ffreestanding -nostdlib -static -fuse-ld=lld \
 *         program.s examples/arm32/start.s examples/arm32/runtime.c -o program
 *     qemu-arm program
 *
 * select.c describes instructions to the allocator, emit.c prints what it decided, and runtime.c is
 * the collector. The program keeps more trees and 64-bit sums alive than there are registers, while
 * it makes so much garbage that they move hundreds of times. */
#include "backend.h"

#include <stdio.h>
#include <string.h>

enum { NUM_TREES = 6, DEPTH = 3, TURNS = 100 };

/* x * 6364136223846793005 + y */
static value mix(struct backend *b, value x, value y)
{
    return add_longs(b, multiply_longs(b, x, constant(b, LONG, 6364136223846793005u)), y);
}

static value make_node(struct backend *b, value number, value left, value right)
{
    value node = new_node(b);
    store(b, node, NUMBER, number);
    store(b, node, LEFT, left);
    store(b, node, RIGHT, right);
    return node;
}

static value call_grow(struct backend *b, value depth, value seed)
{
    value tree = variable(b, REFERENCE);
    call(b, tree, "grow", (value[]){depth, seed}, 2);
    return tree;
}

static value call_hash(struct backend *b, value tree)
{
    value hash = variable(b, LONG);
    call(b, hash, "hash", &tree, 1);
    return hash;
}

/* grow(depth, seed) =
 *     depth ? node(seed, grow(depth - 1, mix(seed, 1)), grow(depth - 1, mix(seed, 2))) : null */
static void compile_grow(struct backend *b)
{
    begin_function(b, "grow");
    value depth = variable(b, WORD), seed = variable(b, LONG), tree = variable(b, REFERENCE);
    label inner = new_label(b), done = new_label(b);
    receive(b, (value[]){depth, seed}, 2);
    branch(b, depth, inner, done);

    place(b, inner);
    value below = decrement(b, depth);
    value left = call_grow(b, below, mix(b, seed, constant(b, LONG, 1)));
    value right = call_grow(b, below, mix(b, seed, constant(b, LONG, 2)));
    assign(b, tree, make_node(b, seed, left, right));
    jump(b, done);

    place(b, done);
    leave(b, tree);
    end_function(b);
}

/* hash(tree) = tree ? mix(mix(hash(tree.left), tree.number), hash(tree.right)) : 1 */
static void compile_hash(struct backend *b)
{
    begin_function(b, "hash");
    value tree = variable(b, REFERENCE);
    label inner = new_label(b), empty = new_label(b);
    receive(b, &tree, 1);
    branch(b, tree, inner, empty);

    place(b, inner);
    value left = call_hash(b, load(b, tree, LEFT));
    value start = mix(b, left, load(b, tree, NUMBER));
    leave(b, mix(b, start, call_hash(b, load(b, tree, RIGHT))));

    place(b, empty);
    leave(b, constant(b, LONG, 1));
    end_function(b);
}

/*     p = &tree.left
 *     fresh = node(other, grow(DEPTH, sum), null)
 *     fresh.right = *p
 *     sum = mix(sum, hash(tree))
 *     tree = fresh
 *
 * p points into the middle of a node, and lives across both kinds of safepoint. */
static void renew(struct backend *b, value tree, value sum, value other)
{
    value p = address_of(b, tree, LEFT);
    value grown = call_grow(b, constant(b, WORD, DEPTH), sum);
    value fresh = make_node(b, other, grown, constant(b, REFERENCE, 0));
    store(b, fresh, RIGHT, load_through(b, p));
    assign(b, sum, mix(b, sum, call_hash(b, tree)));
    assign(b, tree, fresh);
}

/* Starts sum i at i and tree i at grow(DEPTH, i), renews each tree TURNS times, prints the sums. */
static void compile_program(struct backend *b)
{
    begin_function(b, "program");
    value trees[NUM_TREES], sums[NUM_TREES], turns = variable(b, WORD);
    label loop = new_label(b), done = new_label(b);
    receive(b, NULL, 0);
    for (unsigned i = 0; i < NUM_TREES; i++) {
        sums[i] = variable(b, LONG);
        assign(b, sums[i], constant(b, LONG, i));
        trees[i] = call_grow(b, constant(b, WORD, DEPTH), sums[i]);
    }
    assign(b, turns, constant(b, WORD, TURNS));
    jump(b, loop);

    place(b, loop);
    for (unsigned i = 0; i < NUM_TREES; i++)
        renew(b, trees[i], sums[i], sums[(i + 1) % NUM_TREES]);
    assign(b, turns, decrement(b, turns));
    branch(b, turns, loop, done);

    place(b, done);
    for (unsigned i = 0; i < NUM_TREES; i++)
        call(b, PHIAL_RA_NONE, "print", &sums[i], 1);
    leave(b, constant(b, WORD, 0));
    end_function(b);
}

int main(int argc, char **argv)
{
    static const char *const names[] = {[PHIAL_RA_USE_SCAN] = "scan",
                                        [PHIAL_RA_USE_COLOR] = "color",
                                        [PHIAL_RA_USE_STACK] = "stack",
                                        [PHIAL_RA_USE_BEST] = "best",
                                        [PHIAL_RA_USE_LOCAL] = "local"};
    for (unsigned i = 0; argc == 2 && i < sizeof names / sizeof *names; i++) {
        if (strcmp(argv[1], names[i]) != 0)
            continue;
        struct backend *b = new_backend((phial_ra_allocator)i);
        compile_grow(b);
        compile_hash(b);
        compile_program(b);
        free_backend(b);
        return 0;
    }
    fprintf(stderr, "usage: arm32 scan|color|stack|best|local\n");
    return 1;
}
