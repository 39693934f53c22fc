#include "tests/plain_solver.h"

#include <math.h>

/* How much more each rising flow on a link can get. */
static double headroom(const tutti_link *link, uint64_t bit, const uint64_t *masks,
                       const bool *rising, const double *rates, uint32_t count)
{
    double load = 0, risers = 0, rate = 0;
    for (uint32_t flow = 0; flow < count; flow++) {
        if (masks[flow] & bit) {
            load += rates[flow];
            risers += rising[flow];
            rate = rising[flow] ? rates[flow] : rate;
        }
    }
    if (risers == 0)
        return INFINITY;
    return link->sharing == TUTTI_LINK_UNSHARED ? link->bytes_per_s - rate
                                                : (link->bytes_per_s - load) / risers;
}

void fill_from_scratch(const tutti_link *links, uint32_t link_count, const uint64_t *masks,
                       uint32_t count, double *rates)
{
    bool rising[TRANSFERS_MAX];
    for (uint32_t flow = 0; flow < count; flow++) {
        rising[flow] = masks[flow] != 0;
        rates[flow] = 0;
    }
    for (;;) {
        double rise = INFINITY;
        uint64_t full_bit = 0;
        for (uint32_t link = 0; link < link_count; link++) {
            const double room = headroom(&links[link], BIT(link), masks, rising, rates, count);
            full_bit = room < rise ? BIT(link) : full_bit;
            rise = fmin(rise, room);
        }
        if (full_bit == 0)
            return;
        for (uint32_t flow = 0; flow < count; flow++) {
            rates[flow] += rising[flow] ? rise : 0;
            rising[flow] = rising[flow] && !(masks[flow] & full_bit);
        }
    }
}
