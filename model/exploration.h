/* What the explorer covered and found. */
#pragma once

#include "model/fault.h"
#include "model/result.h"

typedef struct {
    uint64_t runs;   /* that had such a fault */
    uint64_t struck; /* those of them in which it met a message, a clock or an unfinished rank */
} tutti_fault_tally;

typedef struct {
    uint64_t seeds, failures;
    uint64_t with_data;  /* seeds whose outputs were checked, or that had a referee */
    uint64_t breakdowns; /* seeds that ended in an error which their faults justify */
    uint64_t reruns, messages;
    uint32_t ranks_min, ranks_max;
    uint64_t bytes_max; /* of a collective, as nccl-tests counts them */
    tutti_fault_tally faults[TUTTI_FAULT_KIND_COUNT];
} tutti_coverage;

void tutti_coverage_add(tutti_coverage *total, const tutti_coverage *part);

/* The seeds in which one algorithm or protocol broke one promise. */
typedef struct {
    const char *subject, *broken;
    uint64_t count;
    uint64_t seed;   /* the lowest */
    uint32_t target; /* which task that seed is of */
    uint32_t found_ranks, found_faults;

    uint32_t ranks, faults; /* once it is shrunk */
    char *how, *account;    /* the account may be null */
    char *path;             /* of the scenario; if that is null, `unsaved` says why */
    char *unsaved;
} tutti_failure;

typedef struct {
    uint64_t first_seed, wanted_seeds;
    tutti_coverage coverage;
    GTree *subjects;     /* from an interned name, such as "all_reduce ring", to its seeds */
    GArray *failures;    /* tutti_failure, by seed */
    GPtrArray *verdicts; /* one for each file or task that is left out, and then for each task */
    uint32_t tasks, unseeded_tasks;
    uint32_t jobs;
    double seconds; /* without shrinking */
} tutti_exploration;

tutti_exploration *tutti_exploration_new(void);
void tutti_exploration_free(tutti_exploration *exploration);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_exploration, tutti_exploration_free)

void tutti_exploration_count_subject(tutti_exploration *exploration, const char *subject,
                                     uint64_t seeds);

/* Adds to the failure of the same subject and promise, if there is one. Takes its texts. */
void tutti_exploration_add_failure(tutti_exploration *exploration, tutti_failure failure);

static inline tutti_failure *tutti_exploration_failure(const tutti_exploration *exploration,
                                                       uint32_t index)
{
    return &g_array_index(exploration->failures, tutti_failure, index);
}
