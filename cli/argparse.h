/* Command lines as Python's argparse reads them, for a command that replaces a Python script. */
#pragma once

#include "cli/command.h"

/* Rewrites the arguments for tutti_command_parse. A flag may be cut to a unique prefix, and the
 * first `script_tables` of the list have the first claim on one. A number may be negative or hold
 * underscores. An option whose placeholder ends in "..." takes all values up to the next flag. */
GStrv tutti_argparse_rewrite(char **arguments, const tutti_flags *flags, uint32_t script_tables,
                             GError **error);

/* The values in the text of such an option, which is null if it was not given. */
GStrv tutti_argparse_values(const char *text);
