/* What the ways to claim uids are told, and what they tell a referee or a host. */
#pragma once

#include "ref/programs/program.h"
#include "ref/uid/pattern.h"

#define TUTTI_DRIFT_DEFAULT 0.01
#define TUTTI_DRIFT_MAX 0.5

typedef struct {
    uint64_t ttl_ps;    /* of a lease or a declaration */
    uint64_t spread_ps; /* each rank starts at a seeded time below this */

    /* Of the lease. */
    uint64_t hold_ps; /* how long a rank uses its uids in a round; UINT64_MAX is the default */
    uint64_t rounds;  /* of claiming and holding, with a release between them */
    double drift;     /* how far any clock's rate may be off */

    /* Of check-then-declare. */
    uint64_t startup_ps; /* between a rank's last lookup and its declaration */
    uint64_t attempts;   /* draws for each uid; above 0 */
    uint64_t taken;      /* the grid's first so many are declared for good, by servers elsewhere */
    uint64_t replicas, bucket_size, reply_timeout_ps;
    bool allows_collisions;
} tutti_claim_settings;

/* The kinds of tutti_note, with their values. A uid is its index in the pattern's grid. */
typedef enum {
    TUTTI_CLAIM_BEGUN,    /* uids wanted, the claim's name */
    TUTTI_CLAIM_HOLDS,    /* uid, fencing number (or 0), lease; for lasts_ps, or TUTTI_NEVER */
    TUTTI_CLAIM_RENEWED,  /* all that it holds now lasts for lasts_ps */
    TUTTI_CLAIM_COMPLETE, /* uids held, lease: all that it wanted */
    TUTTI_CLAIM_FULL,     /* uids held, lease: fewer, since at some instant no uid was free */
    TUTTI_CLAIM_GAVE_UP,  /* uids held: fewer, for another reason */
    TUTTI_CLAIM_LOST,     /* uids held until now */
    TUTTI_CLAIM_RELEASED, /* uids held until now */
    TUTTI_CLAIM_WRITTEN,  /* uid, fencing number, the writer's rank, the name of its claim */
    TUTTI_CLAIM_FENCED,   /* the same, of a write that was refused */
    TUTTI_CLAIM_NOTE_COUNT,
} tutti_claim_note;

/* These take any note and any uid, since a recording may hold them. */

/* Adds what follows the rank in an account, such as "holds e.3 with fence 7 for 9.8 s". */
void tutti_claim_describe(const tutti_uid_pattern *pattern, const tutti_note *note, GString *text);

char *tutti_claim_uid_text(const tutti_uid_pattern *pattern, uint64_t uid);
