/* The check of a task that its faults have broken down. */
#pragma once

#include "run/backend.h"

/* Holds the output of each rank that finished to that of a simulation without faults, which is
 * checked as any other, and adds how the ranks ended to the outcome's `breakdown`. */
bool tutti_inspect_survivors(const tutti_plan *plan, tutti_backend *backend, tutti_outcome *outcome,
                             GError **error);
