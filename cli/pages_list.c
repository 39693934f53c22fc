#include "cli/pages.h"

#include <inttypes.h>
#include <stdio.h>

static int run(const tutti_command *command, char **arguments, GError **error)
{
    g_auto(tutti_page_job) job = {0};
    if (!tutti_page_job_parse(&job, command, arguments, (tutti_flags){NULL}, error) ||
        !tutti_page_job_find_pages(&job, error))
        return TUTTI_ERROR_INPUT;
    if (job.json) {
        tutti_print_json(tutti_page_job_json(&job));
        return 0;
    }
    for (uint32_t index = 0; index < job.pages->len && !ferror(stdout); index++) {
        const tutti_page_place *page = &g_array_index(job.pages, tutti_page_place, index);
        printf("%s\t%" PRIu64 "\t%s\n", page->config, page->offset, page->split);
    }
    return 0;
}

const tutti_command tutti_pages_list_command = {
    .name = "pages list",
    .summary = "Draw pages of a dataset from a seed",
    .details = "Prints a page a line: its config, first row and split, between tabs.\n\n"
               "Examples:\n"
               "  tutti pages list --seed 42 --offset 1000 -n 8\n"
               "  tutti pages list --seed alice -n 64 --sizes size.json --rank 3 --ranks 8\n",
    .run = run,
};
