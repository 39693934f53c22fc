/* What a claimer asks a store, and what the store replies. etcd can answer each request.
 * Any request may be lost, late or repeated, and a store that cannot answer one stays silent. */
#pragma once

#include "base/limits.h"
#include "ref/programs/letter.h"
#include "ref/uid/pattern.h"

/* With the key that counts turns, and one level of nesting, this fits etcd's 128 operations. */
#define TUTTI_TAKE_MAX 126U
#define TUTTI_FIND_MAX 65536U
#define TUTTI_LEASE_TTL_PS_MAX TUTTI_TIME_PS_MAX

typedef enum {
    /* Asks for a lease of ttl_ps. The reply has a new `lease`, not 0, and the ttl_ps granted. */
    TUTTI_LEASE_GRANT,
    /* Starts the lease's time anew. The reply has ttl_ps, or is_gone. */
    TUTTI_LEASE_RENEW,
    /* Ends the lease, if it still exists, and frees its uids. */
    TUTTI_LEASE_REVOKE,
    /* Puts each of `count` distinct uids that is free under the lease, all at one instant, but only
     * if exactly `turn` TAKEs have acted under it. Otherwise it only reads: a late copy must not
     * take what the claimer no longer expects. The reply is_gone, or has the uids and then a
     * fencing number for each: the revision that created it if it is under this lease, else 0. */
    TUTTI_LEASE_TAKE,
    /* Asks for up to `wanted` uids that were free at one instant, as tutti_census_pick gives them
     * from `skip`. The reply has `count` uids; with none, the grid was full. */
    TUTTI_LEASE_FIND,
    /* Not for the store: a write to the guarded resource, with uids and then fencing numbers. */
    TUTTI_LEASE_WRITE,
    TUTTI_LEASE_KIND_COUNT,
} tutti_lease_kind;

/* A reply starts as a copy of its request. A uid is its index in the pattern's grid. */
typedef struct {
    uint16_t kind;
    uint8_t is_reply, is_gone;
    uint32_t count;

    /* The claimer's own. A request that is sent again differs only in sent_ps. */
    uint64_t claim, serial, sent_ps;

    uint64_t lease;
    union {
        uint64_t ttl_ps, turn, skip;
    };
    uint64_t wanted;
    uint64_t values[];
} tutti_lease_message;

/* Room for any message but the reply to a FIND. */
typedef union {
    tutti_lease_message message;
    uint64_t words[sizeof(tutti_lease_message) / sizeof(uint64_t) + 2 * TUTTI_TAKE_MAX];
} tutti_lease_room;

/* With its values. */
uint32_t tutti_lease_message_bytes(const tutti_lease_message *message);

/* Null unless the letter is a message of the right length, within the limits and the grid. */
const tutti_lease_message *tutti_lease_message_read(const tutti_letter *letter, uint64_t grid_size);

/* Adds a noun, such as "a request for e.3". */
void tutti_lease_message_describe(const tutti_lease_message *message,
                                  const tutti_uid_pattern *pattern, GString *text);
