/* The subcommands of `tutti uid`. */
#pragma once

#include "cli/command.h"

extern const tutti_command tutti_uid_check_command;
extern const tutti_command tutti_uid_sample_command;
extern const tutti_command tutti_uid_claim_command;
extern const tutti_command tutti_uid_list_command;
