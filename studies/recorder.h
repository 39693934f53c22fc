/* Collects the real runs of a suite for --record. */
#pragma once

#include "run/plan.h"

typedef struct tutti_recorder tutti_recorder;

/* Refuses at once a path that cannot be written, or that holds anything but a recording. */
tutti_recorder *tutti_recorder_new(const char *path, GError **error);
void tutti_recorder_free(tutti_recorder *recorder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_recorder, tutti_recorder_free)

/* After each real run of a task, with the faults that it acted out and how breakdowns were judged.
 */
void tutti_recorder_add(tutti_recorder *recorder, const tutti_plan *plan, tutti_errors errors,
                        const tutti_outcome *outcome);

/* Once each case is judged, with the error that ended it or null. */
void tutti_recorder_end_case(tutti_recorder *recorder, const tutti_verdict *verdict,
                             tutti_backend_kind backend, const GError *failure);

/* If nothing ran, the file stays as it is. */
bool tutti_recorder_save(tutti_recorder *recorder, GError **error);
