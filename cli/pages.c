#include "cli/pages.h"

#include "cli/commands.h"

static int run(const tutti_command *command, char **arguments, GError **error)
{
    static const tutti_command *const subcommands[] = {&tutti_pages_list_command,
                                                       &tutti_pages_load_command, NULL};
    return tutti_command_run_group(command, subcommands, arguments, error);
}

const tutti_command tutti_pages_command = {
    .name = "pages",
    .summary = "Draw pages of a dataset, and load them as batches of tokens",
    .details = "A page is a run of rows: a config, its first row, and a split.",
    .run = run,
};
