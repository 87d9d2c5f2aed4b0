#include "obj/reloc.h"

#include "base/bits.h"
#include "obj/bytes.h"

bool ph_patch_absolute(const struct reloc_info *info, uint8_t *at, uint64_t place, uint64_t address)
{
    (void)place;
    if (address > low_bits(8 * info->size))
        return false;
    for (unsigned i = 0; i < info->size; i++)
        at[i] = (uint8_t)(address >> 8 * i);
    return true;
}

bool ph_patch_distance(const struct reloc_info *info, uint8_t *at, uint64_t place, uint64_t address)
{
    (void)info;
    int64_t distance = (int64_t)(address - place);
    if (distance < INT32_MIN || distance > INT32_MAX)
        return false;
    store_le32(at, (uint32_t)distance);
    return true;
}
