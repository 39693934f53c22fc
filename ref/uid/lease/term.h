/* How long a holder may trust its lease, by its own clock. All times are differences, since the
 * clock wraps. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t since_ps, length_ps;
} tutti_term;

/* The store began to count after the request left. Its clock may be fast by the drift, and the
 * holder's slow. A further millionth covers the rounding. */
static inline tutti_term tutti_term_of(uint64_t sent_ps, uint64_t ttl_ps, double drift)
{
    const double share = (1 - drift) / (1 + drift) - 1e-6;
    return (tutti_term){sent_ps, (uint64_t)((double)ttl_ps * share)};
}

static inline uint64_t tutti_term_left_ps(tutti_term term, uint64_t now_ps)
{
    const uint64_t age_ps = now_ps - term.since_ps;
    return age_ps < term.length_ps ? term.length_ps - age_ps : 0;
}
