/* Which links a fault names, and what it does to them. */
#pragma once

#include "model/fault.h"

/* Whether the link joins the two nodes, or with TUTTI_NOBODY second, touches the first. A host
 * stands for its parts, on the links that leave it. */
bool tutti_nodes_name_link(const tutti_topology *topology, const uint32_t nodes[2],
                           const tutti_link *link);

/* The node at which all links of a fault lie, or their host. TUTTI_NOBODY if it has no links. */
uint32_t tutti_fault_anchor(const tutti_fault *fault, const tutti_topology *topology);

bool tutti_fault_has_link(const tutti_fault *fault, const tutti_topology *topology,
                          const tutti_link *link);

/* The first time after now at which it starts, ends or flaps, or TUTTI_NEVER. */
uint64_t tutti_fault_change_ps(const tutti_fault *fault, uint64_t now_ps);

/* Whether its links are dead now. */
bool tutti_fault_cuts(const tutti_fault *fault, uint64_t now_ps);
