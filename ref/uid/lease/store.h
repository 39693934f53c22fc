/* The store that rank 0 embeds. Only one number outlives a crash: the ceiling, which is above every
 * lease and fencing number that it has given. */
#pragma once

#include "ref/uid/lease/message.h"

typedef struct tutti_lease_store tutti_lease_store;

/* It grants leases of ttl_ps, whatever is asked. `ceiling` is 0 at the first start; after a restart
 * it grants none for ttl_ps, by when every holder has given up its uids. */
tutti_lease_store *tutti_lease_store_new(uint64_t grid_size, uint64_t ttl_ps, uint64_t ceiling,
                                         uint64_t now_ps);
void tutti_lease_store_free(tutti_lease_store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_lease_store, tutti_lease_store_free)

/* The reply lasts until the next one; null is silence. Save the ceiling before sending it. */
const tutti_lease_message *tutti_lease_store_answer(tutti_lease_store *store,
                                                    const tutti_lease_message *request,
                                                    uint64_t now_ps);

uint64_t tutti_lease_store_ceiling(const tutti_lease_store *store);
