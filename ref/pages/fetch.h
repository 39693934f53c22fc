/* Fetches pages side by side and hands them over in order. It decides what is asked and when; its
 * host moves the bytes and keeps the rows, be that libcurl or a simulated rank. */
#pragma once

#include "ref/pages/settings.h"

#include <glib.h>

#define TUTTI_REQUEST_ROWS_MAX 100U /* the service's limit */

enum {
    TUTTI_STATUS_NONE = 0, /* the connection failed */
    TUTTI_STATUS_OK = 200,
    TUTTI_STATUS_TOO_MANY_REQUESTS = 429,
};

typedef struct {
    uint64_t page;
    uint64_t serial;     /* tells a request from earlier ones for its page */
    uint32_t skip, rows; /* within the page */
} tutti_fetch_request;

/* Why a reply has fewer good rows than were asked for. */
typedef enum {
    TUTTI_FLAW_NONE,    /* or one that may pass: short, garbled or misnumbered */
    TUTTI_FLAW_TOO_BIG, /* a truncated cell or a refusal, which fewer rows may avoid */
    TUTTI_FLAW_LASTING,
    TUTTI_FLAW_END, /* the page has no more rows, and is complete */
} tutti_fetch_flaw;

typedef struct {
    tutti_fetch_request request;
    uint32_t status; /* HTTP's */
    uint32_t rows;   /* good ones, from the first that was asked for */
    tutti_fetch_flaw flaw;
    uint64_t retry_after_ps;
} tutti_fetch_reply;

typedef enum {
    TUTTI_FETCH_ASK,
    TUTTI_FETCH_ABANDON, /* a request that has timed out */
    TUTTI_FETCH_DELIVER, /* a complete page, whose slot is then free */
    TUTTI_FETCH_WAIT,    /* for a reply, or for `wait_ps` */
    TUTTI_FETCH_DONE,
    TUTTI_FETCH_GIVE_UP,
} tutti_fetch_order_kind;

typedef enum {
    TUTTI_GAVE_UP_REFUSED,
    TUTTI_GAVE_UP_TRIES,
    TUTTI_GAVE_UP_PATIENCE,
    TUTTI_GAVE_UP_RETRY_AFTER, /* it is beyond the patience */
} tutti_fetch_cause;

typedef struct {
    tutti_fetch_order_kind kind;
    tutti_fetch_request request; /* DELIVER and GIVE_UP set only the page */
    uint64_t wait_ps;
    tutti_fetch_cause cause;
} tutti_fetch_order;

typedef struct tutti_fetcher tutti_fetcher;

/* So many pages are under way or waiting for their turn. Page N has slot N modulo this. */
static inline uint32_t tutti_fetch_slots(const tutti_fetch_settings *settings)
{
    return 2 * (uint32_t)settings->window;
}

/* Time starts at 0. The seed spreads the retries of different clients. */
tutti_fetcher *tutti_fetcher_new(const tutti_fetch_settings *settings, uint64_t pages,
                                 uint32_t rows_per_page, uint64_t seed);
void tutti_fetcher_free(tutti_fetcher *fetcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_fetcher, tutti_fetcher_free)

/* What the host is to do. It calls this until it is told to wait or to end. */
tutti_fetch_order tutti_fetcher_next(tutti_fetcher *fetcher, uint64_t now_ps);

/* False for a reply that is late or repeated, whose rows the host must not keep. */
bool tutti_fetcher_hear(tutti_fetcher *fetcher, const tutti_fetch_reply *reply, uint64_t now_ps);

/* Words that follow "gave up", such as "after 10 tries". */
char *tutti_fetch_describe_cause(const tutti_fetch_settings *settings, tutti_fetch_cause cause);
