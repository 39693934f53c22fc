#pragma once

#include "base/error.h"

#include <stdint.h>

/* `worker` is below the number of threads, and no two jobs have the same at once. */
typedef bool (*tutti_parallel_job)(void *context, size_t job, uint32_t worker, GError **error);

/* Starts jobs in order on up to `threads` threads, of which the caller's is one. None starts after
 * one has failed, and the error is that of the lowest job, whatever the timing. */
bool tutti_parallel(uint32_t threads, size_t jobs, tutti_parallel_job work, void *context,
                    GError **error);
