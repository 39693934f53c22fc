/* A task that is planned and checked once, and then simulated with many faults and orders. */
#pragma once

#include "run/plan.h"
#include "run/protocol.h"

/* Promises besides a protocol's own and those of run/protocol.h. */
#define TUTTI_BROKEN_BITS "wrong bits"
#define TUTTI_BROKEN_PROOF "no proof"
#define TUTTI_BROKEN_EXCUSE "an error without a cause"
#define TUTTI_BROKEN_DETERMINISM "not deterministic"

typedef struct {
    uint64_t order; /* the seed of ties */
    tutti_faults faults;
    tutti_observer *observer; /* may be null */
    bool is_run_twice;        /* and the timelines must match */
} tutti_take;

typedef struct {
    const char *broken; /* the promise, or null */
    char *how;
    bool broke_down; /* the survivors ended with an error, which the faults justify */
    uint64_t timeline, messages;
} tutti_judgement;

void tutti_judgement_clear(tutti_judgement *judgement);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_judgement, tutti_judgement_clear)

typedef struct tutti_rig tutti_rig;

/* Runs the task once before `observer`, without faults and with an order of 0. The scenario is
 * settled, and what it points to outlives the rig. Its faults and the task's are left out. Only bad
 * input and a passed limit are errors. */
tutti_rig *tutti_rig_new(const tutti_scenario *scenario, const tutti_task *task,
                         tutti_observer *observer, GError **error);
void tutti_rig_free(tutti_rig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_rig, tutti_rig_free)

const tutti_plan *tutti_rig_plan(const tutti_rig *rig);

/* How long that first run took. */
uint64_t tutti_rig_time_ps(const tutti_rig *rig);

/* A job of collectives withstands any fault, if need be by ending with an error. */
tutti_tolerance tutti_rig_tolerance(const tutti_rig *rig);

/* Whether the first run gave no right outputs to hold others against. Each run is then judged as
 * that one was. */
bool tutti_rig_is_flawed(const tutti_rig *rig);

/* The caller clears the judgement, also after an error. */
bool tutti_rig_run(tutti_rig *rig, const tutti_take *take, tutti_judgement *judgement,
                   GError **error);

/* The same, with an account of the run up to its first broken promise in place of an observer. */
char *tutti_rig_account(tutti_rig *rig, tutti_take take, tutti_judgement *judgement,
                        GError **error);
