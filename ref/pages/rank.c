#include "ref/pages/rank.h"

#include "ref/pages/server.h"

enum {
    CLIENT_TIMER = 0
};

typedef struct {
    tutti_machine machine;
    const tutti_paging *paging;
    tutti_page_server server;
    tutti_fetcher *fetcher;
    uint64_t *contents; /* by slot */
} page_rank;

static uint64_t *content_of(const page_rank *self, uint64_t page)
{
    return &self->contents[page % tutti_fetch_slots(&self->paging->fetch)];
}

/* Returns whether more may follow at once. */
static bool obey(page_rank *self, tutti_fetch_order order)
{
    tutti_machine *machine = &self->machine;
    const uint64_t page = order.request.page;
    switch (order.kind) {
    case TUTTI_FETCH_ASK:
        tutti_machine_send(machine, TUTTI_PAGE_SERVER_RANK, &(tutti_page_message){order.request},
                           sizeof(tutti_page_message));
        return true;
    case TUTTI_FETCH_ABANDON:
        return true;
    case TUTTI_FETCH_DELIVER:
        tutti_machine_note(machine, (tutti_note){TUTTI_NOTE_PAGE, {page, *content_of(self, page)}});
        *content_of(self, page) = 0;
        return true;
    case TUTTI_FETCH_WAIT:
        tutti_machine_set_timer(machine, CLIENT_TIMER, order.wait_ps);
        return false;
    case TUTTI_FETCH_GIVE_UP:
        tutti_machine_note(machine, (tutti_note){TUTTI_NOTE_GIVE_UP, {page, order.cause}});
        break;
    case TUTTI_FETCH_DONE:
        break;
    }
    tutti_machine_set_timer(machine, CLIENT_TIMER, TUTTI_NEVER);
    machine->then = TUTTI_ACTION_REST;
    return false;
}

static void hear(page_rank *self, const tutti_page_message *message, uint64_t now_ps)
{
    const tutti_fetch_reply reply = {message->request, message->status, message->rows,
                                     message->flaw, message->retry_after_ps};
    if (tutti_fetcher_hear(self->fetcher, &reply, now_ps))
        *content_of(self, reply.request.page) += message->content;
}

static bool handle(tutti_machine *machine, const tutti_event *event, GError **error)
{
    page_rank *self = (page_rank *)machine;
    const bool is_letter = event->kind == TUTTI_EVENT_LETTER;
    const tutti_page_message *message = is_letter ? tutti_page_message_read(event->letter) : NULL;
    if (is_letter && message == NULL)
        return tutti_fail(error, TUTTI_ERROR_FAILED, "a letter is malformed");
    if (is_letter ? !message->is_reply
                  : event->kind == TUTTI_EVENT_TIMER && event->timer == TUTTI_PAGE_SERVER_TIMER) {
        tutti_page_server_handle(&self->server, machine, event);
    } else if (machine->then != TUTTI_ACTION_REST) {
        if (is_letter)
            hear(self, message, event->now_ps);
        while (obey(self, tutti_fetcher_next(self->fetcher, event->now_ps)))
            continue;
    }
    return true;
}

static void rank_free(tutti_program *program)
{
    page_rank *self = (page_rank *)program;
    tutti_machine_clear(&self->machine);
    tutti_page_server_clear(&self->server);
    tutti_fetcher_free(self->fetcher);
    g_free(self->contents);
    g_free(self);
}

tutti_program *tutti_page_rank_new(const tutti_protocol_setup *setup, uint32_t rank)
{
    const tutti_paging *paging = &setup->paging;
    page_rank *self = g_new(page_rank, 1);
    *self = (page_rank){
        tutti_machine_start(handle, rank_free),
        paging,
        {paging, tutti_random_start(setup->seed, TUTTI_STREAM_SERVER, rank)},
        tutti_fetcher_new(&paging->fetch, setup->count, (uint32_t)paging->rows_per_page,
                          tutti_mix_in(setup->seed, rank)),
        g_new0(uint64_t, tutti_fetch_slots(&paging->fetch)),
    };
    return &self->machine.program;
}
