/* Selects rows of datasets up to a token budget and writes them as shards, as `tutti select` does.
 */
#ifndef TUTTI_SELECT_H
#define TUTTI_SELECT_H

#include <stdbool.h>
#include <stdint.h>
#include <tutti/base.h>

/* Start from tutti_select_defaults(). A field is named as its flag. Each list ends with a null
 * pointer; all but the inputs may themselves be null. */
typedef struct tutti_select_options {
    const char *const *inputs;
    const char *output;

    const char *const *metric_field;
    const char *const *attributes;
    const char *const *metrics;
    const char *const *domains;
    const char *seq_len_field, *reference_field, *domain_field;

    int64_t tokens; /* 0 or less takes every row */
    double temperature;
    bool normalize, sample, select_bottom;
    uint32_t seed;

    uint64_t tokens_per_shard;
    const char *shard_suffix;
    const char *format;   /* "arrow", "parquet" or "jsonl" */
    uint32_t num_workers; /* 0 for one a core, up to 8 */

    /* Simulated in this process. They change nothing but the predicted time. */
    uint32_t ranks; /* 0 for those of the topology, or else 1 */
    const char *topology;

    /* May be null. It is called on the caller's thread; `total` is 0 where it is not known. */
    void (*progress)(void *context, const char *activity, uint64_t done, uint64_t total);
    void *progress_context;
} tutti_select_options;

typedef struct tutti_select_result {
    uint64_t rows, tokens; /* that were chosen */
    uint64_t input_rows, input_tokens;
    uint64_t shards;
    uint64_t kept_shards; /* that an earlier call had finished */
    double exchange_s;    /* as the simulator predicts it */
} tutti_select_result;

TUTTI_API tutti_select_options tutti_select_defaults(void);

/* `result` may be null. A budget beyond the corpus and an empty selection are no errors. */
TUTTI_API tutti_status tutti_select(const tutti_select_options *options,
                                    tutti_select_result *result, tutti_error *error);

#endif
