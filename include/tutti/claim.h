/* Uids that no other holds, under a lease in etcd. */
#ifndef TUTTI_CLAIM_H
#define TUTTI_CLAIM_H

#include <tutti/uid.h>

typedef struct tutti_held_uid {
    const char *uid;
    const char *holder;
    uint64_t fence; /* higher than that of each earlier holder of this uid */
} tutti_held_uid;

/* In natural order: ffn.2 comes before ffn.10. */
typedef struct tutti_held_uids {
    size_t count;
    const tutti_held_uid *items;
} tutti_held_uids;

/* Lists the uids under a prefix such as "ffn." or "ffn.24.", or with null all, as they were at one
 * instant. Whatever the status, `uids` is set, and the caller clears it. */
TUTTI_API tutti_status tutti_uid_list(const tutti_store *store, const char *prefix,
                                      tutti_held_uids *uids, tutti_error *error);
TUTTI_API void tutti_held_uids_clear(tutti_held_uids *uids);

/* Zero is the default of every field. */
typedef struct tutti_uid_claim_options {
    const char *pattern; /* as for tutti_uid_sample */
    size_t count;        /* 1 */
    double ttl_s;        /* of the lease, rounded up to whole seconds; 60 */
    double wait_s;       /* for uids to become free, if the grid is full */
    bool partial;        /* if the grid is full, keeps the uids that were free, unless none was */
    bool renews_by_call; /* only tutti_lease_renew renews, and not a thread of the library */
    const char *holder;  /* stored with each uid, such as an address; the host and the process */
    double drift;        /* how far a clock's rate may be off; 0.01 */
} tutti_uid_claim_options;

/* It has threads, so the child of a fork must leave it alone. */
typedef struct tutti_lease tutti_lease;

/* Returns once it holds the uids. A full grid is TUTTI_FAILED. On any failure it keeps no uid, and
 * `*lease` is null. */
TUTTI_API tutti_status tutti_uid_claim(const tutti_store *store,
                                       const tutti_uid_claim_options *options, tutti_lease **lease,
                                       tutti_error *error);

/* Any thread may call the next three at any time, and they do not wait for the store. */

/* These last as long as the lease object. Do not clear them. */
TUTTI_API const tutti_held_uids *tutti_lease_uids(const tutti_lease *lease);

/* For how many more seconds no other can hold the uids. At 0, stop using them. */
TUTTI_API double tutti_lease_left_s(tutti_lease *lease);

/* A descriptor that poll reports as readable once the uids are lost. Do not read or close it. */
TUTTI_API int tutti_lease_loss_fd(const tutti_lease *lease);

/* Renews now. TUTTI_FAILED means that the uids are lost for good, and says why. After
 * TUTTI_UNAVAILABLE they are still held for the time that is left. Threads may call it at once. */
TUTTI_API tutti_status tutti_lease_renew(tutti_lease *lease, tutti_error *error);

/* Both free the lease object whatever their status, and take null. */

/* Gives the uids back at once. Stop using them first. TUTTI_FAILED if they had been lost. */
TUTTI_API tutti_status tutti_lease_release(tutti_lease *lease, tutti_error *error);

/* Renews a last time, so that the uids stay held for one lease time. */
TUTTI_API tutti_status tutti_lease_leave(tutti_lease *lease, tutti_error *error);

#endif
