/* Builds records, encodes them as CBOR, and decodes them again. */
#include "driver.h"

#include <cbor.h>

enum { NUM_RECORDS = 2000, NUM_FIELDS = 6 };

static cbor_item_t *make_record(void)
{
    cbor_item_t *map = cbor_new_definite_map(NUM_FIELDS);
    for (int i = 0; i < NUM_FIELDS; i++) {
        cbor_item_t *key = cbor_build_string(random_word());
        cbor_item_t *value =
            i % 2 ? cbor_build_uint32(random_below(100000)) : cbor_build_string(random_word());
        REQUIRE(cbor_map_add(map, (struct cbor_pair){cbor_move(key), cbor_move(value)}));
    }
    return map;
}

void run_round(void)
{
    static unsigned char bytes[1 << 20];
    cbor_item_t *records = cbor_new_indefinite_array();
    for (int i = 0; i < NUM_RECORDS; i++)
        REQUIRE(cbor_array_push(records, cbor_move(make_record())));
    for (int i = 0; i < 6; i++) {
        struct cbor_load_result result;
        size_t size = cbor_serialize(records, bytes, sizeof bytes);
        cbor_decref(&records);
        records = cbor_load(bytes, size, &result);
        REQUIRE(records);
        record(result.read + bytes[size / 2]);
    }
    cbor_decref(&records);
}
