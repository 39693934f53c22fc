/* Leases run out while this machine sleeps, so their clock must go on too. */
#pragma once

#include "backends/tcp/clock.h"

static inline uint64_t tutti_lease_now_ns(void)
{
    return tutti_clock_ns(CLOCK_BOOTTIME);
}

/* For poll, whose own clock stops in a suspend: so it is short, and the caller loops. */
static inline int tutti_lease_ms_until(uint64_t deadline_ns)
{
    const uint64_t now_ns = tutti_lease_now_ns(), ms_max = 250;
    if (now_ns >= deadline_ns)
        return 0;
    const uint64_t ms = (deadline_ns - now_ns) / TUTTI_NS_PER_MS + 1;
    return (int)(ms < ms_max ? ms : ms_max);
}
