/* What the two halves of a link share: link.c sends, and link_receive.c reads the stream. */
#pragma once

#include "backends/tcp/link.h"

#include <errno.h>
#include <sys/types.h>

enum {
    /* One read takes a header and a message of this size together. */
    INBOX_BYTES = (32 << 10) + 2 * sizeof(tutti_tcp_header),
    /* Bounds the number of early messages as well as their bytes. */
    CHARGE_BYTES_MIN = 4 << 10,
    SMALL_MESSAGES_PER_WINDOW = 4,
};

/* A frame that came before its transfer was posted. */
typedef struct {
    tutti_tcp_header header;
    uint64_t arrived_bytes;
    uint8_t payload[];
} early_frame;

struct tutti_tcp_link {
    tutti_tcp_hub *hub;
    uint32_t peer;
    int socket;

    tutti_tcp_outbox outbox;
    GQueue offered;  /* sends that wait for READY */
    GQueue expected; /* receives whose message has not begun */
    GQueue early;

    uint32_t credit_bytes; /* what this rank may still send ahead */
    uint32_t held_bytes;   /* what the peer has sent ahead and is not yet consumed */
    uint32_t owed_bytes;   /* consumed, but not yet credited */

    /* A message that is arriving goes to one of these two. */
    tutti_tcp_transfer *receiving;
    early_frame *keeping;
    uint32_t receiving_charge_bytes;

    tutti_tcp_mail *mail; /* that is arriving */
    uint32_t mail_arrived_bytes;

    size_t inbox_start, inbox_end;
    uint8_t inbox[];
};

#define break_off(link, ...) \
    g_set_error((link)->hub->error == NULL ? &(link)->hub->error : NULL, TUTTI_ERROR, \
                TUTTI_ERROR_FAILED, __VA_ARGS__)

static inline bool has_moved(tutti_tcp_link *link, ssize_t result)
{
    if (result == 0 || (result < 0 && errno != EAGAIN))
        break_off(link, "lost the connection to rank %u: %s", link->peer,
                  result == 0 ? "it was closed" : g_strerror(errno));
    return result > 0;
}

static inline bool is_small(const tutti_tcp_link *link, uint64_t bytes)
{
    return bytes <= link->hub->window_bytes / SMALL_MESSAGES_PER_WINDOW;
}

static inline uint32_t charge_for(uint64_t bytes)
{
    return (uint32_t)MAX(bytes, CHARGE_BYTES_MIN);
}

static inline void enqueue(tutti_tcp_link *link, tutti_tcp_frame_kind kind,
                           tutti_tcp_transfer *transfer)
{
    tutti_tcp_frame frame = {{kind, link->owed_bytes}};
    link->owed_bytes = 0;
    if (transfer != NULL) {
        frame.header.key = tutti_tcp_transfer_key(transfer);
        frame.header.bytes = transfer->bytes;
    }
    if (kind == TUTTI_TCP_EAGER || kind == TUTTI_TCP_DATA)
        frame.send = transfer;
    g_array_append_val(link->outbox.frames, frame);
}

static inline early_frame *take_early(tutti_tcp_link *link, const tutti_tcp_transfer *transfer,
                                      bool is_send)
{
    for (GList *node = link->early.head; node != NULL; node = node->next) {
        early_frame *frame = node->data;
        if (frame->header.key == tutti_tcp_transfer_key(transfer) &&
            (frame->header.kind == TUTTI_TCP_READY) == is_send) {
            g_queue_delete_link(&link->early, node);
            return frame;
        }
    }
    return NULL;
}
