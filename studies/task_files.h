/* The files that a task reads. A recording holds only their digest. */
#pragma once

#include "model/scenario.h"

/* Null if the task reads none, or with an error if one cannot be read. */
char *tutti_task_files_digest(const tutti_task *task, uint32_t ranks, GError **error);

/* Refuses files that are not the recorded ones, so a recording can neither be held to other data
 * nor have a file parsed or dumped that its author has not seen. `digest` may be null. */
bool tutti_task_files_check(const tutti_task *task, uint32_t ranks, const char *digest,
                            GError **error);
