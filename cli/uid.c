#include "cli/uid.h"

#include "cli/commands.h"

#include <stdio.h>

static const tutti_command *const subcommands[] = {
    &tutti_uid_check_command,
    &tutti_uid_sample_command,
    &tutti_uid_claim_command,
    &tutti_uid_list_command,
    NULL,
};

static void print_usage(const tutti_command *command, FILE *stream)
{
    fprintf(stream, "Usage: tutti uid COMMAND [OPTION...]\n\n%s\n\n", command->details);
    tutti_commands_print(subcommands, stream);
    fputs("\n'tutti uid COMMAND --help' lists a command's options.\n", stream);
}

static int run(const tutti_command *command, char **arguments, GError **error)
{
    if (arguments[1] != NULL && !tutti_asks_for_help(arguments[1]))
        return tutti_commands_dispatch(subcommands, arguments + 1, error);
    print_usage(command, arguments[1] != NULL ? stdout : stderr);
    return arguments[1] != NULL ? 0 : TUTTI_ERROR_INPUT;
}

const tutti_command tutti_uid_command = {
    .name = "uid",
    .summary = "Check, draw, claim or list expert uids",
    .details = "A uid is a name and coordinates, such as ffn.24.215. A pattern, such as\n"
               "'ffn.[0:32].[0:256]', stands for a grid of them.",
    .run = run,
};
