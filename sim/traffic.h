/* Transfers that start at fixed times, with no program behind them. */
#pragma once

#include "model/fault.h"

typedef struct {
    uint32_t source, destination; /* endpoints */
    uint64_t bytes;
    uint64_t start_ps;
    uint64_t finish_ps; /* the result; TUTTI_NEVER if it is left without a route for good */
} tutti_transfer;

/* Of the faults, only those of links, partitions, slow ranks and delays count. */
bool tutti_traffic_simulate(const tutti_topology *topology, uint64_t seed, tutti_faults faults,
                            tutti_transfer *transfers, uint32_t count, GError **error);
