#include "obj/memory/late.h"

#include "host/cpu.h"
#include "host/pages.h"
#include "host/process.h"
#include "obj/names.h"

/* ---- Binding -------------------------------------------------------------------------------- */

/* The trampoline calls this, and jumps to what it returns. */
static phial_function bind(struct gate_cell *cell)
{
    struct late_symbol *symbol = (struct late_symbol *)cell;
    struct monitor *monitor = symbol->pool->heap->monitor;
    struct error_numbers errors = ph_get_errors();
    int cancellation = ph_defer_cancellation();
    ph_lock(monitor);
    while (cell->target == ph_trampoline() && symbol->is_binding)
        ph_wait(monitor);
    phial_function target = cell->target;
    if (target == ph_trampoline()) {
        symbol->is_binding = true;
        symbol->is_overtaken = false;
        ph_unlock(monitor);
        phial_binder binder = symbol->binder;
        target = binder.bind ? binder.bind(binder.user, (phial_entry *)symbol) : NULL;
        ph_lock(monitor);
        symbol->is_binding = false;
        if (target && !symbol->is_overtaken)
            cell->target = target;
        ph_wake_all(monitor);
    }
    ph_unlock(monitor);
    ph_resume_cancellation(cancellation);
    ph_set_errors(errors);
    return target;
}

void ph_late_define(struct late_symbol *symbol, phial_function function)
{
    struct monitor *monitor = symbol->pool->heap->monitor;
    ph_lock(monitor);
    symbol->cell.target = function ? function : ph_trampoline();
    symbol->is_overtaken = true;
    if (symbol->is_binding)
        ph_wake_all(monitor);
    ph_unlock(monitor);
}

/* ---- The table of names --------------------------------------------------------------------- */

/* What points to the symbol with this name, or to NULL where it belongs. There is a table. */
static struct late_symbol **link_to(const struct heap *heap, const char *name)
{
    struct late_symbol **link = &heap->buckets[hash_name(string_of(name)) % heap->num_buckets];
    while (*link && strcmp((*link)->name, name) != 0)
        link = &(*link)->next;
    return link;
}

static bool make_room_for_name(struct heap *heap)
{
    enum { MIN_BUCKETS = 63 };
    struct late_symbol **old = heap->buckets;
    uint32_t old_count = heap->num_buckets, count = MAX(2 * old_count + 1, MIN_BUCKETS);
    if (heap->num_named < old_count)
        return true;
    void *buckets = heap->memory.allocate(heap->memory.user, count * sizeof(void *));
    if (!buckets)
        return false;
    heap->buckets = (struct late_symbol **)memset(buckets, 0, count * sizeof(void *));
    heap->num_buckets = count;
    for (uint32_t i = 0; i < old_count; i++) {
        while (old[i]) {
            struct late_symbol *symbol = old[i];
            old[i] = symbol->next;
            symbol->next = NULL;
            *link_to(heap, symbol->name) = symbol;
        }
    }
    if (old)
        heap->memory.release(heap->memory.user, (void *)old, old_count * sizeof(void *));
    return true;
}

void *ph_late_lookup(struct heap *heap, const char *name)
{
    if (heap->num_named == 0)
        return NULL;
    ph_lock(heap->monitor);
    const struct late_symbol *symbol = *link_to(heap, name);
    void *address = symbol ? late_address(symbol) : NULL;
    ph_unlock(heap->monitor);
    return address;
}

/* ---- Making and freeing --------------------------------------------------------------------- */

static size_t size_with(const char *name)
{
    return sizeof(struct late_symbol) + strlen(name) + 1;
}

struct room {
    uint32_t size;
    struct late_symbol *symbol;
    slot_index slot;
};

static bool fit_symbol(struct region *pool, void *user)
{
    struct room *room = user;
    room->symbol = ph_region_take_block(pool, room->size, 1);
    if (!room->symbol)
        return false;
    room->slot = ph_region_take_slot(pool, GATE_SIZE, 1);
    if (room->slot == NONE)
        ph_region_free_block(pool, room->symbol, room->size, 1);
    return room->slot != NONE;
}

static bool has_wide_vectors(struct heap *heap)
{
    if (!heap->has_asked_cpu)
        heap->has_wide_vectors = ph_host_has_wide_vectors();
    heap->has_asked_cpu = true;
    return heap->has_wide_vectors;
}

static struct late_symbol *make_symbol(struct heap *heap, const char *name, phial_binder binder)
{
    if (!ph_trampoline() || size_with(name) > MAX_POOL_SIZE)
        return NULL;
    struct room room = {.size = (uint32_t)size_with(name)};
    struct region *pool =
        ph_heap_join_pool(heap, (struct demand){1, GATE_SIZE, room.size}, fit_symbol, &room);
    if (!pool)
        return NULL;
    struct late_symbol *symbol = room.symbol;
    *symbol = (struct late_symbol){.cell = {ph_trampoline(), bind, has_wide_vectors(heap)},
                                   .binder = binder,
                                   .pool = pool,
                                   .slot = room.slot};
    memcpy(symbol->name, name, strlen(name) + 1);
    void *gate = late_address(symbol);
    ph_set_code_writable(true);
    ph_write_gate(writable_at(pool, gate), gate, &symbol->cell);
    ph_set_code_writable(false);
    ph_flush_instructions(gate, GATE_SIZE);
    return symbol;
}

static struct late_symbol *find_or_make(struct heap *heap, const char *name, phial_binder binder)
{
    if (!make_room_for_name(heap))
        return NULL;
    struct late_symbol **link = link_to(heap, name);
    if (*link)
        return *link;
    *link = make_symbol(heap, name, binder);
    if (*link) {
        (*link)->has_name = true;
        heap->num_named++;
    }
    return *link;
}

struct late_symbol *ph_late_declare(struct heap *heap, const char *name, phial_binder binder)
{
    ph_lock(heap->monitor);
    struct late_symbol *symbol =
        name ? find_or_make(heap, name, binder) : make_symbol(heap, "", binder);
    ph_unlock(heap->monitor);
    return symbol;
}

void ph_late_free(struct late_symbol *symbol)
{
    struct region *pool = symbol->pool;
    struct heap *heap = pool->heap;
    ph_lock(heap->monitor);
    if (symbol->has_name) {
        *link_to(heap, symbol->name) = symbol->next;
        heap->num_named--;
    }
    ph_heap_retire_slot(pool, symbol->slot);
    ph_region_free_block(pool, symbol, (uint32_t)size_with(symbol->name), 1);
    ph_heap_leave(pool);
    ph_unlock(heap->monitor);
}
