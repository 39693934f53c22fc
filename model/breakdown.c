#include "model/breakdown.h"

#include "base/units.h"

static bool is_cause(const tutti_fault *fault, const tutti_breakdown *breakdown)
{
    switch (fault->kind) {
    case TUTTI_FAULT_CRASH:
    case TUTTI_FAULT_RESTART:
        return breakdown->kind == TUTTI_BREAKDOWN_CRASH && fault->rank == breakdown->rank;
    case TUTTI_FAULT_PAUSE:
        return breakdown->kind == TUTTI_BREAKDOWN_PAUSE && fault->rank == breakdown->rank;
    default:
        return breakdown->kind == TUTTI_BREAKDOWN_NO_ROUTE && tutti_fault_loses_messages(fault);
    }
}

/* When the causes that are on at this time have all ended. */
static uint64_t relief_ps(const tutti_breakdown *breakdown, const tutti_faults *faults,
                          uint64_t now_ps)
{
    uint64_t end_ps = now_ps;
    for (uint32_t index = 0; index < faults->count; index++) {
        const tutti_fault *fault = &faults->list[index];
        if (is_cause(fault, breakdown) && tutti_fault_is_on(fault, now_ps))
            end_ps = MAX(end_ps, tutti_fault_end_ps(fault));
    }
    return end_ps;
}

bool tutti_breakdown_is_justified(const tutti_breakdown *breakdown, const tutti_faults *faults,
                                  uint64_t timeout_ps)
{
    if (breakdown->kind == TUTTI_BREAKDOWN_CRASH) {
        for (uint32_t index = 0; index < faults->count; index++)
            if (is_cause(&faults->list[index], breakdown) &&
                faults->list[index].at_ps <= breakdown->at_ps)
                return true;
        return false;
    }
    if (timeout_ps == 0 || breakdown->at_ps < timeout_ps)
        return false;
    for (uint64_t now_ps = breakdown->at_ps - timeout_ps; now_ps < breakdown->at_ps;) {
        const uint64_t end_ps = relief_ps(breakdown, faults, now_ps);
        if (end_ps == now_ps)
            return false;
        now_ps = end_ps;
    }
    return true;
}

char *tutti_breakdown_describe(const tutti_breakdown *breakdown, uint64_t timeout_ps)
{
    g_autofree char *timeout = tutti_describe_time(timeout_ps);
    if (breakdown->kind == TUTTI_BREAKDOWN_CRASH)
        return g_strdup_printf("rank %u crashed", breakdown->rank);
    if (breakdown->kind == TUTTI_BREAKDOWN_PAUSE)
        return g_strdup_printf("rank %u was paused for the timeout of %s", breakdown->rank,
                               timeout);
    return g_strdup_printf("rank %u could not reach rank %u for the timeout of %s", breakdown->rank,
                           breakdown->peer, timeout);
}
