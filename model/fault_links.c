#include "model/fault_links.h"

uint32_t tutti_fault_anchor(const tutti_fault *fault, const tutti_topology *topology)
{
    switch (fault->kind) {
    case TUTTI_FAULT_DEGRADE:
    case TUTTI_FAULT_CUT:
    case TUTTI_FAULT_FLAP:
        return fault->nodes[0];
    case TUTTI_FAULT_SLOW:
        return g_array_index(topology->endpoints, uint32_t, fault->rank);
    default:
        return TUTTI_NOBODY;
    }
}

bool tutti_fault_has_link(const tutti_fault *fault, const tutti_topology *topology,
                          const tutti_link *link)
{
    const uint32_t anchor = tutti_fault_anchor(fault, topology);
    if (fault->kind == TUTTI_FAULT_SLOW)
        return link->from == anchor || link->to == anchor;
    return anchor != TUTTI_NOBODY && tutti_fault_covers(fault, topology, link);
}

/* How long until a flap that is on has its links back: 0 in the second half of a period. */
static uint64_t outage_left_ps(const tutti_fault *flap, uint64_t now_ps)
{
    const uint64_t phase_ps = (now_ps - flap->at_ps) % flap->period_ps;
    const uint64_t half_ps = flap->period_ps - flap->period_ps / 2;
    return phase_ps < half_ps ? half_ps - phase_ps : 0;
}

uint64_t tutti_fault_change_ps(const tutti_fault *fault, uint64_t now_ps)
{
    if (!tutti_fault_is_on(fault, now_ps))
        return now_ps < fault->at_ps ? fault->at_ps : TUTTI_NEVER;
    if (fault->kind != TUTTI_FAULT_FLAP)
        return tutti_fault_end_ps(fault);
    uint64_t wait_ps = outage_left_ps(fault, now_ps);
    if (wait_ps == 0)
        wait_ps = fault->period_ps - (now_ps - fault->at_ps) % fault->period_ps;
    return MIN(now_ps + wait_ps, tutti_fault_end_ps(fault));
}

bool tutti_fault_cuts(const tutti_fault *fault, uint64_t now_ps)
{
    return tutti_fault_is_on(fault, now_ps) &&
           (fault->kind == TUTTI_FAULT_CUT ||
            (fault->kind == TUTTI_FAULT_FLAP && outage_left_ps(fault, now_ps) > 0));
}
