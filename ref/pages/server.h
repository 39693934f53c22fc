/* A simulated rows service that is slow, limits its rate, fails, or cuts its replies. */
#pragma once

#include "ref/pages/message.h"
#include "ref/programs/machine.h"

#define TUTTI_PAGE_SERVER_RANK 0U
#define TUTTI_PAGE_SERVER_TIMER 1U

typedef struct {
    const tutti_paging *paging;
    tutti_random random;
    GQueue held; /* replies, by the time that they are due */
    uint64_t period, served;
} tutti_page_server;

void tutti_page_server_clear(tutti_page_server *server);

/* Takes a request, or its own timer. */
void tutti_page_server_handle(tutti_page_server *server, tutti_machine *machine,
                              const tutti_event *event);
