/* Kernels of a query engine: loops over the columns of one table. */
#include <string.h>

#include "../random.h"
#include "kernel.h"

enum { NUM_ROWS = 1 << 16, NUM_PARTS = 1 << 12, NUM_GROUPS = 300, MAX_LENGTH = 24 };

enum variable {
    ROW = FIRST_LOCAL,
    SUM,
    X,
    Y,
    KEY,
    SLOT,
    ENTRY,
    TABLE,
    AT,
    END,
    I,
    LENGTH,
    COLUMN_1,
    COLUMN_2,
    COLUMN_3,
    COLUMN_4,
};

/* Every kernel is one loop, and numbers its own labels from FIRST_LABEL. */
enum { EACH_ROW, NEXT_ROW, DONE, FIRST_LABEL };

#define BEGIN_ROWS MOVE(SUM, 0), MOVE(ROW, 0), LABEL(EACH_ROW), IF(ROW, GE, COUNT, DONE)
#define END_ROWS LABEL(NEXT_ROW), SET(ROW, ROW, ADD, 1), JUMP(EACH_ROW), LABEL(DONE), RETURN(SUM)

/* Hashing keeps the top bits of a product. */
#define GOLDEN (-0x61c8864680b583eb)

static uint64_t hash(int64_t key, int bits)
{
    return (uint64_t)key * (uint64_t)GOLDEN >> (64 - bits);
}

#define HASH(to, key, bits) SET(to, key, MUL, GOLDEN), SET(to, to, SHR, 64 - (bits))

/* ---- filter: the sum of price * discount, where three columns are in ranges ----------------- */

static struct sales {
    int32_t *date, *discount, *quantity, *price;
    int32_t storage[4][NUM_ROWS];
} sales;

static void prepare_sales(void)
{
    uint64_t random = 2;
    sales.date = sales.storage[0];
    sales.discount = sales.storage[1];
    sales.quantity = sales.storage[2];
    sales.price = sales.storage[3];
    for (int row = 0; row < NUM_ROWS; row++) {
        sales.date[row] = (int32_t)random_below(&random, 2500);
        sales.discount[row] = (int32_t)random_below(&random, 11);
        sales.quantity[row] = 1 + (int32_t)random_below(&random, 50);
        sales.price[row] = (int32_t)random_below(&random, 1000000);
    }
}

static int64_t filter_sales(void *input, int64_t count)
{
    const struct sales *s = input;
    int64_t sum = 0;
    for (int64_t row = 0; row < count; row++)
        if (s->date[row] >= 730 && s->date[row] < 1095 && s->discount[row] >= 5 &&
            s->discount[row] < 8 && s->quantity[row] < 24)
            sum += (int64_t)s->price[row] * s->discount[row];
    return sum;
}

static const struct op filter_ops[] = {
    LOAD_MEMBER(COLUMN_1, INPUT, struct sales, date),
    LOAD_MEMBER(COLUMN_2, INPUT, struct sales, discount),
    LOAD_MEMBER(COLUMN_3, INPUT, struct sales, quantity),
    LOAD_MEMBER(COLUMN_4, INPUT, struct sales, price),
    BEGIN_ROWS,
    LOAD(X, 4, COLUMN_1, ROW, 0),
    IF(X, LT, 730, NEXT_ROW),
    IF(X, GE, 1095, NEXT_ROW),
    LOAD(Y, 4, COLUMN_2, ROW, 0),
    IF(Y, LT, 5, NEXT_ROW),
    IF(Y, GE, 8, NEXT_ROW),
    LOAD(X, 4, COLUMN_3, ROW, 0),
    IF(X, GE, 24, NEXT_ROW),
    LOAD(X, 4, COLUMN_4, ROW, 0),
    SET(X, X, MUL, Y),
    SET(SUM, SUM, ADD, X),
    END_ROWS,
};

const struct kernel filter_kernel = {
    "filter",
    KERNEL_OPS(filter_ops),
    .in_c = filter_sales,
    .prepare = prepare_sales,
    KERNEL_INPUT(sales),
    .count = NUM_ROWS,
    .calls = 400,
};

/* ---- join: probes a chained hash table, in which half of the keys have a match -------------- */

enum { BUCKET_BITS = 13 };

struct part {
    struct part *next;
    int64_t key, cost;
};

static struct orders {
    int64_t *part;
    int32_t *quantity;
    struct part **buckets;
    int64_t part_storage[NUM_ROWS];
    int32_t quantity_storage[NUM_ROWS];
    struct part *bucket_storage[1 << BUCKET_BITS], parts[NUM_PARTS];
} orders;

static void prepare_orders(void)
{
    uint64_t random = 3;
    memset(&orders, 0, sizeof orders);
    orders.part = orders.part_storage;
    orders.quantity = orders.quantity_storage;
    orders.buckets = orders.bucket_storage;
    for (int i = 0; i < NUM_PARTS; i++) {
        int64_t key = random_below(&random, 1 << 30);
        struct part **bucket = &orders.buckets[hash(key, BUCKET_BITS)];
        orders.parts[i] = (struct part){*bucket, key, random_below(&random, 1000)};
        *bucket = &orders.parts[i];
    }
    for (int row = 0; row < NUM_ROWS; row++) {
        int64_t key = orders.parts[random_below(&random, NUM_PARTS)].key;
        orders.part[row] = key + random_below(&random, 2);
        orders.quantity[row] = (int32_t)random_below(&random, 50);
    }
}

static int64_t join_orders(void *input, int64_t count)
{
    const struct orders *o = input;
    int64_t sum = 0;
    for (int64_t row = 0; row < count; row++)
        for (const struct part *p = o->buckets[hash(o->part[row], BUCKET_BITS)]; p; p = p->next)
            if (p->key == o->part[row])
                sum += p->cost * o->quantity[row];
    return sum;
}

enum { EACH_PART = FIRST_LABEL, NEXT_PART };

static const struct op join_ops[] = {
    LOAD_MEMBER(COLUMN_1, INPUT, struct orders, part),
    LOAD_MEMBER(COLUMN_2, INPUT, struct orders, quantity),
    LOAD_MEMBER(TABLE, INPUT, struct orders, buckets),
    BEGIN_ROWS,
    LOAD(KEY, 8, COLUMN_1, ROW, 0),
    HASH(SLOT, KEY, BUCKET_BITS),
    LOAD(ENTRY, 8, TABLE, SLOT, 0),
    LABEL(EACH_PART),
    IF(ENTRY, EQ, 0, NEXT_ROW),
    LOAD_MEMBER(X, ENTRY, struct part, key),
    IF(X, NE, KEY, NEXT_PART),
    LOAD_MEMBER(X, ENTRY, struct part, cost),
    LOAD(Y, 4, COLUMN_2, ROW, 0),
    SET(X, X, MUL, Y),
    SET(SUM, SUM, ADD, X),
    LABEL(NEXT_PART),
    LOAD_MEMBER(ENTRY, ENTRY, struct part, next),
    JUMP(EACH_PART),
    END_ROWS,
};

const struct kernel join_kernel = {
    "join",
    KERNEL_OPS(join_ops),
    .in_c = join_orders,
    .prepare = prepare_orders,
    KERNEL_INPUT(orders),
    .count = NUM_ROWS,
    .calls = 200,
};

/* ---- group: count, sum and maximum by key, in a table with linear probing ------------------- */

enum { GROUP_BITS = 11, GROUP_MASK = (1 << GROUP_BITS) - 1 };

struct group {
    int64_t key, count, sum, max; /* key 0 marks an empty slot */
};

static struct visits {
    int64_t *key;
    int32_t *amount;
    struct group *groups;
    int64_t key_storage[NUM_ROWS];
    int32_t amount_storage[NUM_ROWS];
    struct group group_storage[1 << GROUP_BITS];
} visits;

static void prepare_visits(void)
{
    uint64_t random = 4;
    int64_t keys[NUM_GROUPS];
    memset(&visits, 0, sizeof visits);
    visits.key = visits.key_storage;
    visits.amount = visits.amount_storage;
    visits.groups = visits.group_storage;
    for (int i = 0; i < NUM_GROUPS; i++)
        keys[i] = 1 + random_below(&random, 1 << 30);
    for (int row = 0; row < NUM_ROWS; row++) {
        visits.key[row] = keys[random_below(&random, NUM_GROUPS)];
        visits.amount[row] = (int32_t)random_below(&random, 100000);
    }
}

/* Returns the number of new groups. */
static int64_t group_visits(void *input, int64_t count)
{
    const struct visits *v = input;
    int64_t added = 0;
    for (int64_t row = 0; row < count; row++) {
        int64_t key = v->key[row];
        uint64_t slot = hash(key, GROUP_BITS);
        while (v->groups[slot].key != key && v->groups[slot].key != 0)
            slot = (slot + 1) & GROUP_MASK;
        struct group *group = &v->groups[slot];
        if (group->key != key) {
            group->key = key;
            added++;
        }
        group->count++;
        group->sum += v->amount[row];
        if (group->max < v->amount[row])
            group->max = v->amount[row];
    }
    return added;
}

enum { PROBE = FIRST_LABEL, INSERT, FOUND };

static const struct op group_ops[] = {
    LOAD_MEMBER(COLUMN_1, INPUT, struct visits, key),
    LOAD_MEMBER(COLUMN_2, INPUT, struct visits, amount),
    LOAD_MEMBER(TABLE, INPUT, struct visits, groups),
    BEGIN_ROWS,
    LOAD(KEY, 8, COLUMN_1, ROW, 0),
    HASH(SLOT, KEY, GROUP_BITS),
    LABEL(PROBE),
    SET(ENTRY, SLOT, MUL, sizeof(struct group)),
    SET(ENTRY, TABLE, ADD, ENTRY),
    LOAD_MEMBER(X, ENTRY, struct group, key),
    IF(X, EQ, KEY, FOUND),
    IF(X, EQ, 0, INSERT),
    SET(SLOT, SLOT, ADD, 1),
    SET(SLOT, SLOT, AND, GROUP_MASK),
    JUMP(PROBE),
    RARE_LABEL(INSERT),
    STORE_MEMBER(KEY, ENTRY, struct group, key),
    SET(SUM, SUM, ADD, 1),
    LABEL(FOUND),
    LOAD(Y, 4, COLUMN_2, ROW, 0),
    LOAD_MEMBER(X, ENTRY, struct group, count),
    SET(X, X, ADD, 1),
    STORE_MEMBER(X, ENTRY, struct group, count),
    LOAD_MEMBER(X, ENTRY, struct group, sum),
    SET(X, X, ADD, Y),
    STORE_MEMBER(X, ENTRY, struct group, sum),
    LOAD_MEMBER(X, ENTRY, struct group, max),
    IF(X, GE, Y, NEXT_ROW),
    STORE_MEMBER(Y, ENTRY, struct group, max),
    END_ROWS,
};

const struct kernel group_kernel = {
    "group",
    KERNEL_OPS(group_ops),
    .in_c = group_visits,
    .prepare = prepare_visits,
    KERNEL_INPUT(visits),
    .count = NUM_ROWS,
    .calls = 500,
};

/* ---- strings: counts those that sort before a bound, with which they share a prefix --------- */

static struct names {
    int32_t *offsets; /* of each row's bytes, and of their end */
    uint8_t *bytes, *bound;
    int64_t bound_length;
    int32_t offset_storage[NUM_ROWS + 1];
    uint8_t byte_storage[NUM_ROWS * MAX_LENGTH], bound_storage[MAX_LENGTH];
} names;

static void prepare_names(void)
{
    static const char bound[] = "Customer#000052417";
    enum { PREFIX = 13 };
    uint64_t random = 5;
    names.offsets = names.offset_storage;
    names.bytes = names.byte_storage;
    names.bound = memcpy(names.bound_storage, bound, sizeof bound);
    names.bound_length = sizeof bound - 1;
    for (int row = 0, at = 0; row < NUM_ROWS; row++) {
        memcpy(names.bytes + at, bound, PREFIX);
        at += PREFIX;
        for (uint32_t digits = 1 + random_below(&random, 8); digits > 0; digits--)
            names.bytes[at++] = (uint8_t)('0' + random_below(&random, 10));
        names.offsets[row + 1] = at;
    }
}

static int64_t compare_names(void *input, int64_t count)
{
    const struct names *n = input;
    int64_t before = 0;
    for (int64_t row = 0; row < count; row++) {
        const uint8_t *name = n->bytes + n->offsets[row];
        int64_t length = n->offsets[row + 1] - n->offsets[row], i = 0;
        int64_t common = length < n->bound_length ? length : n->bound_length;
        while (i < common && name[i] == n->bound[i])
            i++;
        before += i < common ? name[i] < n->bound[i] : length < n->bound_length;
    }
    return before;
}

enum { CLIPPED = FIRST_LABEL, EACH_BYTE, SAME_PREFIX, DECIDE };

static const struct op strings_ops[] = {
    LOAD_MEMBER(COLUMN_1, INPUT, struct names, offsets),
    LOAD_MEMBER(COLUMN_2, INPUT, struct names, bytes),
    LOAD_MEMBER(TABLE, INPUT, struct names, bound),
    LOAD_MEMBER(KEY, INPUT, struct names, bound_length),
    BEGIN_ROWS,
    LOAD(X, 4, COLUMN_1, ROW, 0),
    LOAD(Y, 4, COLUMN_1, ROW, 4),
    SET(AT, COLUMN_2, ADD, X),
    SET(LENGTH, Y, SUB, X),
    MOVE(END, LENGTH),
    IF(LENGTH, LT, KEY, CLIPPED),
    MOVE(END, KEY),
    LABEL(CLIPPED),
    MOVE(I, 0),
    LABEL(EACH_BYTE),
    IF(I, GE, END, SAME_PREFIX),
    LOAD(X, 1, AT, I, 0),
    LOAD(Y, 1, TABLE, I, 0),
    IF(X, NE, Y, DECIDE),
    SET(I, I, ADD, 1),
    JUMP(EACH_BYTE),
    LABEL(SAME_PREFIX),
    MOVE(X, LENGTH),
    MOVE(Y, KEY),
    LABEL(DECIDE),
    SET(X, X, LESS, Y),
    SET(SUM, SUM, ADD, X),
    END_ROWS,
};

const struct kernel strings_kernel = {
    "strings",           KERNEL_OPS(strings_ops), .in_c = compare_names, .prepare = prepare_names,
    KERNEL_INPUT(names), .count = NUM_ROWS,       .calls = 100,
};
