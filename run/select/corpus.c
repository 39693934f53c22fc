#include "run/select/corpus.h"

#include <inttypes.h>

static tutti_dataset *open_dataset(const tutti_select_job *job, const char *const *paths,
                                   GVariant *index, size_t member, GError **error)
{
    const uint32_t threads = job->threads == TUTTI_UNSET ? 0 : (uint32_t)job->threads;
    if (index == NULL)
        return tutti_dataset_open(paths, threads, error);
    g_autoptr(GVariant) own = g_variant_get_child_value(index, member);
    g_autoptr(GBytes) bytes = g_variant_get_data_as_bytes(own);
    return tutti_dataset_reopen(paths, bytes, threads, error);
}

/* With a file for each input, each must match its own; otherwise only the totals must. */
static bool check_rows(const tutti_corpus *corpus, const char *const *paths, const uint64_t *rows,
                       GError **error)
{
    const char *const *inputs = corpus->job->inputs;
    const uint32_t count = g_strv_length((char **)paths);
    const bool is_paired = count == g_strv_length((char **)inputs);
    uint64_t total = 0;
    for (uint32_t index = 0; index < count; index++) {
        const uint64_t expected = is_paired ? tutti_dataset_input_rows(corpus->inputs, index) : 0;
        if (is_paired && rows[index] != expected)
            return tutti_refuse(error,
                                "%s has %" PRIu64 " rows, but its input %s has %" PRIu64
                                ": row %" PRIu64 " is in only one of them",
                                paths[index], rows[index], inputs[index], expected,
                                MIN(rows[index], expected));
        total += rows[index];
    }
    return count == 0 || total == corpus->rows ||
           tutti_refuse(error,
                        "%s%s %" PRIu64 " rows, but the inputs have %" PRIu64 ": row %" PRIu64
                        " is in only one of them",
                        paths[0], count > 1 ? " and the files after it have" : " has", total,
                        corpus->rows, MIN(total, corpus->rows));
}

static bool open_attributes(tutti_corpus *corpus, GVariant *index, GError **error)
{
    const char *const *paths = corpus->job->attributes;
    if (paths[0] == NULL)
        return true;
    corpus->attributes = open_dataset(corpus->job, paths, index, 1, error);
    if (corpus->attributes == NULL)
        return false;
    g_autofree uint64_t *rows = g_new0(uint64_t, g_strv_length((char **)paths));
    for (uint32_t input = 0; paths[input] != NULL; input++)
        rows[input] = tutti_dataset_input_rows(corpus->attributes, input);
    return check_rows(corpus, paths, rows, error);
}

static bool open_arrays(const tutti_corpus *corpus, const char *const *paths, GArray *arrays,
                        GError **error)
{
    g_array_set_size(arrays, g_strv_length((char **)paths));
    g_autofree uint64_t *rows = g_new0(uint64_t, arrays->len + 1);
    for (uint32_t index = 0; index < arrays->len; index++) {
        tutti_array *array = &g_array_index(arrays, tutti_array, index);
        if (!tutti_array_open(paths[index], array, error))
            return false;
        rows[index] = array->count;
    }
    return check_rows(corpus, paths, rows, error);
}

/* As numpy.concatenate promotes: beside floats, an integer needs a float of twice its size. */
static tutti_score_type promote(const GArray *arrays)
{
    uint32_t float_bytes = 0;
    bool has_float = false;
    bool has_signed = false;
    bool has_uint64 = false;
    for (uint32_t index = 0; index < arrays->len; index++) {
        const tutti_array *array = &g_array_index(arrays, tutti_array, index);
        const bool is_float = array->kind == TUTTI_ARRAY_FLOAT;
        float_bytes = MAX(float_bytes, (is_float ? 1 : 2) * array->element_bytes);
        has_float |= is_float;
        has_signed |= array->kind == TUTTI_ARRAY_SIGNED;
        has_uint64 |= array->kind == TUTTI_ARRAY_UNSIGNED && array->element_bytes == 8;
    }
    if (!has_float && !(has_signed && has_uint64))
        return TUTTI_SCORES_INTEGER;
    if (float_bytes <= 4)
        return float_bytes == 2 ? TUTTI_SCORES_FLOAT16 : TUTTI_SCORES_FLOAT32;
    return TUTTI_SCORES_FLOAT64;
}

static bool settle_scoring(tutti_corpus *corpus, GError **error)
{
    const tutti_select_job *job = corpus->job;
    tutti_scoring *scoring = &corpus->scoring;
    *scoring = (tutti_scoring){TUTTI_SCORES_FLOAT64, job->normalizes,
                               job->samples && job->temperature != 0, job->temperature};
    if (job->metric_fields[0] != NULL)
        scoring->type = TUTTI_SCORES_FLOAT32;
    else if (job->metric_files[0] != NULL)
        scoring->type = promote(corpus->metric_files);
    else if (job->reference_field == NULL && !scoring->samples)
        /* Without the temperature: a tiny one would drown the draws. */
        *scoring = (tutti_scoring){TUTTI_SCORES_FLOAT64, job->normalizes, .samples = true};
    if (scoring->type == TUTTI_SCORES_INTEGER && !job->normalizes && job->temperature == 0)
        scoring->type = TUTTI_SCORES_ORDINAL;
    return job->temperature == 0 || tutti_score_round(scoring->type, job->temperature) != 0 ||
           tutti_refuse(error, "a temperature of %g rounds to 0 in the scores' type; give 0 itself",
                        job->temperature);
}

tutti_corpus *tutti_corpus_reopen(const tutti_select_job *job, GVariant *index, GError **error)
{
    g_autoptr(tutti_corpus) corpus = g_new(tutti_corpus, 1);
    *corpus = (tutti_corpus){
        job,
        open_dataset(job, job->inputs, index, 0, error),
        .metric_files = g_array_new(FALSE, FALSE, sizeof(tutti_array)),
        .domain_files = g_array_new(FALSE, FALSE, sizeof(tutti_array)),
        .arguments = tutti_select_job_arguments(job),
    };
    if (corpus->inputs == NULL)
        return NULL;
    corpus->rows = tutti_dataset_rows(corpus->inputs);
    corpus->output = (tutti_output_settings){job->output, job->format, job->shard_suffix,
                                             corpus->arguments, corpus->inputs};
    return open_attributes(corpus, index, error) &&
                   open_arrays(corpus, job->metric_files, corpus->metric_files, error) &&
                   open_arrays(corpus, job->domain_files, corpus->domain_files, error) &&
                   settle_scoring(corpus, error)
               ? g_steal_pointer(&corpus)
               : NULL;
}

tutti_corpus *tutti_corpus_open(const tutti_select_job *job, GError **error)
{
    return tutti_corpus_reopen(job, NULL, error);
}

static GVariant *index_of(const tutti_dataset *dataset)
{
    g_autoptr(GBytes) bytes = dataset != NULL ? tutti_dataset_index(dataset) : g_bytes_new(NULL, 0);
    return g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, bytes, TRUE);
}

GVariant *tutti_corpus_index(const tutti_corpus *corpus)
{
    return g_variant_new("(@ay@ay)", index_of(corpus->inputs), index_of(corpus->attributes));
}

void tutti_corpus_free(tutti_corpus *corpus)
{
    g_clear_pointer(&corpus->inputs, tutti_dataset_free);
    g_clear_pointer(&corpus->attributes, tutti_dataset_free);
    g_array_unref(corpus->metric_files);
    g_array_unref(corpus->domain_files);
    json_decref(corpus->arguments);
    g_free(corpus);
}
