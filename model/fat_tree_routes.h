/* D-mod-k routing in a fat tree, and the ways round its dead links.
 *
 * The nodes of a level stand subtree by subtree, each subtree with `width` of them: the product of
 * the parents below. A route passes the node at the destination's place modulo that width, both
 * up and down, so each link is a term of the source plus a term of the destination. */
#pragma once

#include "model/fat_tree.h"

/* One host's terms for the cables above one level. */
typedef struct {
    uint32_t subtree; /* the first link above the subtree that holds the host */
    uint32_t up;      /* added to a source's subtree, gives the link that climbs to this host */
    uint32_t down;    /* the link that descends to this host, on the first parallel cable */
} tutti_tree_terms;

typedef struct {
    uint32_t level_count;
    uint32_t links_per_cable;
    tutti_tree_level levels[TUTTI_TREE_LEVELS_MAX];
    tutti_tree_terms *terms; /* by rank, then level */
    uint32_t *places;        /* by rank: the host's place from the left */
    uint32_t *through;       /* by node */
    uint32_t first_loopback; /* they follow in order of rank */
} tutti_tree_routing;

/* For a tree of single duplex cables and nothing else. */
uint32_t tutti_tree_route_plainly(const tutti_topology *topology, uint32_t source,
                                  uint32_t destination, uint32_t links[TUTTI_ROUTE_LINKS_MAX]);

uint32_t tutti_tree_route(const tutti_topology *topology, uint32_t source, uint32_t destination,
                          uint32_t links[TUTTI_ROUTE_LINKS_MAX]);

/* Another of the routes that climb no higher than the usual one. */
uint32_t tutti_tree_detour(const tutti_topology *topology, uint32_t source, uint32_t destination,
                           tutti_outage *outage, uint32_t links[TUTTI_ROUTE_LINKS_MAX]);
