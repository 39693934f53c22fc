/* A draw of uids in this process, for the command and the C API. */
#pragma once

#include "base/set.h"
#include "ref/uid/sample.h"

/* Flags the round's uids that are taken. */
typedef bool (*tutti_round_lookup)(const tutti_uid_round *round, void *context, GError **error);

/* The context of a lookup in a set, which holds each uid's tutti_uid_pattern_key. */
typedef struct {
    const tutti_uid_pattern *pattern;
    tutti_set keys;
} tutti_taken_uids;

bool tutti_look_up_taken(const tutti_uid_round *round, void *context, GError **error);

/* Another in every call, forked processes included. It is below 2^53, so JSON keeps it exact. */
uint64_t tutti_fresh_seed(void);

/* Returns the sampler at its end, however many it found. The lookup may be null. The caller will
 * need `bytes_each` of memory for each uid. */
tutti_uid_sampler *tutti_sample(const tutti_uid_request *request, uint64_t bytes_each,
                                tutti_round_lookup lookup, void *context, GError **error);
