#include "model/page_options.h"

#include "model/scenario.h"
#include "ref/pages/sample.h"

#define MILLISECOND_PS 1e9
#define DAY_PS 86400e12

#define FETCH(base, field) ((base) + offsetof(tutti_fetch_settings, field))
#define FETCH_OPTIONS(base) \
    {"window", TUTTI_OPTION_NUMBER,   FETCH(base, window), "Requests in flight", "16", \
     1,        TUTTI_FETCH_WINDOW_MAX}, \
        {"tries", \
         TUTTI_OPTION_NUMBER, \
         FETCH(base, tries), \
         "Failures in a row after which a page is an error", \
         "10", \
         1, \
         1e6}, \
        {"request-timeout", \
         TUTTI_OPTION_TIME, \
         FETCH(base, timeout_ps), \
         "How long one request may take", \
         "60s", \
         MILLISECOND_PS, \
         DAY_PS, \
         .counts_seconds = true}, \
        {"backoff", \
         TUTTI_OPTION_TIME, \
         FETCH(base, backoff_ps), \
         "The wait after a first failure; it doubles five times", \
         "250ms", \
         MILLISECOND_PS, \
         DAY_PS, \
         .counts_seconds = true}, \
    { \
        "patience", TUTTI_OPTION_TIME, FETCH(base, patience_ps), \
            "The longest time without a new row, and the longest Retry-After", "600s", \
            MILLISECOND_PS, DAY_PS, .counts_seconds = true \
    }

const tutti_option tutti_fetch_options[] = {FETCH_OPTIONS(0), {NULL}};

#define PAGING(field) offsetof(tutti_task, paging.field)
const tutti_option tutti_paging_options[] = {
    {"name", TUTTI_OPTION_TEXT, offsetof(tutti_task, name), "Shown in reports"},
    {"machine", TUTTI_OPTION_TEXT, offsetof(tutti_task, protocol),
     "fetch, or a machine that was registered in its place", "fetch"},
    {"per-rank", TUTTI_OPTION_NUMBER, offsetof(tutti_task, per_rank),
     "How many pages each rank fetches", "1", 1, TUTTI_PAGES_MAX},
    {"rows-per-page", TUTTI_OPTION_NUMBER, PAGING(rows_per_page), "The rows of a page", "100", 1,
     TUTTI_PAGE_ROWS_MAX},
    FETCH_OPTIONS(PAGING(fetch)),
    {"may-give-up", TUTTI_OPTION_SWITCH, PAGING(may_give_up),
     "A rank that gives up with good cause does not fail the task", "false"},
    {"slowness", TUTTI_OPTION_TIME, PAGING(slowness_ps),
     "The server holds each reply for a seeded time below this", "0", 0, DAY_PS},
    {"failing", TUTTI_OPTION_REAL, PAGING(failing), "The share of replies with status 503", "0", 0,
     1},
    {"cutting", TUTTI_OPTION_REAL, PAGING(cutting), "The share of replies that lack rows", "0", 0,
     1},
    {"rate-limit", TUTTI_OPTION_NUMBER, PAGING(rate_limit),
     "Requests in a period, of all ranks; more get status 429 with Retry-After"},
    {"period", TUTTI_OPTION_TIME, PAGING(period_ps), "Of the rate limit", "1s", MILLISECOND_PS,
     DAY_PS},
    {"truncate-above", TUTTI_OPTION_NUMBER, PAGING(truncate_above),
     "A reply of more rows than this has a truncated cell"},
    {"missing", TUTTI_OPTION_NUMBER, PAGING(missing_page), "The page that gets status 404, from 0"},
    {NULL},
};
