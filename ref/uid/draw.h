/* Ranks draw uids from a pattern so that no two get the same. */
#pragma once

#include "ref/programs/program.h"
#include "ref/uid/pattern.h"

/* Refuses a request that is larger than the grid, or than TUTTI_UIDS_MAX over all ranks. The
 * functions below take only a request that has passed. */
bool tutti_uid_draw_check(const tutti_uid_pattern *pattern, uint64_t per_rank, uint32_t ranks,
                          GError **error);

/* A bound on the memory that one rank needs. */
uint64_t tutti_uid_draw_bytes(const tutti_uid_pattern *pattern, uint64_t per_rank, uint32_t ranks);

/* The pattern must outlive the program. */
tutti_program *tutti_uid_draw_new(const tutti_uid_pattern *pattern, uint64_t per_rank,
                                  uint64_t seed, uint32_t ranks, uint32_t rank);

/* A finished rank's uids as text, one a line. The caller owns the reference. */
GBytes *tutti_uid_draw_output(const tutti_program *program);
