/* Searches faults, orderings, sizes and groups by seed, and shrinks each failure to a scenario. */
#pragma once

#include "model/exploration.h"
#include "studies/overrides.h"

#include <stdatomic.h>

#define TUTTI_SEEDS_MAX UINT64_C(1000000000000000)
#define TUTTI_JOBS_MAX 1024U

/* What a seed varies. */
typedef enum {
    TUTTI_VARIES_RANKS,
    TUTTI_VARIES_SIZE,
    TUTTI_VARIES_GROUPS,
    TUTTI_VARIES_ALGORITHM,
    TUTTI_VARIES_CHANNELS, /* and chunks */
    TUTTI_VARIES_ROOT,
    TUTTI_VARIES_PLACE,
    TUTTI_VARIES_TIMING, /* a claim's spread, hold and drift */
    TUTTI_VARIES_DATA,
    TUTTI_VARIES_ORDER,
    TUTTI_VARIES_FAULTS,
} tutti_varied;

extern const tutti_choice tutti_varied_names[];

typedef struct {
    uint32_t fixed; /* a bit for each tutti_varied that stays as the scenario has it */
    uint32_t kinds; /* a bit for each tutti_fault_kind that may be drawn */
} tutti_latitude;

typedef struct {
    uint64_t first_seed, seeds;
    uint64_t shard, shards; /* this process takes that part of them, counted from 0 */
    uint32_t jobs;
    tutti_latitude latitude;
    const tutti_overrides *overrides;
    const char *filter; /* as a suite's */
    const char *folder; /* where failures are saved; it is made if there are any */

    const atomic_int *stop; /* once it is not 0, what is done is reported; it must be static */

    /* Called on the caller's thread: often while seeds run, and before each failure is shrunk. */
    void (*on_progress)(uint64_t done, uint64_t seeds, uint64_t failures, void *data);
    void (*on_shrink)(const tutti_failure *failure, void *data);
    void *data;
} tutti_explore_settings;

/* The paths are as a suite's. Seeds go to their tasks in turn. */
tutti_exploration *tutti_explore(const char *const *paths, const tutti_explore_settings *settings);
