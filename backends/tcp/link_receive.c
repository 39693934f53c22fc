#include "backends/tcp/link_state.h"

#include <inttypes.h>
#include <sys/socket.h>

static tutti_tcp_transfer *take_transfer(GQueue *queue, uint64_t key)
{
    for (GList *node = queue->head; node != NULL; node = node->next)
        if (tutti_tcp_transfer_key(tutti_tcp_transfer_of(node)) == key) {
            g_queue_unlink(queue, node);
            return tutti_tcp_transfer_of(node);
        }
    return NULL;
}

static void keep_early(tutti_tcp_link *link, const tutti_tcp_header *header)
{
    const uint64_t payload_bytes = header->kind == TUTTI_TCP_EAGER ? header->bytes : 0;
    early_frame *frame = g_malloc(sizeof *frame + payload_bytes);
    *frame = (early_frame){*header};
    g_queue_push_tail(&link->early, frame);
    if (payload_bytes > 0)
        link->keeping = frame;
}

static bool check_length(tutti_tcp_link *link, const tutti_tcp_transfer *receive, uint64_t bytes)
{
    if (bytes != receive->bytes)
        break_off(link, "rank %u sends %" PRIu64 " bytes where step %u expects %" PRIu64,
                  link->peer, bytes, receive->position, receive->bytes);
    return bytes == receive->bytes;
}

static void expect(tutti_tcp_link *link, tutti_tcp_transfer *receive, bool announces)
{
    g_queue_push_tail_link(&link->expected, &receive->node);
    if (announces && !receive->announced) {
        receive->announced = true;
        enqueue(link, TUTTI_TCP_READY, receive);
    }
}

static void end_receive(tutti_tcp_link *link, tutti_tcp_transfer *receive, uint32_t charge_bytes)
{
    g_queue_push_tail_link(&link->hub->ended, &receive->node);
    link->held_bytes -= charge_bytes;
    link->owed_bytes += charge_bytes;
    if (link->owed_bytes > link->hub->window_bytes / 2)
        enqueue(link, TUTTI_TCP_CREDIT, NULL);
}

/* Takes the rest of a message straight from the stream, if there is a rest. */
static void continue_receive(tutti_tcp_link *link, tutti_tcp_transfer *receive,
                             uint32_t charge_bytes)
{
    if (receive->arrived_bytes == receive->bytes) {
        end_receive(link, receive, charge_bytes);
        return;
    }
    link->keeping = NULL;
    link->receiving = receive;
    link->receiving_charge_bytes = charge_bytes;
}

static void accept_ready(tutti_tcp_link *link, const tutti_tcp_header *header)
{
    tutti_tcp_transfer *send = take_transfer(&link->offered, header->key);
    if (send != NULL)
        enqueue(link, TUTTI_TCP_DATA, send);
    else
        keep_early(link, header);
}

static void accept_message(tutti_tcp_link *link, const tutti_tcp_header *header)
{
    const bool is_eager = header->kind == TUTTI_TCP_EAGER;
    const uint32_t charge_bytes = is_eager ? charge_for(header->bytes) : 0;
    link->held_bytes += charge_bytes;
    tutti_tcp_transfer *receive = take_transfer(&link->expected, header->key);
    const bool has_room =
        is_small(link, header->bytes) && link->held_bytes <= link->hub->window_bytes;
    if (is_eager ? !has_room : header->kind == TUTTI_TCP_DATA && receive == NULL)
        break_off(link, "rank %u sends %" PRIu64 " bytes for which it was given no room",
                  link->peer, header->bytes);
    else if (receive == NULL)
        keep_early(link, header);
    else if (!check_length(link, receive, header->bytes))
        return;
    else if (header->kind == TUTTI_TCP_OFFER)
        expect(link, receive, true);
    else
        continue_receive(link, receive, charge_bytes);
}

static void accept_mail(tutti_tcp_link *link, uint64_t bytes)
{
    if (bytes == 0 || bytes > TUTTI_TCP_MAIL_BYTES_MAX ||
        link->hub->mail_bytes > TUTTI_TCP_BACKLOG_BYTES_MAX) {
        break_off(link, "rank %u sends a letter of %" PRIu64 " bytes, for which there is no room",
                  link->peer, bytes);
        return;
    }
    link->mail = tutti_tcp_mail_new(link->peer, (uint32_t)bytes);
    link->mail_arrived_bytes = 0;
    link->hub->mail_bytes += tutti_tcp_mail_weight(link->mail);
}

static void accept_header(tutti_tcp_link *link)
{
    tutti_tcp_header header;
    memcpy(&header, link->inbox + link->inbox_start, sizeof header);
    link->inbox_start += sizeof header;
    if (header.kind > TUTTI_TCP_MAIL ||
        header.credit_bytes > link->hub->window_bytes - link->credit_bytes) {
        break_off(link, "rank %u sends a malformed frame", link->peer);
        return;
    }
    link->credit_bytes += header.credit_bytes;
    if (header.kind == TUTTI_TCP_READY)
        accept_ready(link, &header);
    else if (header.kind == TUTTI_TCP_MAIL)
        accept_mail(link, header.bytes);
    else if (header.kind != TUTTI_TCP_CREDIT)
        accept_message(link, &header);
}

/* Takes up to `bytes` from the inbox if it has any, or else from the socket. */
static size_t take_bytes(tutti_tcp_link *link, uint8_t *target, size_t bytes)
{
    const size_t buffered = MIN(bytes, link->inbox_end - link->inbox_start);
    if (buffered > 0) {
        memcpy(target, link->inbox + link->inbox_start, buffered);
        link->inbox_start += buffered;
        return buffered;
    }
    const ssize_t received = recv(link->socket, target, bytes, MSG_DONTWAIT);
    return has_moved(link, received) ? (size_t)received : 0;
}

static bool read_early_payload(tutti_tcp_link *link)
{
    early_frame *frame = link->keeping;
    const size_t taken = take_bytes(link, frame->payload + frame->arrived_bytes,
                                    frame->header.bytes - frame->arrived_bytes);
    frame->arrived_bytes += taken;
    if (frame->arrived_bytes == frame->header.bytes)
        link->keeping = NULL;
    return taken > 0;
}

static bool read_mail(tutti_tcp_link *link)
{
    const size_t taken = take_bytes(link, (uint8_t *)link->mail->words + link->mail_arrived_bytes,
                                    link->mail->length - link->mail_arrived_bytes);
    link->mail_arrived_bytes += taken;
    if (link->mail_arrived_bytes == link->mail->length)
        g_queue_push_tail(&link->hub->mail, g_steal_pointer(&link->mail));
    return taken > 0;
}

static bool read_payload(tutti_tcp_link *link)
{
    tutti_tcp_transfer *receive = link->receiving;
    const uint64_t missing = receive->bytes - receive->arrived_bytes;
    uint8_t *landing = tutti_tcp_transfer_landing(receive);
    size_t taken = MIN(missing, link->inbox_end - link->inbox_start);
    if (taken > 0) {
        tutti_tcp_transfer_fold(receive, link->inbox + link->inbox_start, taken);
        link->inbox_start += taken;
    } else if (landing != NULL) {
        taken = take_bytes(link, landing, missing);
        receive->arrived_bytes += taken;
    } else {
        taken = take_bytes(link, link->hub->stage, MIN(missing, TUTTI_TCP_STAGE_BYTES));
        tutti_tcp_transfer_fold(receive, link->hub->stage, taken);
    }
    if (taken == missing)
        end_receive(link, g_steal_pointer(&link->receiving), link->receiving_charge_bytes);
    return taken > 0;
}

static bool read_header(tutti_tcp_link *link)
{
    const size_t buffered = link->inbox_end - link->inbox_start;
    if (buffered < sizeof(tutti_tcp_header)) {
        memmove(link->inbox, link->inbox + link->inbox_start, buffered);
        link->inbox_start = link->inbox_end = 0;
        const size_t taken = take_bytes(link, link->inbox + buffered, INBOX_BYTES - buffered);
        link->inbox_end = buffered + taken;
        if (link->inbox_end < sizeof(tutti_tcp_header))
            return taken > 0;
    }
    accept_header(link);
    return true;
}

bool tutti_tcp_link_read(tutti_tcp_link *link)
{
    if (link->hub->error != NULL)
        return false;
    if (link->receiving != NULL)
        return read_payload(link);
    if (link->keeping != NULL)
        return read_early_payload(link);
    if (link->mail != NULL)
        return read_mail(link);
    const bool moved = read_header(link);
    if (link->receiving != NULL)
        read_payload(link);
    return moved;
}

void tutti_tcp_link_post_receive(tutti_tcp_link *link, tutti_tcp_transfer *receive)
{
    receive->bytes = receive->step->destination.count * receive->call->element_bytes;
    g_autofree early_frame *frame = take_early(link, receive, false);
    if (frame != NULL && !check_length(link, receive, frame->header.bytes))
        return;
    if (frame == NULL || frame->header.kind == TUTTI_TCP_OFFER) {
        /* A large message is asked for ahead of its offer, which saves half a round trip. */
        expect(link, receive, frame != NULL || !is_small(link, receive->bytes));
        return;
    }
    tutti_tcp_transfer_fold(receive, frame->payload, frame->arrived_bytes);
    continue_receive(link, receive, charge_for(receive->bytes));
}
