/* Which uids of a grid are held. */
#pragma once

#include "backends/etcd/client.h"
#include "base/set.h"
#include "ref/uid/pattern.h"

/* All zeros before its first update. */
typedef struct {
    GArray *taken; /* of uint64_t, each a uid's tutti_uid_pattern_key */
    uint64_t revision;
    uint64_t key_count; /* under the grid's prefix, in the grid or not */
} tutti_etcd_survey;

/* Brings it up to one revision, no older than this call. */
bool tutti_etcd_survey_update(tutti_etcd_survey *survey, tutti_etcd_line *line,
                              const tutti_uid_pattern *pattern, GError **error);
void tutti_etcd_survey_clear(tutti_etcd_survey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_etcd_survey, tutti_etcd_survey_clear)

/* Adds to the set what a survey finds. */
bool tutti_etcd_add_taken(const tutti_etcd_settings *settings, const tutti_uid_pattern *pattern,
                          tutti_set *keys, GError **error);
