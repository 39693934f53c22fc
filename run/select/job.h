/* What a selection is asked to do. */
#pragma once

#include "formats/dataset/output.h"
#include "model/option.h"

/* It borrows its texts. Each list ends with a null, and may be empty. */
typedef struct {
    const char *const *inputs;
    const char *const *attributes;
    const char *const *metric_fields;
    const char *const *metric_files;
    const char *const *domain_files;
    const char *output, *shard_suffix, *length_field;
    const char *reference_field, *domain_field; /* may be null */
    uint64_t budget_tokens;                     /* 0 takes every row */
    uint64_t tokens_per_shard, seed;
    uint64_t threads; /* TUTTI_UNSET for every core */
    double temperature;
    tutti_shard_format format;
    bool samples, normalizes, lowest;
} tutti_select_job;

/* All but the lists and the output. */
extern const tutti_option tutti_select_job_options[];

/* Refuses what cannot be meant, and drops the sources that the job does not use. */
bool tutti_select_job_settle(tutti_select_job *job, GError **error);

static inline bool tutti_select_job_has_domains(const tutti_select_job *job)
{
    return job->domain_field != NULL || job->domain_files[0] != NULL;
}

/* All that decides the output, beyond the files. */
json_t *tutti_select_job_arguments(const tutti_select_job *job);

#define TUTTI_SELECT_JOB_TYPE "(aayaayaayaayaayayayayayayttttdubbb)"

GVariant *tutti_select_job_pack(const tutti_select_job *job);

/* The job borrows from `packed`. Free its lists with the next function. */
tutti_select_job tutti_select_job_unpack(GVariant *packed);
void tutti_select_job_free_lists(tutti_select_job *job);
