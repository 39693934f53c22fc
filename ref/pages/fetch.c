#include "ref/pages/fetch.h"

#include "base/random.h"
#include "base/units.h"

#include <inttypes.h>

enum {
    DOUBLINGS_MAX = 5,
    STATUS_REQUEST_TIMEOUT = 408,
    STATUS_SERVER_ERROR = 500,
    STATUS_NOT_IMPLEMENTED = 501,
};

typedef enum {
    SLOT_IDLE,
    SLOT_ASKED,
    SLOT_COMPLETE,
} slot_state;

typedef struct {
    slot_state state;
    tutti_fetch_request request; /* the last one, but `skip` counts the rows that are had */
    uint32_t rows_max;           /* of a request */
    uint32_t failures;
    uint64_t due_ps;       /* when it may be asked for, or when its request times out */
    uint64_t gains_before; /* the fetcher's, at its last failure */
} slot;

struct tutti_fetcher {
    tutti_fetch_settings settings;
    uint64_t pages, delivered, serial;
    uint32_t rows_per_page, slot_count;
    uint32_t in_flight, allowed; /* the window shrinks under a rate limit */
    uint64_t gains, gained_ps;   /* replies with new rows, and the time of the last */
    uint64_t quiet_until_ps;
    tutti_fetch_order failure;
    tutti_random random;
    slot slots[];
};

static slot *slot_of(tutti_fetcher *self, uint64_t page)
{
    return &self->slots[page % self->slot_count];
}

static void open_slot(tutti_fetcher *self, uint64_t page)
{
    *slot_of(self, page) = (slot){SLOT_IDLE, {page}, TUTTI_REQUEST_ROWS_MAX};
}

tutti_fetcher *tutti_fetcher_new(const tutti_fetch_settings *settings, uint64_t pages,
                                 uint32_t rows_per_page, uint64_t seed)
{
    g_assert(settings->window > 0 && settings->window <= TUTTI_FETCH_WINDOW_MAX);
    const uint32_t slot_count = tutti_fetch_slots(settings);
    tutti_fetcher *self = g_malloc0(sizeof *self + slot_count * sizeof(slot));
    self->settings = *settings;
    self->pages = pages;
    self->rows_per_page = rows_per_page;
    self->slot_count = slot_count;
    self->allowed = (uint32_t)settings->window;
    self->random = tutti_random_start(seed, TUTTI_STREAM_RETRIES, 0);
    for (uint32_t page = 0; page < slot_count; page++)
        open_slot(self, page);
    return self;
}

void tutti_fetcher_free(tutti_fetcher *fetcher)
{
    g_free(fetcher);
}

static void give_up(tutti_fetcher *self, uint64_t page, tutti_fetch_cause cause)
{
    if (self->failure.kind != TUTTI_FETCH_GIVE_UP)
        self->failure = (tutti_fetch_order){TUTTI_FETCH_GIVE_UP, {page}, .cause = cause};
}

static void back_off(tutti_fetcher *self, slot *place, uint64_t now_ps)
{
    const uint64_t most_ps = self->settings.backoff_ps << MIN(place->failures, DOUBLINGS_MAX);
    place->due_ps = now_ps + most_ps - tutti_random_below(&self->random, most_ps / 2 + 1);
    place->gains_before = self->gains;
    if (++place->failures >= self->settings.tries)
        give_up(self, place->request.page, TUTTI_GAVE_UP_TRIES);
}

static void end_request(tutti_fetcher *self, slot *place)
{
    place->state = SLOT_IDLE;
    place->due_ps = 0;
    self->in_flight--;
}

static tutti_fetch_order ask(tutti_fetcher *self, slot *place, uint64_t now_ps)
{
    place->state = SLOT_ASKED;
    place->due_ps = now_ps + self->settings.timeout_ps;
    place->request.serial = ++self->serial;
    place->request.rows = MIN(self->rows_per_page - place->request.skip, place->rows_max);
    self->in_flight++;
    return (tutti_fetch_order){TUTTI_FETCH_ASK, place->request};
}

static tutti_fetch_order abandon(tutti_fetcher *self, slot *place, uint64_t now_ps)
{
    end_request(self, place);
    back_off(self, place, now_ps);
    return (tutti_fetch_order){TUTTI_FETCH_ABANDON, place->request};
}

/* Earlier pages go first, since later ones wait for them. */
static tutti_fetch_order tend_slots(tutti_fetcher *self, uint64_t now_ps, uint64_t wake_ps)
{
    const uint64_t end = MIN(self->pages, self->delivered + self->slot_count);
    for (uint64_t page = self->delivered; page < end; page++) {
        slot *place = slot_of(self, page);
        const bool is_asked = place->state == SLOT_ASKED;
        if (!is_asked && (place->state == SLOT_COMPLETE || self->in_flight >= self->allowed))
            continue;
        const uint64_t due_ps = is_asked ? place->due_ps : MAX(place->due_ps, self->quiet_until_ps);
        if (due_ps <= now_ps)
            return is_asked ? abandon(self, place, now_ps) : ask(self, place, now_ps);
        wake_ps = MIN(wake_ps, due_ps);
    }
    return (tutti_fetch_order){TUTTI_FETCH_WAIT, .wait_ps = wake_ps - now_ps};
}

tutti_fetch_order tutti_fetcher_next(tutti_fetcher *fetcher, uint64_t now_ps)
{
    const uint64_t page = fetcher->delivered;
    if (page == fetcher->pages)
        return (tutti_fetch_order){TUTTI_FETCH_DONE};
    if (slot_of(fetcher, page)->state == SLOT_COMPLETE) {
        open_slot(fetcher, fetcher->delivered++ + fetcher->slot_count);
        return (tutti_fetch_order){TUTTI_FETCH_DELIVER, {page}};
    }
    const uint64_t deadline_ps = fetcher->gained_ps + fetcher->settings.patience_ps;
    if (now_ps >= deadline_ps)
        give_up(fetcher, page, TUTTI_GAVE_UP_PATIENCE);
    if (fetcher->failure.kind == TUTTI_FETCH_GIVE_UP)
        return fetcher->failure;
    return tend_slots(fetcher, now_ps, deadline_ps);
}

static bool may_pass(uint32_t status)
{
    return status == TUTTI_STATUS_NONE || status == TUTTI_STATUS_OK ||
           status == STATUS_REQUEST_TIMEOUT ||
           (status >= STATUS_SERVER_ERROR && status != STATUS_NOT_IMPLEMENTED);
}

static void gain(tutti_fetcher *self, slot *place, const tutti_fetch_reply *reply, uint64_t now_ps)
{
    g_assert(reply->rows <= self->rows_per_page - place->request.skip);
    place->request.skip += reply->rows;
    place->failures = 0;
    if (place->request.skip == self->rows_per_page || reply->flaw == TUTTI_FLAW_END)
        place->state = SLOT_COMPLETE;
    self->gains++;
    self->gained_ps = now_ps;
    self->allowed = MIN(self->allowed + 1, (uint32_t)self->settings.window);
}

/* A rate limit is the client's, not the page's: all wait, and a page that only loses its turn to
 * others uses up no tries. */
static void slow_down(tutti_fetcher *self, slot *place, uint64_t now_ps)
{
    if (place->gains_before != self->gains)
        place->failures = 0;
    back_off(self, place, now_ps);
    self->quiet_until_ps = MAX(self->quiet_until_ps, place->due_ps);
    self->allowed = MAX(self->allowed / 2, 1);
}

static void obey_retry_after(tutti_fetcher *self, const tutti_fetch_reply *reply, uint64_t now_ps)
{
    if (reply->retry_after_ps >= self->settings.patience_ps)
        give_up(self, reply->request.page, TUTTI_GAVE_UP_RETRY_AFTER);
    else
        self->quiet_until_ps = MAX(self->quiet_until_ps, now_ps + reply->retry_after_ps);
}

bool tutti_fetcher_hear(tutti_fetcher *fetcher, const tutti_fetch_reply *reply, uint64_t now_ps)
{
    obey_retry_after(fetcher, reply, now_ps);
    slot *place = slot_of(fetcher, reply->request.page);
    if (place->state != SLOT_ASKED || place->request.serial != reply->request.serial)
        return false;
    end_request(fetcher, place);
    const bool has_gained = reply->rows > 0 || reply->flaw == TUTTI_FLAW_END;
    if (has_gained)
        gain(fetcher, place, reply, now_ps);

    if (reply->flaw == TUTTI_FLAW_TOO_BIG && place->request.rows > 1)
        place->rows_max = place->request.rows / 2;
    else if (reply->status == TUTTI_STATUS_TOO_MANY_REQUESTS && reply->flaw != TUTTI_FLAW_LASTING)
        slow_down(fetcher, place, now_ps);
    else if (reply->flaw == TUTTI_FLAW_TOO_BIG || reply->flaw == TUTTI_FLAW_LASTING ||
             !may_pass(reply->status))
        give_up(fetcher, place->request.page, TUTTI_GAVE_UP_REFUSED);
    else if (!has_gained)
        back_off(fetcher, place, now_ps);
    return true;
}

char *tutti_fetch_describe_cause(const tutti_fetch_settings *settings, tutti_fetch_cause cause)
{
    g_autofree char *patience = tutti_format_time(settings->patience_ps);
    switch (cause) {
    case TUTTI_GAVE_UP_REFUSED:
        return g_strdup("at a fault that will not pass");
    case TUTTI_GAVE_UP_TRIES:
        return g_strdup_printf("after %" PRIu64 " %s", settings->tries,
                               settings->tries == 1 ? "try" : "tries");
    case TUTTI_GAVE_UP_PATIENCE:
        return g_strdup_printf("after %s without a new row", patience);
    case TUTTI_GAVE_UP_RETRY_AFTER:
        return g_strdup_printf("at a Retry-After beyond the patience of %s", patience);
    }
    g_assert_not_reached();
}
