/* The files of a selection, opened and found to agree in their rows. */
#pragma once

#include "formats/array.h"
#include "ref/shard/score.h"
#include "run/select/job.h"

typedef struct {
    const tutti_select_job *job;
    tutti_dataset *inputs;
    tutti_dataset *attributes;           /* null if the inputs have the columns */
    GArray *metric_files, *domain_files; /* tutti_array */
    uint64_t rows;
    tutti_scoring scoring;
    json_t *arguments;
    tutti_output_settings output;
} tutti_corpus;

/* The job is settled, and outlives the corpus. */
tutti_corpus *tutti_corpus_open(const tutti_select_job *job, GError **error);
void tutti_corpus_free(tutti_corpus *corpus);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_corpus, tutti_corpus_free)

/* With its index, another process opens the same corpus without counting its rows. */
#define TUTTI_CORPUS_INDEX_TYPE "(ayay)"
GVariant *tutti_corpus_index(const tutti_corpus *corpus);
tutti_corpus *tutti_corpus_reopen(const tutti_select_job *job, GVariant *index, GError **error);

static inline tutti_dataset *tutti_corpus_columns(const tutti_corpus *corpus)
{
    return corpus->attributes != NULL ? corpus->attributes : corpus->inputs;
}
