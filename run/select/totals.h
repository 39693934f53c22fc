/* A selection's totals by domain, for its manifest. */
#pragma once

#include "formats/dataset/output.h"
#include "run/select/census.h"

/* Finishes the output. `census` is sorted, or null without domains; `chosen` goes by its numbers.
 */
bool tutti_select_finish(tutti_output *output, const tutti_census *census,
                         const tutti_amount *chosen, uint64_t input_tokens, GError **error);
