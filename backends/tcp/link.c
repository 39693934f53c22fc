#include "backends/tcp/link_state.h"

#include <poll.h>
#include <unistd.h>

tutti_tcp_link *tutti_tcp_link_new(tutti_tcp_hub *hub, uint32_t peer, int socket)
{
    tutti_tcp_link *link = g_malloc(sizeof *link + INBOX_BYTES);
    *link = (tutti_tcp_link){hub, peer, socket, .credit_bytes = hub->window_bytes};
    link->outbox.frames = g_array_new(false, false, sizeof(tutti_tcp_frame));
    return link;
}

void tutti_tcp_link_free(tutti_tcp_link *link)
{
    close(link->socket);
    tutti_tcp_outbox_clear(&link->outbox);
    g_free(link->mail);
    g_queue_clear_full(&link->early, g_free);
    g_free(link);
}

bool tutti_tcp_link_write(tutti_tcp_link *link)
{
    return link->hub->error == NULL &&
           has_moved(link, tutti_tcp_outbox_write(&link->outbox, link->socket, &link->hub->ended));
}

/* Credit may be waiting unread in a stream from which nothing else is awaited. */
static bool pay_for(tutti_tcp_link *link, uint64_t bytes)
{
    while (link->credit_bytes < charge_for(bytes))
        if (!tutti_tcp_link_read(link))
            return false;
    link->credit_bytes -= charge_for(bytes);
    return true;
}

void tutti_tcp_link_post_send(tutti_tcp_link *link, tutti_tcp_transfer *send)
{
    send->bytes = send->step->sent.count * send->call->element_bytes;
    if (is_small(link, send->bytes) && pay_for(link, send->bytes)) {
        enqueue(link, TUTTI_TCP_EAGER, send);
        return;
    }
    g_autofree early_frame *ready = take_early(link, send, true);
    enqueue(link, ready != NULL ? TUTTI_TCP_DATA : TUTTI_TCP_OFFER, send);
    if (ready == NULL)
        g_queue_push_tail_link(&link->offered, &send->node);
}

void tutti_tcp_link_post_mail(tutti_tcp_link *link, void *bytes, uint32_t length)
{
    const tutti_tcp_frame frame = {{TUTTI_TCP_MAIL, .bytes = length}, .mail = bytes};
    g_array_append_val(link->outbox.frames, frame);
    link->outbox.mail_bytes += sizeof frame.header + length;
    if (link->outbox.mail_bytes > TUTTI_TCP_BACKLOG_BYTES_MAX)
        break_off(link, "the letters for rank %u pile up beyond the limit of %u MiB", link->peer,
                  TUTTI_TCP_BACKLOG_BYTES_MAX >> 20);
}

short tutti_tcp_link_needs(const tutti_tcp_link *link)
{
    const bool awaits = link->receiving != NULL || link->expected.head || link->offered.head ||
                        link->hub->expects_mail;
    return (short)((awaits ? POLLIN : 0) | (link->outbox.frames->len > 0 ? POLLOUT : 0));
}

const tutti_tcp_transfer *tutti_tcp_link_awaited(const tutti_tcp_link *link)
{
    if (link->receiving != NULL)
        return link->receiving;
    GList *node = link->expected.head != NULL ? link->expected.head : link->offered.head;
    if (node != NULL)
        return tutti_tcp_transfer_of(node);
    const tutti_tcp_transfer *send = NULL;
    for (guint index = 0; send == NULL && index < link->outbox.frames->len; index++)
        send = g_array_index(link->outbox.frames, tutti_tcp_frame, index).send;
    return send;
}
