/* What a router needs to find a way round dead links. */
#pragma once

#include "base/random.h"
#include "model/topology.h"

/* The dead links of one moment of one run. */
struct tutti_outage {
    bool (*is_dead)(tutti_outage *outage, uint32_t link);

    /* The router's to set. It is kept for as long as all links that it asked about stay the same.
     */
    void *memo;
    GDestroyNotify free_memo;
};

/* TUTTI_NO_LINK is live. */
static inline bool tutti_is_live(tutti_outage *outage, uint32_t link)
{
    return link == TUTTI_NO_LINK || !outage->is_dead(outage, link);
}

/* The order in which a pair of ranks tries equal ways. Each pair has its own start and stride, so
 * the pairs of a dead way spread over all others, and a second death moves only its own pairs. */
typedef struct {
    uint32_t ways, start, stride;
} tutti_rehash;

/* `stage` tells apart the choices along one route. */
tutti_rehash tutti_rehash_new(uint32_t source, uint32_t destination, uint32_t stage, uint32_t ways);

/* Attempts from 0 to `ways` - 1 give each way once. */
static inline uint32_t tutti_rehash_way(tutti_rehash order, uint32_t attempt)
{
    return (uint32_t)((order.start + (uint64_t)attempt * order.stride) % order.ways);
}
