/* A fetcher that takes each reply for that of its oldest open request, as a loader does that
 * appends pages as they arrive. */
#include "ref/pages/message.h"
#include "ref/pages/protocol.h"
#include "run/protocol.h"

typedef struct {
    tutti_program program;
    tutti_program *real;
    GArray *open; /* tutti_fetch_request, oldest first */
} appender;

static tutti_action step(tutti_program *program, const tutti_event *event, GError **error)
{
    appender *self = (appender *)program;
    const tutti_page_message *heard =
        event->kind == TUTTI_EVENT_LETTER ? tutti_page_message_read(event->letter) : NULL;
    tutti_event told = *event;
    tutti_page_message message;
    tutti_letter letter;
    if (heard != NULL && heard->is_reply && self->open->len > 0) {
        const tutti_fetch_request oldest = g_array_index(self->open, tutti_fetch_request, 0);
        message = *heard;
        message.request = oldest;
        message.rows = MIN(message.rows, oldest.rows);
        letter = tutti_letter_of(event->letter->peer, &message, sizeof message);
        told.letter = &letter;
        g_array_remove_index(self->open, 0);
    }
    const tutti_action action = self->real->step(self->real, &told, error);
    const tutti_page_message *sent =
        action.kind == TUTTI_ACTION_SEND ? tutti_page_message_read(action.letter) : NULL;
    if (sent != NULL && !sent->is_reply)
        g_array_append_vals(self->open, &sent->request, 1);
    return action;
}

static void appender_free(tutti_program *program)
{
    appender *self = (appender *)program;
    tutti_program_free(self->real);
    g_array_unref(self->open);
    g_free(self);
}

static tutti_program *appender_new(const tutti_protocol_setup *setup, uint32_t rank)
{
    appender *self = g_new(appender, 1);
    *self = (appender){{step, appender_free},
                       tutti_page_protocol.program_new(setup, rank),
                       g_array_new(false, false, sizeof(tutti_fetch_request))};
    return &self->program;
}

__attribute__((constructor)) static void register_appender(void)
{
    static tutti_protocol protocol;
    protocol = tutti_page_protocol;
    protocol.name = "fetch-in-arrival-order";
    protocol.program_new = appender_new;
    tutti_protocol_register(&protocol);
}
