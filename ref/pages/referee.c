#include "ref/pages/referee.h"

#include "ref/pages/message.h"

#include <inttypes.h>

typedef struct {
    uint64_t serial, asked_ps; /* of the page's open request; the serial is 0 without one */
    uint64_t requests;
} page_record;

typedef struct {
    uint64_t delivered, delivered_ps, quiet_until_ps;
    bool was_refused, was_put_off, has_given_up;
    page_record *pages; /* by slot */
} client;

typedef struct {
    tutti_referee referee;
    const tutti_protocol_setup *setup;
    client *clients;
    uint64_t pages, requests, limited, failed, given_up;
} page_referee;

static page_record *record_of(const page_referee *self, uint32_t rank, uint64_t page)
{
    return &self->clients[rank].pages[page % tutti_fetch_slots(&self->setup->paging.fetch)];
}

static uint32_t open_requests(const page_referee *self, uint32_t rank, uint64_t now_ps)
{
    const tutti_fetch_settings *fetch = &self->setup->paging.fetch;
    uint32_t count = 0;
    for (uint32_t slot = 0; slot < tutti_fetch_slots(fetch); slot++) {
        const page_record *record = record_of(self, rank, slot);
        count += record->serial != 0 && now_ps < record->asked_ps + fetch->timeout_ps;
    }
    return count;
}

static void see_request(page_referee *self, const tutti_happening *happening,
                        const tutti_fetch_request *request, tutti_ruling *ruling)
{
    const uint32_t rank = happening->rank;
    page_record *record = record_of(self, rank, request->page);
    *record = (page_record){request->serial, happening->at_ps, record->requests + 1};
    self->requests++;
    if (happening->at_ps < self->clients[rank].quiet_until_ps)
        tutti_ruling_breach(ruling, "Retry-After ignored", "rank %u asks for page %" PRIu64, rank,
                            request->page);
    if (open_requests(self, rank, happening->at_ps) > self->setup->paging.fetch.window)
        tutti_ruling_breach(ruling, "window passed", "rank %u asks for page %" PRIu64, rank,
                            request->page);
    if (request->rows == 0 || request->rows > TUTTI_REQUEST_ROWS_MAX)
        tutti_ruling_breach(ruling, "bad request", "rank %u asks for %u rows", rank, request->rows);
}

static void see_reply(page_referee *self, const tutti_happening *happening,
                      const tutti_page_message *reply)
{
    const tutti_paging *paging = &self->setup->paging;
    client *asker = &self->clients[happening->rank];
    page_record *record = record_of(self, happening->rank, reply->request.page);
    if (record->serial == reply->request.serial)
        record->serial = 0;
    asker->quiet_until_ps = MAX(asker->quiet_until_ps, happening->at_ps + reply->retry_after_ps);
    asker->was_put_off |= reply->retry_after_ps >= paging->fetch.patience_ps;
    asker->was_refused |= reply->request.page == paging->missing_page ||
                          (reply->flaw == TUTTI_FLAW_TOO_BIG && reply->request.rows == 1);
    if (reply->status == TUTTI_STATUS_TOO_MANY_REQUESTS)
        self->limited++;
    else
        self->failed += reply->rows < reply->request.rows;
}

static void see_page(page_referee *self, const tutti_happening *happening, tutti_ruling *ruling)
{
    const uint32_t rank = happening->rank;
    client *asker = &self->clients[rank];
    const uint64_t page = asker->delivered++, *values = happening->note->values;
    const uint32_t rows = (uint32_t)self->setup->paging.rows_per_page;
    if (values[0] != page || values[1] != tutti_page_content(rank, page, 0, rows))
        tutti_ruling_breach(ruling, "wrong page",
                            "rank %u delivers other rows in the place of page %" PRIu64, rank,
                            page);
    *record_of(self, rank, page) = (page_record){0};
    asker->delivered_ps = happening->at_ps;
    self->pages++;
}

static void see_give_up(page_referee *self, const tutti_happening *happening, tutti_ruling *ruling)
{
    const tutti_paging *paging = &self->setup->paging;
    client *asker = &self->clients[happening->rank];
    const uint64_t page = happening->note->values[0];
    /* Its patience counts from its last new row, and no page is delivered after that. */
    const bool has_cause =
        asker->was_refused || asker->was_put_off ||
        record_of(self, happening->rank, page)->requests >= paging->fetch.tries ||
        happening->at_ps >= asker->delivered_ps + paging->fetch.patience_ps;
    asker->has_given_up = true;
    self->given_up++;
    if (has_cause && paging->may_give_up)
        return;
    g_autofree char *cause =
        tutti_fetch_describe_cause(&paging->fetch, (tutti_fetch_cause)happening->note->values[1]);
    tutti_ruling_breach(ruling, has_cause ? "page not had" : "gave up early",
                        "rank %u gives up on page %" PRIu64 " %s", happening->rank, page, cause);
}

static void see(tutti_referee *referee, const tutti_happening *happening, tutti_ruling *ruling)
{
    page_referee *self = (page_referee *)referee;
    const bool is_sent = happening->kind == TUTTI_HAPPENING_SENT;
    if (is_sent || happening->kind == TUTTI_HAPPENING_RECEIVED) {
        const tutti_page_message *message = tutti_page_message_read(happening->letter);
        if (message != NULL && is_sent && !message->is_reply)
            see_request(self, happening, &message->request, ruling);
        else if (message != NULL && !is_sent && message->is_reply)
            see_reply(self, happening, message);
    } else if (happening->kind == TUTTI_HAPPENING_NOTED) {
        (happening->note->kind == TUTTI_NOTE_PAGE ? see_page : see_give_up)(self, happening,
                                                                            ruling);
    } else if (happening->kind == TUTTI_HAPPENING_FINISHED) {
        const client *asker = &self->clients[happening->rank];
        if (!asker->has_given_up && asker->delivered != self->setup->count)
            tutti_ruling_breach(ruling, "silent gap", "rank %u ends after %" PRIu64 " pages",
                                happening->rank, asker->delivered);
    }
}

static void conclude(tutti_referee *referee, bool reports, tutti_ruling *ruling)
{
    const page_referee *self = (page_referee *)referee;
    if (!reports)
        return;
    const tutti_figure figures[] = {
        {"pages", (double)self->pages},          {"requests", (double)self->requests},
        {"rate_limited", (double)self->limited}, {"failed_replies", (double)self->failed},
        {"gave_up", (double)self->given_up},
    };
    for (uint32_t index = 0; index < G_N_ELEMENTS(figures); index++)
        ruling->figures[index] = figures[index];
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    "%" PRIu64 " pages, %" PRIu64 " requests, %" PRIu64 " rate-limited, %" PRIu64
                    " failed or short",
                    self->pages, self->requests, self->limited, self->failed);
    if (self->given_up > 0)
        g_string_append_printf(text, ", %" PRIu64 " of %u ranks gave up", self->given_up,
                               self->setup->ranks);
    ruling->summary = g_string_free(text, false);
}

static void referee_free(tutti_referee *referee)
{
    page_referee *self = (page_referee *)referee;
    for (uint32_t rank = 0; rank < self->setup->ranks; rank++)
        g_free(self->clients[rank].pages);
    g_free(self->clients);
    g_free(self);
}

tutti_referee *tutti_page_referee_new(const tutti_protocol_setup *setup)
{
    page_referee *self = g_new(page_referee, 1);
    *self = (page_referee){{see, conclude, referee_free}, setup, g_new0(client, setup->ranks)};
    for (uint32_t rank = 0; rank < setup->ranks; rank++)
        self->clients[rank].pages = g_new0(page_record, tutti_fetch_slots(&setup->paging.fetch));
    return &self->referee;
}
