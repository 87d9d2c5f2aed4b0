/* Reading a profile. Nothing in the file is trusted, and memory grows only with its size. */
#include "driver/profile/profile.h"

#include "base/sort.h"
#include "obj/bytes.h"

/* The hot blocks are the fewest that make up this share of all the counts. */
#define HOT_SHARE 0.995

struct counted_function {
    struct identity identity;
    uint64_t *counts;
};

/* The maps go by hashes alone. A collision could only mislead a choice, since a function's number
 * of counters is checked wherever its counts are touched. */
struct profile {
    VEC(struct counted_function) functions;
    struct map by_identity, by_body, by_name;
    uint64_t hot_count;
};

struct profile_reader {
    struct profile *profile;
    struct arena *arena;
    const char *start, *record; /* of the file, and of the current record */
    const char *at, *end;       /* what is left of the record before its trailer */
};

static uint64_t name_key(struct string name)
{
    return hash_bytes(HASH_START, name);
}

static uint64_t body_key(const struct identity *identity)
{
    return hash_number(hash_number(name_key(identity->name), identity->fingerprint),
                       identity->num_counters);
}

static uint64_t identity_key(const struct identity *identity)
{
    return hash_number(body_key(identity), identity->unit);
}

static uint64_t load_le64(const char *at)
{
    return pair_key(load_le32(at + 4), load_le32(at));
}

static _Noreturn void refuse_record(const struct profile_reader *r, const char *problem)
{
    ph_fail(
        r->arena->fault, PHIAL_ERR_INPUT, NONE,
        "the profile is damaged: the record at byte %zu %s; delete the file and record it again",
        (size_t)(r->record - r->start), problem);
}

static const char *take_bytes(struct profile_reader *r, size_t size)
{
    if (size > (size_t)(r->end - r->at))
        refuse_record(r, "holds less than it lists");
    r->at += size;
    return r->at - size;
}

static struct identity take_identity(struct profile_reader *r)
{
    const char *entry = take_bytes(r, PROFILE_ENTRY_SIZE);
    uint32_t length = load_le32(entry + 20);
    return (struct identity){.name = {take_bytes(r, length), length},
                             .unit = load_le64(entry),
                             .fingerprint = load_le64(entry + 8),
                             .num_counters = load_le32(entry + 16)};
}

static uint64_t take_count(struct profile_reader *r)
{
    uint64_t count = 0;
    for (unsigned i = 0; i < MAX_COUNT_SIZE; i++) {
        unsigned char digit = (unsigned char)*take_bytes(r, 1);
        count |= (uint64_t)(digit & 0x7f) << 7 * i;
        if (digit < 0x80)
            return count;
    }
    refuse_record(r, "has a count that is too long");
}

static void add_counts(struct profile_reader *r, const struct identity *identity)
{
    struct profile *profile = r->profile;
    if (identity->num_counters > (size_t)(r->end - r->at))
        refuse_record(r, "holds less than it lists");
    uint32_t *index = map_slot(r->arena, &profile->by_identity, identity_key(identity));
    if (*index == NONE ||
        profile->functions.at[*index].identity.num_counters != identity->num_counters) {
        *index = profile->functions.count;
        *map_slot(r->arena, &profile->by_body, body_key(identity)) = *index;
        *map_slot(r->arena, &profile->by_name, name_key(identity->name)) = *index;
        uint64_t *counts = NEW_ZEROED(r->arena, uint64_t, identity->num_counters);
        VEC_PUSH(r->arena, profile->functions, (struct counted_function){*identity, counts});
    }
    uint64_t *counts = profile->functions.at[*index].counts;
    for (uint32_t i = 0; i < identity->num_counters; i++) {
        uint64_t count = take_count(r);
        counts[i] += MIN(count, UINT64_MAX - counts[i]);
    }
}

/* Checks all of a record that can be checked without reading it, and returns its size. */
static size_t check_record(const struct profile_reader *r, size_t left)
{
    struct fault *fault = r->arena->fault;
    if (memcmp(r->record, PHIAL_PROFILE_MAGIC, MIN(left, sizeof PHIAL_PROFILE_MAGIC - 1)) != 0) {
        if (r->record == r->start)
            ph_fail(fault, PHIAL_ERR_INPUT, NONE, "this is not a profile that phial wrote");
        refuse_record(r, "does not start as a record does");
    }
    if (left < PROFILE_HEADER_SIZE)
        refuse_record(r, "is cut short");
    uint32_t version = load_le32(r->record + PROFILE_VERSION_AT);
    if (version != PROFILE_VERSION)
        ph_fail(fault, PHIAL_ERR_INPUT, NONE,
                "the profile is in version %u of the format, and this phial reads version %d; "
                "delete the file and record it again",
                (unsigned)version, PROFILE_VERSION);
    uint64_t size = load_le64(r->record + PROFILE_SIZE_AT);
    if (size > left || size < PROFILE_HEADER_SIZE + PROFILE_TRAILER_SIZE)
        refuse_record(r, "is cut short");
    struct string hashed = {r->record, (uint32_t)size - PROFILE_TRAILER_SIZE};
    if (hash_bytes(HASH_START, hashed) != load_le64(hashed.at + hashed.length))
        refuse_record(r, "does not match its checksum");
    return (size_t)size;
}

static void read_record(struct profile_reader *r, size_t size)
{
    uint32_t num_functions = load_le32(r->record + PROFILE_COUNT_AT);
    r->at = r->record + PROFILE_HEADER_SIZE;
    r->end = r->record + size - PROFILE_TRAILER_SIZE;
    struct profile_reader directory = *r;
    for (uint32_t i = 0; i < num_functions; i++)
        take_identity(r);
    for (uint32_t i = 0; i < num_functions; i++) {
        struct identity identity = take_identity(&directory);
        add_counts(r, &identity);
    }
    if (r->at != r->end)
        refuse_record(r, "holds more than it lists");
}

static uint64_t find_hot_count(const struct profile *profile, struct arena *arena)
{
    struct arena_mark mark = arena_mark(arena);
    VEC(uint64_t) counts = {0};
    double total = 0;
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        const struct counted_function *function = &profile->functions.at[i];
        for (uint32_t b = 0; b < function->identity.num_counters; b++) {
            if (function->counts[b])
                VEC_PUSH(arena, counts, function->counts[b]);
            total += (double)function->counts[b];
        }
    }
    ph_sort_words(arena, counts.at, counts.count);
    uint64_t least = UINT64_MAX;
    for (double covered = 0; counts.count && covered < HOT_SHARE * total;) {
        least = VEC_POP(counts);
        covered += (double)least;
    }
    ph_arena_release(arena, mark);
    return MAX(least, 2); /* in a program that does little, once is still not often */
}

const struct profile *ph_read_profile(const phial_source *file, struct arena *arena)
{
    if (file->size == 0)
        ph_fail(arena->fault, PHIAL_ERR_INPUT, NONE, "the profile is empty");
    if (file->size > MAX_SOURCE_SIZE)
        ph_fail(arena->fault, PHIAL_ERR_INPUT, NONE,
                "the profile is larger than the limit of 1 GiB");
    struct profile_reader r = {.arena = arena, .start = file->text};
    r.profile = NEW_ZEROED(arena, struct profile, 1);
    for (size_t done = 0, size; done < file->size; done += size) {
        r.record = r.start + done;
        size = check_record(&r, file->size - done);
        read_record(&r, size);
    }
    r.profile->hot_count = find_hot_count(r.profile, arena);
    return r.profile;
}

uint64_t ph_hot_count(const struct profile *profile)
{
    return profile->hot_count;
}

const uint64_t *ph_find_counts(const struct profile *profile, const struct identity *identity)
{
    uint32_t index = map_get(&profile->by_identity, identity_key(identity));
    if (index == NONE) /* its file has come to export something else first */
        index = map_get(&profile->by_body, body_key(identity));
    if (index == NONE ||
        profile->functions.at[index].identity.num_counters != identity->num_counters)
        return NULL;
    return profile->functions.at[index].counts;
}

bool ph_profile_has_name(const struct profile *profile, struct string name)
{
    return map_get(&profile->by_name, name_key(name)) != NONE;
}
