/* The text of --inject, such as "corrupt:link=3-9,from=1MiB; slow:rank=5". */
#pragma once

#include "model/injection.h"

extern const tutti_choice tutti_injection_names[];

/* A null text is no fault. */
bool tutti_injections_parse(const char *text, uint32_t ranks, tutti_injections *faults,
                            GError **error);

/* Text that parses to the same faults; null if there are none. */
char *tutti_injections_format(const tutti_injections *faults);
