/* What a peer sent that no receive asked for: a letter in its envelope, or a word between hosts. */
#pragma once

#include "ref/programs/letter.h"

#include <glib.h>

#define TUTTI_TCP_MAIL_BYTES_MAX (TUTTI_LETTER_BYTES_MAX + 64U)
/* Of the mail that waits in one place: to be sent to a peer, collected, or delivered. */
#define TUTTI_TCP_BACKLOG_BYTES_MAX (256U << 20)

typedef struct {
    uint32_t peer, length;
    uint64_t words[];
} tutti_tcp_mail;

/* Free it with g_free. */
static inline tutti_tcp_mail *tutti_tcp_mail_new(uint32_t peer, uint32_t length)
{
    tutti_tcp_mail *mail = g_malloc(sizeof *mail + length);
    *mail = (tutti_tcp_mail){peer, length};
    return mail;
}

/* With what it takes to keep it in a queue. */
static inline uint64_t tutti_tcp_mail_weight(const tutti_tcp_mail *mail)
{
    return mail->length + UINT64_C(128);
}
