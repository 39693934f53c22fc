/* A thread that takes a claimer's requests to etcd, one at a time. */
#pragma once

#include "backends/etcd/store.h"

typedef struct tutti_courier tutti_courier;

/* Runs on the courier's thread, with either the reply or the failure. */
typedef void (*tutti_courier_end)(void *context, tutti_lease_message *reply, uint64_t asked_ns,
                                  const GError *failure);

/* Takes over the store's line. */
tutti_courier *tutti_courier_new(tutti_etcd_store store, tutti_courier_end end, void *context,
                                 GError **error);

/* Breaks off an earlier request, unless this has no higher serial: it is a copy, or a routine
 * renewal during the last one. `held` is for the store. */
void tutti_courier_ask(tutti_courier *courier, const tutti_lease_message *request, uint64_t held);

/* Breaks off its request, and waits for its thread. */
void tutti_courier_free(tutti_courier *courier);

/* A thread that takes none of the program's signals. */
GThread *tutti_quiet_thread_new(GThreadFunc body, void *data, GError **error);
