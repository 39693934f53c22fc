#include "run/select/select.h"

#include "base/units.h"
#include "cli/argparse.h"
#include "cli/commands.h"
#include "cli/launcher.h"
#include "cli/progress.h"
#include "cli/site.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>

/* Where there is no terminal, a line of progress comes this often. */
#define LINE_PERIOD_US (5 * G_TIME_SPAN_SECOND)
#define PATHS_ADVICE \
    "A flag with several values takes all up to the next flag, so the paths go first."

enum {
    SCRIPT_TABLES = 2
};

typedef struct {
    const char *metric_fields, *attributes, *metric_files, *domain_files;
    double margin;
    bool is_json;
    tutti_select_job job;
    tutti_select_setting setting;
    tutti_backend_kind backend;
    uint64_t ranks_given;
    tutti_site_settings launch;
} settings;

#define GIVEN(field) offsetof(settings, field)

static const tutti_option script_options[] = {
    {"metric_field", TUTTI_OPTION_TEXT, GIVEN(metric_fields),
     "The columns whose sum is the score; with no score the selection is random", .letter = 'm',
     .placeholder = "FIELD..."},
    {"attributes", TUTTI_OPTION_TEXT, GIVEN(attributes),
     "Datasets that hold the columns, one for each input", .placeholder = "PATH..."},
    {"metrics", TUTTI_OPTION_TEXT, GIVEN(metric_files),
     "In place of -m: the scores as .npy files, one for each input", .placeholder = "FILE..."},
    {"domains", TUTTI_OPTION_TEXT, GIVEN(domain_files),
     "In place of -d: the domains as .npy files or torch tensors, one for each input",
     .placeholder = "FILE..."},
    {"json", TUTTI_OPTION_SWITCH, GIVEN(is_json),
     "The inputs are JSON Lines, which is also found without it"},
    {"margin", TUTTI_OPTION_REAL, GIVEN(margin), "Has no effect", "0.1", -DBL_MAX},
    {NULL},
};

static const tutti_option rank_options[] = {
    {"backend", TUTTI_OPTION_CHOICE, GIVEN(backend),
     "Where the ranks run; by default sim, or tcp under a launcher",
     .choices = tutti_backend_names},
    {"ranks", TUTTI_OPTION_NUMBER, GIVEN(setting.ranks),
     "How many ranks; by default those of the launch or the topology, or else 1", NULL, 1,
     TUTTI_PAIR_RANKS_MAX},
    {"topology", TUTTI_OPTION_TEXT, GIVEN(setting.topology),
     "On which the simulator predicts the exchange: a file, or PRESET[:key=value,...]",
     .placeholder = "T"},
    {"timeout", TUTTI_OPTION_TIME, GIVEN(setting.timeout_ps),
     "How long a rank may make no progress", "30s", 1e11, TUTTI_TIME_PS_MAX},
    {NULL},
};

typedef struct {
    tutti_progress bar;
    const char *activity;
    int64_t told_us;
} display;

static void show_progress(void *context, const char *activity, uint64_t done, uint64_t total)
{
    display *self = context;
    if (activity != self->activity) {
        tutti_progress_erase(&self->bar);
        self->bar = tutti_progress_start();
        self->activity = activity;
    }
    tutti_progress_show(&self->bar, done, total, activity);
    const int64_t now_us = g_get_monotonic_time();
    if (self->bar.is_drawn || now_us - self->told_us < LINE_PERIOD_US)
        return;
    self->told_us = now_us;
    if (total == 0)
        g_printerr("tutti: %s\n", activity);
    else
        g_printerr("tutti: %s: %" PRIu64 " of %" PRIu64 " rows\n", activity, done, total);
}

static void note_unused(const char *given, bool is_used, const char *flag)
{
    if (given != NULL && !is_used)
        g_printerr("tutti: note: %s has no effect beside the other flags\n", flag);
}

static void report(const settings *given, const tutti_select_summary *summary)
{
    const uint64_t budget = given->job.budget_tokens;
    if (summary->chosen.rows == 0)
        g_printerr("tutti: note: no row is selected, so there are no shards: %s\n",
                   summary->corpus.rows == 0
                       ? "the inputs are empty"
                       : "each domain's share of the budget is below 1 token");
    else if (budget > summary->corpus.tokens)
        g_printerr("tutti: note: the budget of %" PRIu64 " tokens is beyond the corpus's %" PRIu64
                   ", so every row is taken\n",
                   budget, summary->corpus.tokens);
    if (summary->damaged_shards > 0)
        g_printerr("tutti: note: damaged shards that were written anew: %" PRIu64 "\n",
                   summary->damaged_shards);
    printf("%" PRIu64 " of %" PRIu64 " rows, %" PRIu64 " of %" PRIu64 " tokens, in %" PRIu64
           " shard%s",
           summary->chosen.rows, summary->corpus.rows, summary->chosen.tokens,
           summary->corpus.tokens, summary->shards, summary->shards == 1 ? "" : "s");
    if (summary->kept_shards > 0)
        printf(" (%" PRIu64 " kept from an earlier run)", summary->kept_shards);
    putchar('\n');
    if (summary->ranks == 1)
        return;
    g_autofree char *time = tutti_describe_time(summary->exchange_ps);
    if (given->backend == TUTTI_BACKEND_SIM)
        printf("predicted time of the exchange among %u ranks on %s: %s\n", summary->ranks,
               given->setting.topology ?: "one switch", time);
    else
        printf("measured time of the choice among %u ranks over %s: %s\n", summary->ranks,
               tutti_choice_name(tutti_backend_names, given->backend), time);
}

static int select_rows(settings *given, GStrv operands, GError **error)
{
    const uint32_t input_count = g_strv_length(operands) - 1;
    g_autofree char *output = g_steal_pointer(&operands[input_count]);
    g_auto(GStrv) attributes = tutti_argparse_values(given->attributes);
    g_auto(GStrv) metric_fields = tutti_argparse_values(given->metric_fields);
    g_auto(GStrv) metric_files = tutti_argparse_values(given->metric_files);
    g_auto(GStrv) domain_files = tutti_argparse_values(given->domain_files);
    tutti_select_job job = given->job;
    job.inputs = (const char *const *)operands;
    job.attributes = (const char *const *)attributes;
    job.metric_fields = (const char *const *)metric_fields;
    job.metric_files = (const char *const *)metric_files;
    job.domain_files = (const char *const *)domain_files;
    job.output = output;
    if (!tutti_select_job_settle(&job, error))
        return TUTTI_ERROR_INPUT;
    note_unused(given->metric_files, job.metric_files[0] != NULL, "--metrics");
    note_unused(given->domain_files, job.domain_files[0] != NULL, "--domains");
    note_unused(given->job.reference_field, job.reference_field != NULL, "--reference_field");

    display progress = {.told_us = g_get_monotonic_time()};
    given->setting.watcher = (tutti_select_watcher){show_progress, &progress};
    tutti_select_summary summary;
    const bool is_done = tutti_select_run(&job, &given->setting, &summary, error);
    tutti_progress_erase(&progress.bar);
    if (is_done)
        report(given, &summary);
    return is_done ? 0 : TUTTI_ERROR_INPUT;
}

/* Values that the script takes, and that the option's kind does not hold. */
static void translate_extremes(GStrv arguments)
{
    static const char *const meanings[][2] = {
        {"^--tokens=-[0-9]+$", "--tokens=0"},
        {"^--temperature=inf(inity)?$", "--temperature=1e308"},
    };
    for (; *arguments != NULL && strcmp(*arguments, "--") != 0; arguments++)
        for (size_t index = 0; index < G_N_ELEMENTS(meanings); index++)
            if (g_regex_match_simple(meanings[index][0], *arguments, G_REGEX_RAW | G_REGEX_CASELESS,
                                     0)) {
                g_free(*arguments);
                *arguments = g_strdup(meanings[index][1]);
            }
}

static bool is_launched(const tutti_site_settings *given)
{
    if (given->world_size == 1)
        return false;
    g_auto(tutti_launch) launch = {0};
    return given->rank != TUTTI_UNSET || given->rendezvous != NULL ||
           (tutti_launch_detect(&launch, NULL) && launch.launcher != NULL &&
            launch.size != TUTTI_UNSET && launch.size > 1);
}

static bool check_operands(GStrv operands, GError **error)
{
    return g_strv_length(operands) >= 2 ||
           tutti_refuse(error, "expected INPUT... OUTPUT. " PATHS_ADVICE);
}

static int run(const tutti_command *command, char **arguments, GError **error)
{
    settings given = {0};
    const tutti_flags flags[] = {
        {script_options, &given},
        {tutti_select_job_options, &given.job},
        {rank_options, &given, .given = &given.ranks_given},
        {tutti_site_options, &given.launch},
        {NULL},
    };
    g_auto(GStrv) rewritten = tutti_argparse_rewrite(arguments, flags, SCRIPT_TABLES, error);
    if (rewritten == NULL)
        return TUTTI_ERROR_INPUT;
    translate_extremes(rewritten);
    g_auto(GStrv) operands = tutti_command_parse(command, rewritten, flags, 0, UINT32_MAX, error);
    if (operands == NULL || !check_operands(operands, error))
        return TUTTI_ERROR_INPUT;
    const bool names_backend = (given.ranks_given & 1) != 0;
    if (!names_backend && is_launched(&given.launch))
        given.backend = TUTTI_BACKEND_TCP;
    const tutti_site_request request = {given.backend,
                                        &given.launch,
                                        given.setting.ranks,
                                        given.setting.timeout_ps,
                                        flags,
                                        (const char *const *)operands};
    if (!tutti_site_enter(&request, &given.setting.site, error))
        return TUTTI_ERROR_INPUT;
    return select_rows(&given, operands, error);
}

const tutti_command tutti_select_command = {
    .name = "select",
    .operands = "INPUT... OUTPUT",
    .summary = "Select the best rows of datasets up to a token budget, and write them as shards",
    .details =
        "An INPUT is a save_to_disk folder, Parquet or JSON Lines. OUTPUT is a "
        "folder.\n" PATHS_ADVICE "\n\n"
        "Examples:\n"
        "  tutti select corpus best -m quality -T 1_000_000_000\n"
        "  tutti select a.jsonl b.jsonl mix -m quality style --normalize --sample -d source\n",
    .run = run,
};
