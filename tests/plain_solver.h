/* Max-min fair rates, worked out from scratch. */
#pragma once

#include "model/topology.h"

#define BIT(link) (UINT64_C(1) << (link))

enum {
    LINKS_MAX = 64,
    TRANSFERS_MAX = 160
};

/* Progressive filling (Bertsekas and Gallager, Data Networks): all rates rise together, and a full
 * link stops its flows. Only moving flows have a mask. */
void fill_from_scratch(const tutti_link *links, uint32_t link_count, const uint64_t *masks,
                       uint32_t count, double *rates);
