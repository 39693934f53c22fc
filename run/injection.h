/* Which faults a run can take, and those that act outside a call's steps. */
#pragma once

#include "model/injection.h"
#include "model/scenario.h"

/* Refuses a fault that the backend cannot inject into a task of this kind. Of `shape`, only the
 * groups and the algorithm, which may be null, are read. */
bool tutti_injection_check(const tutti_injection *fault, tutti_backend_kind backend,
                           tutti_task_kind task, const tutti_shape *shape, GError **error);

bool tutti_injections_miscount(const tutti_injections *faults, uint32_t rank);

/* Flips the bits of the rank's output that the faults name. */
bool tutti_injections_flip_output(const tutti_injections *faults, uint32_t rank, GBytes *output,
                                  uint32_t element_bytes, GError **error);

/* Kills or stops this process, if a fault of the call says so. */
void tutti_injections_halt(const tutti_call *call);
