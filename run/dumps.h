/* A collective's buffers as files, to and from another program. */
#pragma once

#include "ref/prover/prove.h"
#include "run/difference.h"
#include "run/plan.h"

/* The folder may be null. */
bool tutti_check_dump_spares_inputs(const tutti_plan *plan, const char *dump_folder,
                                    GError **error);

/* Writes every rank's input, and for an all_to_all_v its counts too, as counts.csv. */
bool tutti_dump_inputs(const tutti_plan *plan, const char *folder, GError **error);

/* The outputs that another program wrote for a plan. */
typedef struct {
    const tutti_plan *plan;
    GPtrArray *files;     /* tutti_tensors by rank; null for a rank that has no output */
    uint64_t *digests;    /* by rank */
    bool *is_like_rank_0; /* by rank, if all ranks must end alike; else false */
} tutti_dumps;

/* Refuses files that are missing, extra, or of another type or length than the plan's outputs. */
tutti_dumps *tutti_dumps_open(const tutti_plan *plan, const char *folder, GError **error);
void tutti_dumps_free(tutti_dumps *dumps);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_dumps, tutti_dumps_free)

typedef struct {
    uint64_t elements; /* on all ranks together */
    uint32_t rank;     /* the first that has any */
    tutti_difference difference;
} tutti_mismatch;

/* Holds the files to the bits that this order gives, and may stop once `enough` elements differ.
 * In a reduction any NaN stands for any other. The caller clears the difference. */
bool tutti_dumps_compare(const tutti_dumps *dumps, const tutti_proof *order, uint64_t enough,
                         tutti_mismatch *mismatch, GError **error);
