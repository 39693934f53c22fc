#include "run/select/select.h"

#include "api/api.h"
#include "base/limits.h"
#include "ref/arithmetic/environment.h"

#include <tutti/select.h>

static const tutti_option *option_named(const char *name)
{
    return tutti_option_find(tutti_select_job_options, "option", name, NULL);
}

tutti_select_options tutti_select_defaults(void)
{
    tutti_select_job job = {0};
    tutti_options_reset(tutti_select_job_options, &job);
    return (tutti_select_options){
        .seq_len_field = job.length_field,
        .tokens = (int64_t)job.budget_tokens,
        .temperature = job.temperature,
        .seed = (uint32_t)job.seed,
        .tokens_per_shard = job.tokens_per_shard,
        .format = option_named("format")->fallback,
    };
}

static const char *const *or_empty(const char *const *list)
{
    static const char *const empty[] = {NULL};
    return list != NULL ? list : empty;
}

/* Holds a field to its flag's limits. */
static bool check(tutti_select_job *job, const char *name, GError **error)
{
    g_autofree char *text = tutti_option_format(option_named(name), job);
    return text == NULL || tutti_option_set(option_named(name), job, text, error);
}

static bool make_job(const tutti_select_options *options, tutti_select_job *job, GError **error)
{
    if (!tutti_api_require(options, error) || !tutti_api_require(options->output, error) ||
        !tutti_api_require(options->seq_len_field, error) ||
        !tutti_api_require(options->format, error))
        return false;
    *job = (tutti_select_job){
        .inputs = or_empty(options->inputs),
        .attributes = or_empty(options->attributes),
        .metric_fields = or_empty(options->metric_field),
        .metric_files = or_empty(options->metrics),
        .domain_files = or_empty(options->domains),
        .output = options->output,
        .shard_suffix = options->shard_suffix,
        .length_field = options->seq_len_field,
        .reference_field = options->reference_field,
        .domain_field = options->domain_field,
        .budget_tokens = (uint64_t)MAX(options->tokens, 0),
        .tokens_per_shard = options->tokens_per_shard,
        .seed = options->seed,
        .threads = options->num_workers > 0 ? options->num_workers : TUTTI_UNSET,
        .temperature = options->temperature,
        .samples = options->sample,
        .normalizes = options->normalize,
        .lowest = options->select_bottom,
    };
    return check(job, "tokens_per_shard", error) && check(job, "num_workers", error) &&
           check(job, "temperature", error) &&
           tutti_option_set(option_named("format"), job, options->format, error) &&
           tutti_shard_select_check(0, options->ranks, error) &&
           tutti_select_job_settle(job, error);
}

static bool select_rows(const tutti_select_options *options, tutti_select_summary *summary,
                        GError **error)
{
    tutti_select_job job;
    if (!make_job(options, &job, error))
        return false;
    const tutti_select_setting setting = {
        .site = {TUTTI_BACKEND_SIM},
        .ranks = options->ranks > 0 ? options->ranks : TUTTI_UNSET,
        .topology = options->topology,
        .watcher = {options->progress, options->progress_context},
    };
    return tutti_select_run(&job, &setting, summary, error);
}

tutti_status tutti_select(const tutti_select_options *options, tutti_select_result *result,
                          tutti_error *error)
{
    g_autoptr(GError) cause = NULL;
    tutti_select_summary summary = {0};
    const tutti_environment host = tutti_environment_enter();
    if (!select_rows(options, &summary, &cause))
        summary = (tutti_select_summary){0};
    tutti_environment_leave(host);
    if (result != NULL)
        *result = (tutti_select_result){
            summary.chosen.rows,
            summary.chosen.tokens,
            summary.corpus.rows,
            summary.corpus.tokens,
            summary.shards,
            summary.kept_shards,
            (double)summary.exchange_ps / (double)TUTTI_PS_PER_S,
        };
    return tutti_api_return(cause, error);
}
