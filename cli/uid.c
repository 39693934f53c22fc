#include "cli/uid.h"

#include "cli/commands.h"

static const tutti_command *const subcommands[] = {
    &tutti_uid_check_command,
    &tutti_uid_sample_command,
    &tutti_uid_claim_command,
    &tutti_uid_list_command,
    NULL,
};

static int run(const tutti_command *command, char **arguments, GError **error)
{
    return tutti_command_run_group(command, subcommands, arguments, error);
}

const tutti_command tutti_uid_command = {
    .name = "uid",
    .summary = "Check, draw, claim or list expert uids",
    .details = "A uid is a name and coordinates, such as ffn.24.215. A pattern, such as\n"
               "'ffn.[0:32].[0:256]', stands for a grid of them.",
    .run = run,
};
