#include "ref/uid/dht/overlay.h"

#include <glib.h>
#include <string.h>

/* By Euclid's extended algorithm; 0 if there is none. */
static uint32_t inverse_of(uint32_t factor, uint32_t modulus)
{
    int64_t rests[2] = {modulus, factor}, multiples[2] = {0, 1};
    while (rests[1] != 0) {
        const int64_t quotient = rests[0] / rests[1];
        const int64_t rest = rests[0] - quotient * rests[1];
        const int64_t multiple = multiples[0] - quotient * multiples[1];
        rests[0] = rests[1], multiples[0] = multiples[1];
        rests[1] = rest, multiples[1] = multiple;
    }
    return rests[0] == 1 ? (uint32_t)((multiples[0] + modulus) % modulus) : 0;
}

tutti_overlay tutti_overlay_of(uint32_t peers, uint32_t bucket_size, uint64_t seed)
{
    g_assert(peers > 0 && bucket_size > 0 && bucket_size <= TUTTI_BUCKET_SIZE_MAX);
    /* Steps of the golden ratio put neighbours by id far apart by rank. */
    uint32_t factor = (uint32_t)((peers * (TUTTI_GOLDEN_GAMMA >> 32)) >> 32);
    while (peers > 1 && inverse_of(factor, peers) == 0)
        factor++;
    return (tutti_overlay){peers,
                           bucket_size,
                           UINT64_MAX / peers,
                           factor,
                           inverse_of(factor, peers),
                           tutti_random_start(seed, TUTTI_STREAM_PEERS, 0),
                           tutti_random_start(seed, TUTTI_STREAM_PEERS, 1)};
}

/* The peers whose ids first differ from the owner's in this bit lie side by side. A bucket holds
 * them all, or else one of each of `bucket_size` equal stretches. */
static uint32_t fill_bucket(const tutti_overlay *overlay, uint32_t owner, uint32_t bit,
                            uint32_t *members)
{
    const uint64_t lowest = (((owner * overlay->id_step) >> bit) ^ 1) << bit;
    const uint64_t highest = lowest | ((UINT64_C(1) << bit) - 1);
    const uint64_t first = lowest == 0 ? 0 : (lowest - 1) / overlay->id_step + 1;
    const uint64_t end = MIN(highest / overlay->id_step, overlay->peers - 1) + 1;
    const uint32_t span = first < end ? (uint32_t)(end - first) : 0;
    if (span == 0)
        return 0;
    const uint32_t count = MIN(span, overlay->bucket_size);
    const uint32_t offset = (uint32_t)tutti_random_at(overlay->buckets, owner * 64 + bit) % span;
    for (uint32_t index = 0; index < count; index++)
        members[index] =
            (uint32_t)first + (count == span ? index : (index * span + offset) / count);
    return count;
}

/* Moves the `kept` nearest to the front. */
static void select_nearest(const tutti_overlay *overlay, uint64_t key, uint32_t *members,
                           uint32_t count, uint32_t kept)
{
    for (uint32_t next = 1; next < count; next++) {
        const uint32_t member = members[next];
        const uint64_t distance = tutti_overlay_distance(overlay, member, key);
        uint32_t at = MIN(next, kept);
        for (; at > 0 && tutti_overlay_distance(overlay, members[at - 1], key) > distance; at--)
            members[at] = members[at - 1];
        members[at] = member;
    }
}

static uint32_t add_bucket(const tutti_overlay *overlay, uint32_t owner, uint32_t bit, uint64_t key,
                           uint32_t *nearest, uint32_t found)
{
    uint32_t members[TUTTI_BUCKET_SIZE_MAX];
    const uint32_t count = fill_bucket(overlay, owner, bit, members);
    const uint32_t kept = MIN(count, overlay->bucket_size - found);
    if (kept < count)
        select_nearest(overlay, key, members, count, kept);
    memcpy(nearest + found, members, kept * sizeof *members);
    return found + kept;
}

/* Where the key differs from the peer's id, that bit's bucket is nearer than all of lower bits.
 * Where it does not, it is farther. */
uint32_t tutti_overlay_nearest(const tutti_overlay *overlay, uint32_t peer, uint64_t key,
                               uint32_t *nearest)
{
    const uint64_t distance = tutti_overlay_distance(overlay, peer, key);
    const uint32_t lowest_bit = g_bit_storage(overlay->id_step) - 1;
    uint32_t found = 0;
    for (uint32_t bit = 64; bit-- > lowest_bit && found < overlay->bucket_size;)
        if ((distance >> bit & 1) == 1)
            found = add_bucket(overlay, peer, bit, key, nearest, found);
    for (uint32_t bit = lowest_bit; bit < 64 && found < overlay->bucket_size; bit++)
        if ((distance >> bit & 1) == 0)
            found = add_bucket(overlay, peer, bit, key, nearest, found);
    return found;
}
