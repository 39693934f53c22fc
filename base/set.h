/* A set of numbers below UINT64_MAX, in 16 to 32 bytes each. All zeros is the empty set. */
#pragma once

#include "base/error.h"
#include "base/random.h"

typedef struct {
    uint64_t count;
    uint64_t slot_count; /* 0 or a power of two */
    uint64_t *slots;     /* each holds its number plus one */
} tutti_set;

/* The memory of a set with room for `count` numbers. */
uint64_t tutti_set_bytes(uint64_t count);

/* Makes room for `count` numbers in all. */
bool tutti_set_reserve(tutti_set *set, uint64_t count, GError **error);

void tutti_set_clear(tutti_set *set);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_set, tutti_set_clear)

/* Where the number is, or would go. */
static inline uint64_t *tutti_set_slot(const tutti_set *set, uint64_t number)
{
    const uint64_t mask = set->slot_count - 1;
    uint64_t index = tutti_mix(number) & mask;
    while (set->slots[index] != 0 && set->slots[index] != number + 1)
        index = (index + 1) & mask;
    return &set->slots[index];
}

/* Announces a number that will soon be added. Room must have been reserved. */
static inline void tutti_set_prefetch(const tutti_set *set, uint64_t number)
{
    __builtin_prefetch(&set->slots[tutti_mix(number) & (set->slot_count - 1)], 1);
}

static inline bool tutti_set_has(const tutti_set *set, uint64_t number)
{
    return set->count > 0 && *tutti_set_slot(set, number) != 0;
}

/* Room must have been reserved. True if the number is new. */
static inline bool tutti_set_add(tutti_set *set, uint64_t number)
{
    uint64_t *slot = tutti_set_slot(set, number);
    const bool is_new = *slot == 0;
    *slot = number + 1;
    set->count += is_new;
    return is_new;
}
