/* A rank's links, and the waiting for them. */
#pragma once

#include "backends/tcp/mail.h"
#include "backends/tcp/transfer.h"
#include "backends/tcp/waits.h"

typedef struct tutti_tcp_transport tutti_tcp_transport;

/* Takes over a mesh's sockets. A rank that shares its core gives it up while it waits. */
tutti_tcp_transport *tutti_tcp_transport_new(const int *sockets, uint32_t ranks, bool shares_core);
void tutti_tcp_transport_free(tutti_tcp_transport *transport);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_tcp_transport, tutti_tcp_transport_free)

/* A transfer stays where it is until it has ended or the transport has failed. */
void tutti_tcp_transport_send(tutti_tcp_transport *transport, tutti_tcp_transfer *send);
void tutti_tcp_transport_receive(tutti_tcp_transport *transport, tutti_tcp_transfer *receive);

/* Sets what has been posted on its way, without waiting. */
void tutti_tcp_transport_flush(tutti_tcp_transport *transport);

/* Moves data until a transfer has ended, which `ended` gets, or until `until_ns`, when it gets
 * null. UINT64_MAX is never: a rank that nothing reaches falls asleep and uses no processor time,
 * which is how a stall is told. */
bool tutti_tcp_transport_wait(tutti_tcp_transport *transport, uint64_t until_ns,
                              tutti_tcp_transfer **ended, GError **error);

/* Mail passes while no transfer does, and arrives in order. Ending returns once all is sent. */
void tutti_tcp_transport_begin_mail(tutti_tcp_transport *transport);
bool tutti_tcp_transport_end_mail(tutti_tcp_transport *transport, GError **error);

/* Takes over the bytes. */
void tutti_tcp_transport_mail(tutti_tcp_transport *transport, uint32_t rank, void *bytes,
                              uint32_t length);

/* Waits likewise for mail, which the caller frees. It looks once even if the time has passed. */
bool tutti_tcp_transport_collect(tutti_tcp_transport *transport, uint64_t until_ns,
                                 tutti_tcp_mail **mail, GError **error);

/* Fails the transport for good, so that the transfers still posted can be freed. */
void tutti_tcp_transport_abandon(tutti_tcp_transport *transport);

/* For another thread. Adds the peers that the rank waits for, if it is asleep. */
void tutti_tcp_transport_inspect(tutti_tcp_transport *transport, tutti_tcp_waits *waits);

/* Likewise, the peers that have stopped acknowledging its packets. */
void tutti_tcp_transport_find_cuts(const tutti_tcp_transport *transport, tutti_tcp_waits *waits);
