#include "base/set.h"

#include "base/memory.h"

#include <string.h>

static uint64_t slots_for(uint64_t count)
{
    g_assert(count < UINT64_C(1) << 56);
    return UINT64_C(2) << g_bit_storage(MAX(count, 1) - 1);
}

uint64_t tutti_set_bytes(uint64_t count)
{
    return slots_for(count) * sizeof(uint64_t);
}

bool tutti_set_reserve(tutti_set *set, uint64_t count, GError **error)
{
    if (2 * count <= set->slot_count)
        return true;
    tutti_set larger = {0, slots_for(count), tutti_buffer_new(tutti_set_bytes(count), error)};
    if (larger.slots == NULL)
        return false;
    memset(larger.slots, 0, tutti_set_bytes(count));
    for (uint64_t index = 0; index < set->slot_count; index++)
        if (set->slots[index] != 0)
            tutti_set_add(&larger, set->slots[index] - 1);
    g_free(set->slots);
    *set = larger;
    return true;
}

void tutti_set_clear(tutti_set *set)
{
    g_free(set->slots);
    *set = (tutti_set){0};
}
