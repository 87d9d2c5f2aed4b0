/* The record of code in memory. A linked program has no library to call, and so has the same steps
 * as IL: see runtime.c. */
#include "driver/profile/profile.h"

#include "obj/bytes.h"

void ph_put_record(struct buffer *out, const struct counter_table *table)
{
    /* With room for all of it, the buffer neither moves nor is flushed. */
    char *record = buffer_room(out, (size_t)record_room(table->directory_size, table->count));
    put_bytes(out, table->directory, (size_t)table->directory_size);
    for (uint64_t i = 0; i < table->count; i++)
        put_uleb(out, atomic_load_explicit(&table->counters[i], memory_order_relaxed));
    uint32_t size = (uint32_t)(out->next - record);
    store_le64(record + PROFILE_SIZE_AT, (uint64_t)size + PROFILE_TRAILER_SIZE);
    put_le(out, hash_bytes(HASH_START, (struct string){record, size}), PROFILE_TRAILER_SIZE);
}
