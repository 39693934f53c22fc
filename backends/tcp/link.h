/* The messages of every channel between this rank and one peer, over one stream.
 *
 * Whatever is in the stream can always be taken out, so no message blocks another: a small one is
 * sent at once if the receiver has room to keep it, and any other only when its receive is posted.
 * The stream is read only while something is awaited from it, so early messages mostly stay in the
 * kernel and are not copied. */
#pragma once

#include "backends/tcp/mail.h"
#include "backends/tcp/outbox.h"

/* What the links of a rank share. */
typedef struct {
    uint32_t window_bytes; /* the most that one peer may send ahead of its receives */
    uint8_t *stage;        /* TUTTI_TCP_STAGE_BYTES, for data on its way into a fold */
    GQueue ended;          /* transfers */
    GError *error;         /* the first; it ends all traffic */

    bool expects_mail;   /* so every stream is read */
    GQueue mail;         /* that has arrived whole */
    uint64_t mail_bytes; /* what that and the mail that is arriving weigh */
} tutti_tcp_hub;

#define TUTTI_TCP_STAGE_BYTES (256U << 10)

typedef struct tutti_tcp_link tutti_tcp_link;

/* Takes over the socket. */
tutti_tcp_link *tutti_tcp_link_new(tutti_tcp_hub *hub, uint32_t peer, int socket);
void tutti_tcp_link_free(tutti_tcp_link *link);

void tutti_tcp_link_post_send(tutti_tcp_link *link, tutti_tcp_transfer *send);
void tutti_tcp_link_post_receive(tutti_tcp_link *link, tutti_tcp_transfer *receive);

/* Takes over the bytes. */
void tutti_tcp_link_post_mail(tutti_tcp_link *link, void *bytes, uint32_t length);

/* POLLIN and POLLOUT, for what the link has to do. */
short tutti_tcp_link_needs(const tutti_tcp_link *link);

/* Each moves one piece without blocking, and says whether there was one. */
bool tutti_tcp_link_write(tutti_tcp_link *link);
bool tutti_tcp_link_read(tutti_tcp_link *link);

/* A transfer that has not ended, or null. */
const tutti_tcp_transfer *tutti_tcp_link_awaited(const tutti_tcp_link *link);
