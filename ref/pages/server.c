#include "ref/pages/server.h"

enum {
    STATUS_NOT_FOUND = 404,
    STATUS_UNAVAILABLE = 503,
    CHANCE_STEPS = 1 << 30,
};

typedef struct {
    uint64_t due_ps;
    uint32_t rank;
    tutti_page_message message;
} held_reply;

void tutti_page_server_clear(tutti_page_server *server)
{
    g_queue_clear_full(&server->held, g_free);
}

static bool happens(tutti_page_server *self, double share)
{
    return (double)tutti_random_below(&self->random, CHANCE_STEPS) < share * CHANCE_STEPS;
}

static bool is_over_limit(tutti_page_server *self, uint64_t now_ps)
{
    const uint64_t period = now_ps / self->paging->period_ps;
    self->served = period == self->period ? self->served + 1 : 1;
    self->period = period;
    return self->served > self->paging->rate_limit;
}

static tutti_page_message answer(tutti_page_server *self, uint32_t rank,
                                 tutti_fetch_request request, uint64_t now_ps)
{
    const tutti_paging *paging = self->paging;
    tutti_page_message reply = {request, .is_reply = true, .status = TUTTI_STATUS_OK};
    if (is_over_limit(self, now_ps)) {
        reply.status = TUTTI_STATUS_TOO_MANY_REQUESTS;
        reply.retry_after_ps = paging->period_ps - now_ps % paging->period_ps;
    } else if (request.page == paging->missing_page) {
        reply.status = STATUS_NOT_FOUND;
    } else if (happens(self, paging->failing)) {
        reply.status = STATUS_UNAVAILABLE;
    } else if (request.rows > paging->truncate_above) {
        reply.rows = (uint32_t)tutti_random_below(&self->random, paging->truncate_above + 1);
        reply.flaw = TUTTI_FLAW_TOO_BIG;
    } else {
        reply.rows = happens(self, paging->cutting)
                         ? (uint32_t)tutti_random_below(&self->random, request.rows)
                         : request.rows;
    }
    reply.content = tutti_page_content(rank, request.page, request.skip, reply.rows);
    return reply;
}

static int compare_due(const void *left, const void *right, G_GNUC_UNUSED void *context)
{
    return ((const held_reply *)left)->due_ps > ((const held_reply *)right)->due_ps ? 1 : -1;
}

void tutti_page_server_handle(tutti_page_server *server, tutti_machine *machine,
                              const tutti_event *event)
{
    if (event->kind == TUTTI_EVENT_LETTER) {
        const tutti_page_message *asked = event->letter->bytes;
        held_reply *reply = g_new(held_reply, 1);
        reply->rank = event->letter->peer;
        reply->message = answer(server, reply->rank, asked->request, event->now_ps);
        reply->due_ps =
            event->now_ps + tutti_random_below(&server->random, server->paging->slowness_ps);
        g_queue_insert_sorted(&server->held, reply, compare_due, NULL);
    }
    for (const held_reply *first = NULL; (first = g_queue_peek_head(&server->held)) != NULL;) {
        if (first->due_ps > event->now_ps) {
            tutti_machine_set_timer(machine, TUTTI_PAGE_SERVER_TIMER,
                                    first->due_ps - event->now_ps);
            return;
        }
        tutti_machine_send(machine, first->rank, &first->message, sizeof first->message);
        g_free(g_queue_pop_head(&server->held));
    }
}
