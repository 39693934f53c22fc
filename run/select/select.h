/* A whole selection: from the inputs to a folder of shards, on any ranks and backend. */
#pragma once

#include "ref/shard/select.h"
#include "run/select/job.h"
#include "run/site.h"

/* Is told, on the caller's thread, what is being done and to how many of its rows. */
typedef struct {
    void (*tell)(void *context, const char *activity, uint64_t done, uint64_t total); /* or null */
    void *context;
} tutti_select_watcher;

static inline void tutti_select_tell(const tutti_select_watcher *watcher, const char *activity,
                                     uint64_t done, uint64_t total)
{
    if (watcher->tell != NULL)
        watcher->tell(watcher->context, activity, done, total);
}

typedef struct {
    tutti_site site;
    /* TUTTI_UNSET for those of the launch, or else of the topology, or else 1. */
    uint64_t ranks;
    const char *topology; /* may be null */
    uint64_t timeout_ps;
    tutti_select_watcher watcher;
} tutti_select_setting;

typedef struct {
    tutti_amount corpus, chosen;
    uint64_t shards, kept_shards, damaged_shards;
    uint32_t ranks;
    uint64_t exchange_ps; /* predicted by the simulator, or measured with the ranks' own work */
} tutti_select_summary;

/* The job must be settled. */
bool tutti_select_run(const tutti_select_job *job, const tutti_select_setting *setting,
                      tutti_select_summary *summary, GError **error);
