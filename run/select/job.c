#include "run/select/job.h"

#include <float.h>
#include <string.h>

#define JOB(field) offsetof(tutti_select_job, field)

enum {
    THREADS_MAX = 1024
};

static const tutti_choice format_names[] = {
    {"arrow", TUTTI_SHARDS_ARROW},
    {"parquet", TUTTI_SHARDS_PARQUET},
    {"jsonl", TUTTI_SHARDS_JSONL},
    {NULL},
};

const tutti_option tutti_select_job_options[] = {
    {"tokens", TUTTI_OPTION_NUMBER, JOB(budget_tokens), "The budget; 0 or less takes every row",
     "5000000000", .letter = 'T'},
    {"seq_len_field", TUTTI_OPTION_TEXT, JOB(length_field), "The column of each row's tokens",
     "input_len", .letter = 'n', .placeholder = "FIELD"},
    {"reference_field", TUTTI_OPTION_TEXT, JOB(reference_field),
     "A column to subtract from the score", .letter = 'r', .placeholder = "FIELD"},
    {"domain_field", TUTTI_OPTION_TEXT, JOB(domain_field),
     "A column whose values each keep their share of the tokens; a.b reaches into a struct",
     .letter = 'd', .placeholder = "FIELD"},
    {"normalize", TUTTI_OPTION_SWITCH, JOB(normalizes), "Give the scores mean 0 and deviation 1"},
    {"temperature", TUTTI_OPTION_REAL, JOB(temperature),
     "Divides the scores; 0 turns that and sampling off", "1", -DBL_MAX},
    {"sample", TUTTI_OPTION_SWITCH, JOB(samples),
     "Take the scores as logits, and sample without replacement"},
    {"select_bottom", TUTTI_OPTION_SWITCH, JOB(lowest), "Take the lowest scores first"},
    {"seed", TUTTI_OPTION_NUMBER, JOB(seed), "The seed of the sampling", "42", 0, UINT32_MAX},
    {"tokens_per_shard", TUTTI_OPTION_NUMBER, JOB(tokens_per_shard),
     "A shard closes with the row that brings it to this", "500000000", 1},
    {"shard_suffix", TUTTI_OPTION_TEXT, JOB(shard_suffix), "The end of each shard's name"},
    {"num_workers", TUTTI_OPTION_NUMBER, JOB(threads),
     "The threads of each process; by default one a core, up to 8", NULL, 1, THREADS_MAX,
     .letter = 'w'},
    {"format", TUTTI_OPTION_CHOICE, JOB(format), "The format of the shards", "arrow",
     .choices = format_names},
    {NULL},
};

static bool check_field(const char *field, GError **error)
{
    return field == NULL || (*field != '\0' && g_utf8_validate(field, -1, NULL)) ||
           tutti_refuse(error, "the name of a field is empty, or is not UTF-8");
}

static bool check_paths(const char *const *paths, GError **error)
{
    return !g_strv_contains(paths, "") || tutti_refuse(error, "a path is empty");
}

bool tutti_select_job_settle(tutti_select_job *job, GError **error)
{
    static const char *const none[] = {NULL};
    job->shard_suffix = job->shard_suffix != NULL ? job->shard_suffix : "";
    /* No corpus has more, and the manifest's numbers are signed. */
    job->budget_tokens = MIN(job->budget_tokens, (uint64_t)INT64_MAX);
    job->tokens_per_shard = MIN(job->tokens_per_shard, (uint64_t)INT64_MAX);
    if (job->budget_tokens == 0) {
        job->metric_fields = job->metric_files = job->domain_files = none;
        job->reference_field = job->domain_field = NULL;
    }
    if (job->metric_fields[0] != NULL)
        job->metric_files = none;
    if (job->metric_files[0] != NULL)
        job->reference_field = NULL;
    if (job->domain_field != NULL)
        job->domain_files = none;

    if (job->inputs[0] == NULL)
        return tutti_refuse(error, "there is no input");
    for (const char *const *field = job->metric_fields; *field != NULL; field++)
        if (!check_field(*field, error))
            return false;
    return check_field(job->length_field, error) && check_field(job->reference_field, error) &&
           check_field(job->domain_field, error) && check_paths(job->inputs, error) &&
           check_paths((const char *const[]){job->output, NULL}, error) &&
           check_paths(job->attributes, error) && check_paths(job->metric_files, error) &&
           check_paths(job->domain_files, error);
}

json_t *tutti_select_job_arguments(const tutti_select_job *job)
{
    json_t *fields = json_array();
    for (const char *const *field = job->metric_fields; *field != NULL; field++)
        json_array_append_new(fields, json_string(*field));
    return json_pack(
        "{sI sI ss so ss? ss? sb sb sb sb sf sb sb sI}", "tokens", (json_int_t)job->budget_tokens,
        "tokens_per_shard", (json_int_t)job->tokens_per_shard, "seq_len_field", job->length_field,
        "metric_field", fields, "reference_field", job->reference_field, "domain_field",
        job->domain_field, "attributes", job->attributes[0] != NULL, "metrics",
        job->metric_files[0] != NULL, "domains", job->domain_files[0] != NULL, "normalize",
        job->normalizes, "temperature", job->temperature, "sample", job->samples, "select_bottom",
        job->lowest, "seed", (json_int_t)job->seed);
}

GVariant *tutti_select_job_pack(const tutti_select_job *job)
{
    return g_variant_new("(^aay^aay^aay^aay^aay^ay^ay^ay^ay^ayttttdubbb)", job->inputs,
                         job->attributes, job->metric_fields, job->metric_files, job->domain_files,
                         job->output, job->shard_suffix, job->length_field,
                         job->reference_field ?: "", job->domain_field ?: "", job->budget_tokens,
                         job->tokens_per_shard, job->seed, job->threads, job->temperature,
                         job->format, job->samples, job->normalizes, job->lowest);
}

tutti_select_job tutti_select_job_unpack(GVariant *packed)
{
    tutti_select_job job = {0};
    gboolean switches[3] = {0};
    g_variant_get(packed, "(^a&ay^a&ay^a&ay^a&ay^a&ay^&ay^&ay^&ay^&ay^&ayttttdubbb)", &job.inputs,
                  &job.attributes, &job.metric_fields, &job.metric_files, &job.domain_files,
                  &job.output, &job.shard_suffix, &job.length_field, &job.reference_field,
                  &job.domain_field, &job.budget_tokens, &job.tokens_per_shard, &job.seed,
                  &job.threads, &job.temperature, &job.format, &switches[0], &switches[1],
                  &switches[2]);
    job.reference_field = *job.reference_field != '\0' ? job.reference_field : NULL;
    job.domain_field = *job.domain_field != '\0' ? job.domain_field : NULL;
    job.samples = switches[0];
    job.normalizes = switches[1];
    job.lowest = switches[2];
    return job;
}

void tutti_select_job_free_lists(tutti_select_job *job)
{
    g_free((void *)job->inputs);
    g_free((void *)job->attributes);
    g_free((void *)job->metric_fields);
    g_free((void *)job->metric_files);
    g_free((void *)job->domain_files);
}
