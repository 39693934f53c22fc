/* Uids under one lease of etcd, from the claim to their release, for the command and the C API. */
#pragma once

#include "backends/etcd/list.h"

typedef struct tutti_holding tutti_holding;

/* A function that takes a `bell` fails once that descriptor can be read. It may be -1. */

/* Returns once it holds the uids, and renews them from then on. If it fails it gives back what it
 * had. The pattern may be null. */
tutti_holding *tutti_holding_claim(const tutti_etcd_settings *store, const char *pattern,
                                   const tutti_holding_settings *settings, int bell,
                                   GError **error);

/* Stops renewing, so that uids that were not released are held until their lease runs out. */
void tutti_holding_free(tutti_holding *holding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_holding, tutti_holding_free)

/* Any thread may call these four. */

/* Of tutti_uid_entry, in natural order. */
const GArray *tutti_holding_entries(const tutti_holding *holding);
/* Until when, by the leases' clock, no other can hold them; 0 once they are lost. */
uint64_t tutti_holding_valid_until_ns(tutti_holding *holding);
/* Can be read once they are lost. */
int tutti_holding_loss_bell(const tutti_holding *holding);
/* Fails with the reason why they are lost, or about to be. */
bool tutti_holding_report_loss(tutti_holding *holding, GError **error);

/* From now on only tutti_holding_renew renews. */
void tutti_holding_renew_by_call(tutti_holding *holding);

/* These wait for etcd up to the store's timeout, and fail if the uids are lost. */
bool tutti_holding_renew(tutti_holding *holding, GError **error);
bool tutti_holding_release(tutti_holding *holding, int bell, GError **error);
/* Renews a last time. */
bool tutti_holding_leave(tutti_holding *holding, int bell, GError **error);
