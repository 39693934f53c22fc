/* How pages are fetched, and how a simulated server behaves. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TUTTI_FETCH_WINDOW_MAX 256

typedef struct {
    uint64_t window;      /* requests in flight */
    uint64_t tries;       /* of a page in a row, without a new row */
    uint64_t timeout_ps;  /* of one request */
    uint64_t backoff_ps;  /* the wait after a first failure; it doubles five times */
    uint64_t patience_ps; /* the longest time without a new row of any page */
} tutti_fetch_settings;

typedef struct {
    tutti_fetch_settings fetch;
    uint64_t rows_per_page;
    bool may_give_up;

    uint64_t slowness_ps;
    double failing, cutting; /* shares of the replies */
    uint64_t rate_limit, period_ps;
    uint64_t truncate_above, missing_page;
} tutti_paging;
