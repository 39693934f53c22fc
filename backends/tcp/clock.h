#pragma once

#include <stdint.h>
#include <time.h>

#define TUTTI_NS_PER_US UINT64_C(1000)
#define TUTTI_NS_PER_MS UINT64_C(1000000)
#define TUTTI_NS_PER_S UINT64_C(1000000000)
#define TUTTI_PS_PER_NS UINT64_C(1000)

static inline uint64_t tutti_clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * TUTTI_NS_PER_S + (uint64_t)now.tv_nsec;
}

static inline uint64_t tutti_now_ns(void)
{
    return tutti_clock_ns(CLOCK_MONOTONIC);
}

/* Rounded up. UINT64_MAX, which is never, stays so. */
static inline uint64_t tutti_ns_after(uint64_t origin_ns, uint64_t delay_ps)
{
    return delay_ps == UINT64_MAX
               ? UINT64_MAX
               : origin_ns + delay_ps / TUTTI_PS_PER_NS + (delay_ps % TUTTI_PS_PER_NS != 0);
}

static inline struct timespec tutti_timespec_of(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / TUTTI_NS_PER_S), (long)(ns % TUTTI_NS_PER_S)};
}

/* For poll: rounded up, so that it does not wake too early. UINT64_MAX is never. */
static inline int tutti_ms_until(uint64_t deadline_ns)
{
    const uint64_t now_ns = tutti_now_ns();
    if (now_ns >= deadline_ns)
        return 0;
    const uint64_t ms = (deadline_ns - now_ns) / TUTTI_NS_PER_MS + 1;
    return ms < INT32_MAX ? (int)ms : -1;
}
