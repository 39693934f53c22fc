/* One case of a scenario, run to a verdict. */
#pragma once

#include "model/result.h"
#include "run/site.h"
#include "studies/recorder.h"

typedef struct {
    tutti_site site;
    bool verifies;           /* also runs the simulator, and compares every rank's bits */
    const char *dump_folder; /* may be null */

    /* If set, called after each task with the outcomes that it added. */
    void (*on_task)(const tutti_outcome *outcomes, uint32_t count, void *data);
    void *data;

    bool ends_with_largest; /* so that running out of memory can be foreseen */

    /* If set, tasks that NCCL lacks are left out, and this gets the reason. */
    const char **why_left_out;

    const char *inputs_folder; /* gets the collectives' inputs; may be null */
    bool accounts;             /* the verdict gets an account of each task's simulation */
    tutti_recorder *recorder;  /* gets the real runs; may be null */
} tutti_trial_settings;

/* Settles the scenario first. */
tutti_verdict *tutti_trial(tutti_scenario *scenario, const tutti_trial_settings *settings);
