#include "backends/tcp/pace.h"

#include "backends/tcp/clock.h"
#include "base/limits.h"
#include "model/fate.h"

/* So that a slow rank still notices what is due, and is not taken for a stalled one. */
#define SLEEP_US_MAX 10000.0

void tutti_pace_work(tutti_pace *pace, uint64_t now_ps)
{
    const double speed = tutti_fate_speed(pace->faults, pace->rank, now_ps);
    if (speed < 1 && pace->worked_ns > 0) {
        const double worked_us =
            (double)(tutti_clock_ns(CLOCK_THREAD_CPUTIME_ID) - pace->worked_ns) / TUTTI_NS_PER_US;
        g_usleep((gulong)MIN(worked_us * (1 / speed - 1), SLEEP_US_MAX));
    }
    pace->worked_ns = speed < 1 ? tutti_clock_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
}

uint64_t tutti_pace_send(tutti_pace *pace, uint64_t bytes, uint64_t now_ps)
{
    double takes_ps = 0;
    for (uint32_t index = 0; index < pace->faults->count; index++) {
        const tutti_fault *fault = &pace->faults->list[index];
        if (fault->kind == TUTTI_FAULT_SLOW && fault->rank == pace->rank &&
            fault->bytes_per_s > 0 && tutti_fault_is_on(fault, now_ps))
            takes_ps = MAX(takes_ps, MIN((double)bytes * TUTTI_PS_PER_S / fault->bytes_per_s,
                                         (double)(tutti_fault_end_ps(fault) - now_ps)));
    }
    if (takes_ps == 0)
        return 0;
    const double until_ps = (double)MAX(pace->busy_until_ps, now_ps) + takes_ps;
    pace->busy_until_ps = MAX((uint64_t)MIN(until_ps, (double)TUTTI_TIME_PS_MAX), now_ps);
    return pace->busy_until_ps - now_ps;
}
