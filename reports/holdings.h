/* Uids that are held in a store, from arrays of tutti_uid_entry. */
#pragma once

#include "base/json.h"

#include <stdbool.h>

/* One a line, with what is asked for after tabs. */
GString *tutti_holdings_text(const GArray *entries, bool with_fences, bool with_holders);

/* An object with the arrays "uids", "fences" and "holders", in the same order. */
json_t *tutti_holdings_json(const GArray *entries, bool with_holders);
