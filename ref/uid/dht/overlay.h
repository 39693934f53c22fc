/* Who knows whom in a Kademlia network that has settled (Maymounkov and Mazieres, 2002). Ids and
 * routing tables are computed, not stored, so a peer's memory does not grow with the network. */
#pragma once

#include "base/random.h"

#include <stdbool.h>

#define TUTTI_BUCKET_SIZE_MAX 64U

/* Peers are numbered in order of id. Ids are evenly spaced, and ranks are scattered over them. */
typedef struct {
    uint32_t peers, bucket_size;
    uint64_t id_step;
    uint32_t rank_factor, peer_factor; /* inverses modulo the number of peers */
    tutti_random keys, buckets;
} tutti_overlay;

tutti_overlay tutti_overlay_of(uint32_t peers, uint32_t bucket_size, uint64_t seed);

static inline uint32_t tutti_overlay_rank(const tutti_overlay *overlay, uint32_t peer)
{
    return (uint32_t)((uint64_t)peer * overlay->rank_factor % overlay->peers);
}

static inline uint32_t tutti_overlay_peer(const tutti_overlay *overlay, uint32_t rank)
{
    return (uint32_t)((uint64_t)rank * overlay->peer_factor % overlay->peers);
}

static inline uint64_t tutti_overlay_key(const tutti_overlay *overlay, uint64_t uid)
{
    return tutti_random_at(overlay->keys, uid);
}

static inline uint64_t tutti_overlay_distance(const tutti_overlay *overlay, uint32_t peer,
                                              uint64_t key)
{
    return (peer * overlay->id_step) ^ key;
}

/* Writes those of the peer's routing table that are nearest to the key, in no order, and returns
 * how many: a bucket's worth, if it knows as many. The table leaves out the peer itself. */
uint32_t tutti_overlay_nearest(const tutti_overlay *overlay, uint32_t peer, uint64_t key,
                               uint32_t *nearest);
