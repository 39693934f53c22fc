/* The frames that wait for room in one socket. Payloads stay where they are. */
#pragma once

#include "backends/tcp/transfer.h"

#include <sys/types.h>

typedef enum {
    TUTTI_TCP_EAGER,  /* a small message, paid for with credit; its receive may not be posted */
    TUTTI_TCP_OFFER,  /* a send is posted, and waits for READY */
    TUTTI_TCP_READY,  /* a receive is posted */
    TUTTI_TCP_DATA,   /* the message that READY asked for */
    TUTTI_TCP_CREDIT, /* only returns credit */
    TUTTI_TCP_MAIL,   /* matches no receive, and takes no credit */
} tutti_tcp_frame_kind;

typedef struct {
    uint32_t kind;
    uint32_t credit_bytes; /* for eager messages consumed since the last frame */
    uint64_t key;
    uint64_t bytes; /* of the message, which follows only EAGER, DATA and MAIL */
} tutti_tcp_header;

typedef struct {
    tutti_tcp_header header;
    tutti_tcp_transfer *send; /* whose payload follows, or null */
    void *mail;               /* likewise, and the outbox's to free */
} tutti_tcp_frame;

typedef struct {
    GArray *frames;
    uint64_t written_bytes; /* of the first frame */
    uint64_t mail_bytes;
} tutti_tcp_outbox;

void tutti_tcp_outbox_clear(tutti_tcp_outbox *outbox);

/* Writes one piece, of as many frames as fit, and adds the sends that it ends to `ended`.
 * Returns what sendmsg did. */
ssize_t tutti_tcp_outbox_write(tutti_tcp_outbox *outbox, int socket, GQueue *ended);
