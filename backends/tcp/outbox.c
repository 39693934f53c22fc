#include "backends/tcp/outbox.h"

#include <sys/socket.h>

enum {
    PARTS_MAX = 64,
    /* Between pieces the rank reads, so that what it is sent is still in the cache. */
    PIECE_BYTES = (1 << 20) + 4096,
};

typedef struct {
    struct iovec parts[PARTS_MAX];
    size_t count;
    uint64_t skip_bytes, room_bytes;
} piece;

static void add_part(piece *self, void *start, uint64_t bytes)
{
    const uint64_t skipped = MIN(self->skip_bytes, bytes);
    const uint64_t taken = MIN(bytes - skipped, self->room_bytes);
    self->skip_bytes -= skipped;
    self->room_bytes -= taken;
    if (taken > 0)
        self->parts[self->count++] = (struct iovec){(uint8_t *)start + skipped, taken};
}

static tutti_tcp_frame *frame_at(const tutti_tcp_outbox *outbox, guint index)
{
    return &g_array_index(outbox->frames, tutti_tcp_frame, index);
}

static void gather(const tutti_tcp_outbox *outbox, piece *next)
{
    next->count = 0;
    next->skip_bytes = outbox->written_bytes;
    next->room_bytes = PIECE_BYTES;
    const guint frames = MIN(outbox->frames->len, PARTS_MAX / 2);
    for (guint index = 0; index < frames && next->room_bytes > 0; index++) {
        tutti_tcp_frame *frame = frame_at(outbox, index);
        const tutti_tcp_transfer *send = frame->send;
        add_part(next, &frame->header, sizeof frame->header);
        if (send != NULL && send->bytes > 0)
            add_part(next, tutti_call_address(send->call, send->step->sent.start), send->bytes);
        else if (frame->mail != NULL)
            add_part(next, frame->mail, frame->header.bytes);
    }
}

void tutti_tcp_outbox_clear(tutti_tcp_outbox *outbox)
{
    for (guint index = 0; index < outbox->frames->len; index++)
        g_free(frame_at(outbox, index)->mail);
    g_array_unref(outbox->frames);
}

static void drop_written_frames(tutti_tcp_outbox *outbox, GQueue *ended)
{
    guint count = 0;
    for (; count < outbox->frames->len; count++) {
        const tutti_tcp_frame *frame = frame_at(outbox, count);
        const bool has_payload = frame->send != NULL || frame->mail != NULL;
        const uint64_t bytes = sizeof frame->header + (has_payload ? frame->header.bytes : 0);
        if (outbox->written_bytes < bytes)
            break;
        outbox->written_bytes -= bytes;
        if (frame->send != NULL) {
            g_queue_push_tail_link(ended, &frame->send->node);
        } else if (frame->mail != NULL) {
            outbox->mail_bytes -= bytes;
            g_free(frame->mail);
        }
    }
    g_array_remove_range(outbox->frames, 0, count);
}

ssize_t tutti_tcp_outbox_write(tutti_tcp_outbox *outbox, int socket, GQueue *ended)
{
    piece next;
    gather(outbox, &next);
    const struct msghdr message = {.msg_iov = next.parts, .msg_iovlen = next.count};
    const ssize_t written = sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (written > 0) {
        outbox->written_bytes += (uint64_t)written;
        drop_written_frames(outbox, ended);
    }
    return written;
}
