/* What `pages list` and `pages load` share: the flags that say which pages, and from where. */
#pragma once

#include "cli/command.h"
#include "cli/progress.h"
#include "run/pages/origin.h"

extern const tutti_command tutti_pages_list_command, tutti_pages_load_command;

typedef struct {
    tutti_page_watcher watcher;
    tutti_progress progress;
    int64_t shown_us;

    tutti_page_origin origin;
    tutti_page_draws draws;
    const char *data, *list_path;
    uint64_t rank, ranks;
    bool follows_launcher, json;
    uint64_t draws_given;

    GStrv data_entries;
    GArray *pages; /* this rank's, of tutti_page_place */
} tutti_page_job;

void tutti_page_job_clear(tutti_page_job *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_page_job, tutti_page_job_clear)

/* Reads the flags into a job of zeros. `own` are the command's further ones, and may be empty. */
bool tutti_page_job_parse(tutti_page_job *job, const tutti_command *command, char **arguments,
                          tutti_flags own, GError **error);

/* Draws or reads the list, and keeps this rank's part. */
bool tutti_page_job_find_pages(tutti_page_job *job, GError **error);

/* An object with the pages, and with what it takes to load them again. */
json_t *tutti_page_job_json(const tutti_page_job *job);
