#include "backends/http/fetch.h"

#include "backends/tcp/clock.h"
#include "base/units.h"

#include <inttypes.h>

enum {
    WAIT_MS_MAX = 100
};

typedef struct {
    tutti_fetch_request request;
    uint32_t status;
    char *trouble; /* of its last request */
} lane;

typedef struct {
    tutti_http_client *client;
    const tutti_http_module *http;
    tutti_http_session *session;
    tutti_fetcher *fetcher;
    uint32_t lane_count;
    lane *lanes;
    const lane *troubled;
    /* It runs only while libcurl does, so a slow consumer makes no request time out. */
    uint64_t now_ps;
} host;

static lane *lane_of(const host *self, uint64_t page)
{
    return &self->lanes[page % self->lane_count];
}

static void set_trouble(host *self, lane *place, uint32_t status, char *trouble)
{
    g_free(place->trouble);
    place->status = status;
    place->trouble = trouble;
    if (trouble != NULL)
        self->troubled = place;
}

static void ask(host *self, const tutti_fetch_request *request)
{
    g_autofree char *url = self->client->locate(self->client, request);
    if (url == NULL) {
        const tutti_fetch_reply whole = {*request, TUTTI_STATUS_OK, .flaw = TUTTI_FLAW_END};
        tutti_fetcher_hear(self->fetcher, &whole, self->now_ps);
        return;
    }
    lane_of(self, request->page)->request = *request;
    self->http->start(self->session,
                      &(tutti_http_request){url, self->client->headers, NULL, TUTTI_REPLY_BYTES_MAX,
                                            (uint32_t)(request->page % self->lane_count)});
}

static void abandon(host *self, uint64_t page)
{
    g_autofree char *timeout = tutti_format_time(self->client->settings->timeout_ps);
    self->http->drop(self->session, (uint32_t)(page % self->lane_count));
    set_trouble(self, lane_of(self, page), TUTTI_STATUS_NONE,
                g_strdup_printf("no answer within %s", timeout));
}

static char *judge(const host *self, const tutti_http_reply *answer, tutti_fetch_reply *reply)
{
    if (answer->outcome == TUTTI_HTTP_TOO_LONG) {
        reply->flaw = TUTTI_FLAW_TOO_BIG;
        return g_strdup_printf("the reply passes the limit of %" PRIu64 " MiB",
                               TUTTI_REPLY_BYTES_MAX >> 20);
    }
    if (answer->outcome != TUTTI_HTTP_ANSWERED) {
        reply->flaw =
            answer->outcome == TUTTI_HTTP_UNREACHED ? TUTTI_FLAW_NONE : TUTTI_FLAW_LASTING;
        return g_strdup(answer->reason);
    }
    reply->status = (uint32_t)answer->status;
    if (reply->status != TUTTI_STATUS_OK)
        reply->retry_after_ps =
            MIN(answer->retry_after_s, TUTTI_TIME_PS_MAX / TUTTI_PS_PER_S) * TUTTI_PS_PER_S;
    return self->client->read(self->client, answer, reply);
}

static bool await_reply(host *self, uint64_t wait_ps, GError **error)
{
    const uint64_t start_ns = tutti_now_ns();
    const uint64_t wait_ms = wait_ps / (TUTTI_PS_PER_NS * TUTTI_NS_PER_MS) + 1;
    const tutti_http_reply answer =
        self->http->advance(self->session, (int)MIN(wait_ms, WAIT_MS_MAX), -1);
    self->now_ps += (tutti_now_ns() - start_ns) * TUTTI_PS_PER_NS;
    if (answer.outcome == TUTTI_HTTP_PENDING)
        return self->client->wait(self->client, self->troubled ? self->troubled->trouble : NULL,
                                  error);
    /* It is no lane's then. */
    if (answer.body == NULL)
        return tutti_fail(error, TUTTI_ERROR_UNAVAILABLE, "libcurl: %s", answer.reason);
    lane *place = &self->lanes[answer.lane];
    tutti_fetch_reply reply = {place->request};
    char *trouble = judge(self, &answer, &reply);
    set_trouble(self, place, reply.status, trouble);
    tutti_fetcher_hear(self->fetcher, &reply, self->now_ps);
    return true;
}

static bool give_up(const host *self, const tutti_fetch_order *order, GError **error)
{
    const lane *place = lane_of(self, order->request.page);
    if (place->trouble == NULL && self->troubled != NULL)
        place = self->troubled;
    tutti_error_code code = TUTTI_ERROR_FAILED;
    if (place->status == TUTTI_STATUS_NONE)
        code = TUTTI_ERROR_UNAVAILABLE;
    else if (order->cause == TUTTI_GAVE_UP_REFUSED)
        code = TUTTI_ERROR_INPUT;
    g_autofree char *page = self->client->describe(self->client, order->request.page);
    g_autofree char *cause = tutti_fetch_describe_cause(self->client->settings, order->cause);
    const char *trouble = place->trouble != NULL ? place->trouble : "no answer";
    if (order->cause == TUTTI_GAVE_UP_REFUSED)
        return tutti_fail(error, code, "%s: %s", page, trouble);
    return tutti_fail(error, code, "%s: gave up %s: %s", page, cause, trouble);
}

static bool drive(host *self, GError **error)
{
    for (bool is_sound = true; is_sound;) {
        const tutti_fetch_order order = tutti_fetcher_next(self->fetcher, self->now_ps);
        switch (order.kind) {
        case TUTTI_FETCH_ASK:
            ask(self, &order.request);
            break;
        case TUTTI_FETCH_ABANDON:
            abandon(self, order.request.page);
            break;
        case TUTTI_FETCH_DELIVER:
            is_sound = self->client->deliver(self->client, order.request.page, error);
            break;
        case TUTTI_FETCH_WAIT:
            is_sound = await_reply(self, order.wait_ps, error);
            break;
        case TUTTI_FETCH_DONE:
            return true;
        case TUTTI_FETCH_GIVE_UP:
            return give_up(self, &order, error);
        }
    }
    return false;
}

bool tutti_http_fetch(tutti_http_client *client, GError **error)
{
    host self = {client, tutti_http_load(error)};
    if (self.http == NULL)
        return false;
    self.lane_count = (uint32_t)CLAMP(client->pages, 1, tutti_fetch_slots(client->settings));
    self.session =
        self.http->open(&(tutti_http_settings){.ca_file = client->ca_file,
                                               .ignores_proxies = client->ignores_proxies,
                                               .extra_lanes = self.lane_count - 1,
                                               .is_for_downloads = true});
    if (self.session == NULL)
        return tutti_fail(error, TUTTI_ERROR_UNAVAILABLE, "libcurl cannot start");
    self.fetcher =
        tutti_fetcher_new(client->settings, client->pages, client->rows_per_page, g_random_int());
    self.lanes = g_new0(lane, self.lane_count);
    const bool is_done = drive(&self, error);
    for (uint32_t index = 0; index < self.lane_count; index++)
        g_free(self.lanes[index].trouble);
    g_free(self.lanes);
    tutti_fetcher_free(self.fetcher);
    self.http->close(self.session);
    return is_done;
}
