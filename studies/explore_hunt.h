/* What the threads of a search share. */
#pragma once

#include "studies/explore_variant.h"

typedef struct {
    uint64_t seeds, failures;
    GError *error; /* of the lowest setting that could not run */
    uint64_t error_setting;
} tutti_task_tally;

/* Seed S is of task S mod T, and of that task's setting S / T / TUTTI_SEEDS_A_SETTING. A turn is
 * one setting of one task. Each thread holds a reference, since a long run may outlast a search
 * that was stopped. */
typedef struct {
    tutti_explore_settings settings;
    tutti_targets targets;
    uint64_t first_seed, end_seed, end_turn;

    GMutex lock; /* of all that follows */
    GCond ended;
    uint64_t next_turn;
    uint32_t working;
    tutti_exploration *result; /* null once the threads may add nothing more */
    tutti_task_tally *tallies;
} tutti_hunt;

static inline const tutti_target *tutti_hunt_target(const tutti_hunt *self, uint32_t index)
{
    return &g_array_index(self->targets.list, tutti_target, index);
}

/* Drops a reference, which is that of an atomic rc box. */
void tutti_hunt_release(tutti_hunt *self);

/* The setting of the turn with that number. */
tutti_ground *tutti_hunt_ground(const tutti_hunt *self, uint64_t number, GError **error);

/* A thread's function: takes turns until none is left, and then releases the search. */
void *tutti_hunt_work(void *data);
