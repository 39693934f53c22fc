#include "base/limits.h"
#include "cli/launcher.h"
#include "cli/pages.h"
#include "formats/pages/list.h"
#include "model/page_options.h"
#include "run/sample.h"

#include <inttypes.h>
#include <stdio.h>

#define BAR_PERIOD_US (G_USEC_PER_SEC / 5)
#define LOG_PERIOD_US (INT64_C(10) * G_USEC_PER_SEC)

#define JOB(field) offsetof(tutti_page_job, field)
static const tutti_option draw_options[] = {
    {"seed", TUTTI_OPTION_TEXT, JOB(draws.seed),
     "An integer of any size, or a text; without it, every run differs", .placeholder = "S"},
    {"seed-is-text", TUTTI_OPTION_SWITCH, JOB(draws.seed_is_text),
     "Take the seed for a text even if it is all digits"},
    {"offset", TUTTI_OPTION_TEXT, JOB(draws.offset),
     "Skip this many outputs of the generator, each about a page", "0", .placeholder = "K"},
    {"count", TUTTI_OPTION_NUMBER, JOB(draws.count), "How many pages, over all ranks", "1",
     .max = TUTTI_PAGES_MAX, .letter = 'n', .alias = "num-pages"},
    {"config", TUTTI_OPTION_TEXT, JOB(draws.config),
     "Draw from this config; without it, from all but 'default'", .placeholder = "NAME"},
    {"split", TUTTI_OPTION_TEXT, JOB(draws.split),
     "Draw from this split; without it, from each config's last", .placeholder = "NAME"},
    {"sizes", TUTTI_OPTION_TEXT, JOB(origin.sizes_path), "A saved reply of /size, to draw from",
     .placeholder = "FILE"},
    {NULL},
};

static const tutti_option options[] = {
    {"pages", TUTTI_OPTION_TEXT, JOB(list_path),
     "In place of drawing: a list as 'pages list' prints it; - is standard input",
     .placeholder = "FILE"},
    {"rows-per-page", TUTTI_OPTION_NUMBER, JOB(origin.rows_per_page),
     "By default " G_STRINGIFY(TUTTI_PAGES_ROWS), NULL, 1, TUTTI_PAGE_ROWS_MAX},
    {"rank", TUTTI_OPTION_NUMBER, JOB(rank), "Take only this rank's part of the pages"},
    {"ranks", TUTTI_OPTION_NUMBER, JOB(ranks), "How many parts there are", NULL, 1,
     TUTTI_RANKS_MAX},
    {"by-rank", TUTTI_OPTION_SWITCH, JOB(follows_launcher),
     "Take --rank and --ranks from torchrun, mpirun, srun or Kubernetes"},
    {"dataset", TUTTI_OPTION_TEXT, JOB(origin.dataset), "By default " TUTTI_PAGES_DATASET,
     .placeholder = "NAME"},
    {"endpoint", TUTTI_OPTION_TEXT, JOB(origin.endpoint), "By default " TUTTI_PAGES_ENDPOINT,
     .placeholder = "URL"},
    {"send-token", TUTTI_OPTION_SWITCH, JOB(origin.sends_token),
     "Send HF_TOKEN, or the saved token, to an endpoint other than the default"},
    {"data", TUTTI_OPTION_TEXT, JOB(data),
     "In place of the service: a local dataset, as [CONFIG[:SPLIT]=]PATH", .placeholder = "PATH",
     .repeats = true},
    {"cache", TUTTI_OPTION_TEXT, JOB(origin.cache_folder),
     "Keep fetched pages here, and use those that are", .placeholder = "DIR"},
    {"offline", TUTTI_OPTION_SWITCH, JOB(origin.is_offline), "Never use the network"},
    {"refresh", TUTTI_OPTION_SWITCH, JOB(origin.refreshes), "Fetch cached pages again"},
    {"json", TUTTI_OPTION_SWITCH, JOB(json), "Print the result as JSON"},
    {NULL},
};

static bool advance(tutti_page_watcher *watcher, uint64_t done, uint64_t total, const char *trouble)
{
    tutti_page_job *job = (tutti_page_job *)watcher;
    const int64_t now_us = g_get_monotonic_time();
    if (now_us - job->shown_us < (job->progress.is_on_terminal ? BAR_PERIOD_US : LOG_PERIOD_US))
        return true;
    job->shown_us = now_us;
    if (job->progress.is_on_terminal)
        tutti_progress_show(&job->progress, done, total, trouble != NULL ? trouble : "pages");
    else
        fprintf(stderr, "tutti: %" PRIu64 " of %" PRIu64 " pages%s%s\n", done, total,
                trouble != NULL ? "; " : "", trouble != NULL ? trouble : "");
    return true;
}

static void warn(tutti_page_watcher *watcher, const char *text)
{
    tutti_progress_erase(&((tutti_page_job *)watcher)->progress);
    fprintf(stderr, "tutti: %s\n", text);
}

void tutti_page_job_clear(tutti_page_job *job)
{
    tutti_progress_erase(&job->progress);
    g_clear_pointer(&job->data_entries, g_strfreev);
    g_clear_pointer(&job->pages, g_array_unref);
}

static bool follow_launcher(tutti_page_job *job, GError **error)
{
    g_auto(tutti_launch) launch = {0};
    if (!tutti_launch_detect(&launch, error))
        return false;
    if (launch.launcher == NULL || job->rank != TUTTI_UNSET)
        return tutti_refuse(error, "--by-rank needs a launcher, and no --rank");
    if (launch.doubt != NULL)
        warn(&job->watcher, launch.doubt);
    if (job->ranks != TUTTI_UNSET && launch.size != TUTTI_UNSET && job->ranks != launch.size)
        return tutti_refuse(error, "--ranks differs from the %" PRIu64 " of %s", launch.size,
                            launch.launcher);
    job->rank = launch.rank;
    job->ranks = MIN(job->ranks, launch.size);
    return true;
}

static bool settle_ranks(tutti_page_job *job, GError **error)
{
    if (job->follows_launcher && !follow_launcher(job, error))
        return false;
    if ((job->rank == TUTTI_UNSET) != (job->ranks == TUTTI_UNSET))
        return tutti_refuse(error, "give both --rank and --ranks, or --by-rank under a launcher");
    if (job->rank == TUTTI_UNSET) {
        job->rank = 0;
        job->ranks = 1;
    }
    return job->ranks == 1 || job->list_path != NULL || job->draws.seed != NULL ||
           tutti_refuse(error, "ranks need a --seed, so that they divide the same pages");
}

bool tutti_page_job_parse(tutti_page_job *job, const tutti_command *command, char **arguments,
                          tutti_flags own, GError **error)
{
    const tutti_flags flags[] = {{draw_options, job, NULL, &job->draws_given},
                                 {options, job},
                                 {tutti_fetch_options, &job->origin.fetch},
                                 own,
                                 {NULL}};
    g_auto(GStrv) operands = tutti_command_parse(command, arguments, flags, 0, 0, error);
    if (operands == NULL)
        return false;
    if (job->list_path != NULL && job->draws_given != 0)
        return tutti_refuse(error, "--%s is for drawing pages, but --pages lists them",
                            draw_options[g_bit_nth_lsf(job->draws_given, -1)].name);
    job->watcher = (tutti_page_watcher){advance, warn};
    job->progress = tutti_progress_start();
    job->shown_us = job->progress.start_us;
    job->data_entries = job->data != NULL ? g_strsplit(job->data, ";", -1) : NULL;
    if (job->data != NULL && job->data_entries[0] == NULL)
        return tutti_refuse(error, "--data is empty");
    job->origin.data = (const char *const *)job->data_entries;
    job->origin.watcher = &job->watcher;
    if (job->origin.rows_per_page == TUTTI_UNSET)
        job->origin.rows_per_page = 0;
    return settle_ranks(job, error);
}

static bool read_list(tutti_page_job *job, GError **error)
{
    tutti_page_file file;
    const bool is_read = tutti_page_file_read(job->list_path, &file, error);
    job->pages = file.pages;
    if (job->origin.dataset == NULL)
        job->origin.dataset = file.dataset;
    if (job->origin.rows_per_page == 0)
        job->origin.rows_per_page = file.rows_per_page;
    return is_read && tutti_origin_settle(&job->origin, error);
}

static bool draw_list(tutti_page_job *job, GError **error)
{
    if (job->draws.seed == NULL) {
        g_autofree char *seed = g_strdup_printf("%u", (uint32_t)tutti_fresh_seed());
        job->draws.seed = g_intern_string(seed);
    }
    if (tutti_origin_settle(&job->origin, error))
        job->pages = tutti_origin_draw(&job->origin, &job->draws, error);
    return job->pages != NULL;
}

bool tutti_page_job_find_pages(tutti_page_job *job, GError **error)
{
    const bool has_list = job->list_path != NULL ? read_list(job, error) : draw_list(job, error);
    tutti_progress_erase(&job->progress);
    return has_list && tutti_pages_keep_part(job->pages, job->rank, job->ranks, error);
}

json_t *tutti_page_job_json(const tutti_page_job *job)
{
    json_t *pages = json_array();
    for (uint32_t index = 0; index < job->pages->len; index++) {
        const tutti_page_place *page = &g_array_index(job->pages, tutti_page_place, index);
        json_array_append_new(
            pages, json_pack("[s, I, s]", page->config, (json_int_t)page->offset, page->split));
    }
    return json_pack("{s:s*, s:s*, s:I, s:o}", "dataset",
                     job->origin.data == NULL ? job->origin.dataset : NULL, "seed", job->draws.seed,
                     "rows_per_page", (json_int_t)job->origin.rows_per_page, "pages", pages);
}
