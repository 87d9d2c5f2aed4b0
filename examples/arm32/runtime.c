/* The compiled program's runtime: a copying collector (Cheney, 1970) that finds its roots in the
 * stack maps. It runs on ARM32, with no C library.
 *
 * The heap is tiny, and the half that is left is wiped, so a root that was missed soon shows. */
#include <stddef.h>
#include <stdint.h>

enum { HALF = 128 };          /* nodes in each half of the heap */
enum { NO_BASE = INT16_MAX }; /* as in emit.c */

struct node {
    uint64_t number;
    struct node *left, *right;
    struct node *copy; /* in the other half, during a collection */
};

/* A word of the stack. */
union word {
    struct node *node;
    uintptr_t bits;
};

/* Places, in words from the frame's sp. The negative ones are registers. */
struct root {
    int16_t place, base;
};

struct stack_map {
    uintptr_t return_address;
    const struct root *roots;
    uint32_t num_roots;
    uint32_t frame_words; /* the last of them is the frame's own return address */
};

/* From start.s. */
extern const struct {
    const struct stack_map *first, *end;
} all_maps;
void write_out(const char *bytes, size_t count);
_Noreturn void quit(int status);

/* For start.s and the compiled program. */
struct node *allocate(union word *sp, uintptr_t return_address);
void print(uint64_t number);
void report(void);

static struct node heap[2][HALF];
static struct node *half = heap[0], *next = heap[0];
static uint32_t collections, roots_in_registers, interior_roots;

static struct node *forward(struct node *node)
{
    if (!node)
        return NULL;
    if (!node->copy) {
        next->number = node->number;
        next->left = node->left;
        next->right = node->right;
        next->copy = NULL;
        node->copy = next++;
    }
    return node->copy;
}

/* An interior pointer is an offset for as long as its base is on the move. */
static void forward_frame(union word *sp, const struct stack_map *map)
{
    const struct root *end = map->roots + map->num_roots;
    for (const struct root *root = map->roots; root < end; root++) {
        if (root->base != NO_BASE)
            sp[root->place].bits -= sp[root->base].bits;
        roots_in_registers += root->place < 0;
        interior_roots += root->base != NO_BASE;
    }
    for (const struct root *root = map->roots; root < end; root++)
        if (root->base == NO_BASE)
            sp[root->place].node = forward(sp[root->place].node);
    for (const struct root *root = map->roots; root < end; root++)
        if (root->base != NO_BASE)
            sp[root->place].bits += sp[root->base].bits;
}

/* Returns NULL for the outermost return address, which is in _start. */
static const struct stack_map *find_map(uintptr_t return_address)
{
    for (const struct stack_map *map = all_maps.first; map < all_maps.end; map++)
        if (map->return_address == return_address)
            return map;
    return NULL;
}

static void collect(union word *sp, uintptr_t return_address)
{
    struct node *old = half;
    half = next = heap[old == heap[0]];
    for (const struct stack_map *map = find_map(return_address); map; map = find_map(sp[-1].bits)) {
        forward_frame(sp, map);
        sp += map->frame_words;
    }
    for (struct node *node = half; node < next; node++) {
        node->left = forward(node->left);
        node->right = forward(node->right);
    }
    for (struct node *node = old; node < old + HALF; node++) {
        node->number = 0xdead;
        node->left = node->right = node->copy = NULL;
    }
    collections++;
}

/* `sp` and `return_address` are those of the compiled function that wants the node. */
struct node *allocate(union word *sp, uintptr_t return_address)
{
    if (next == half + HALF)
        collect(sp, return_address);
    if (next == half + HALF)
        quit(1);
    return next++;
}

/* In hexadecimal, on a line of its own. */
void print(uint64_t number)
{
    char line[17];
    for (int i = 15; i >= 0; i--, number >>= 4)
        line[i] = "0123456789abcdef"[number & 15];
    line[16] = '\n';
    write_out(line, sizeof line);
}

void report(void)
{
    print(collections);
    print(roots_in_registers);
    print(interior_roots);
}
