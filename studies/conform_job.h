/* One job of a conformance check: some of its ranks, which run case after case. */
#pragma once

#include "model/conform.h"
#include "model/injection.h"
#include "run/site.h"

/* What all jobs share. Only they know of the injected faults, so no diagnosis can. */
typedef struct {
    const tutti_site *site;
    const tutti_scenario *scenario; /* settled, for all ranks */
    const tutti_groups *nodes;
    tutti_injections injections;
    uint32_t rail; /* of the jobs that are made now */
} tutti_workplace;

/* Refuses faults that the backend cannot inject. */
bool tutti_workplace_init(tutti_workplace *place, const tutti_site *site,
                          const tutti_scenario *scenario, const tutti_groups *nodes,
                          GError **error);

/* It starts its ranks when they are first needed, and again after an error. One thread must make,
 * use and free it. */
typedef struct tutti_job tutti_job;

/* The ranks must outlive it. */
tutti_job *tutti_job_new(const tutti_workplace *place, const GArray *ranks);
void tutti_job_free(tutti_job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_job, tutti_job_free)

/* Here and in tutti_job_run, `error` must not be null. */
bool tutti_job_describe(tutti_job *job, tutti_station *by_rank, GError **error);

/* Refuses a case that cannot be planned, or that would not fit in memory. */
bool tutti_job_admits(tutti_job *job, const tutti_case *item, GError **error);

/* The outcome lasts until the next run. An error of TUTTI_ERROR_FAILED means that the job broke
 * down, and any other that the case cannot run here. */
const tutti_outcome *tutti_job_run(tutti_job *job, const tutti_case *item, GError **error);

/* The one or two ranks that the last breakdown was put down to, or TUTTI_NOBODY. */
void tutti_job_blamed(const tutti_job *job, uint32_t ranks[2]);

/* Of the last run, for a rank of the job whose output was wrong. It names ranks as the whole job
 * does. `round` tells which of two steps came first. */
tutti_wrong_data tutti_job_wrong_data(const tutti_job *job, uint32_t rank, uint64_t *round);
