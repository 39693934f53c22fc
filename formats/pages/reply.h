/* The replies of Hugging Face's dataset viewer (datasets-server). */
#pragma once

#include "ref/pages/fetch.h"
#include "ref/pages/sample.h"

#define TUTTI_SIZES_BYTES_MAX (64U << 20)

/* Of /size: a tutti_split_size for each split. `is_partial` says that they may be incomplete. */
GArray *tutti_sizes_parse(const char *json, size_t length, bool *is_partial, GError **error);

/* Of /rows: adds the good rows' texts (see texts.h), and sets the reply's `rows` and `flaw`.
 * Returns what is amiss, if anything. `offset` is the page's. */
char *tutti_rows_parse(const GString *json, const char *field, uint64_t offset, GString *texts,
                       tutti_fetch_reply *reply);

/* The message of an error's reply; null without one. */
char *tutti_complaint_parse(const GString *json);
