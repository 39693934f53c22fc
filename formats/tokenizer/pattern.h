/* The regular expressions of tokenizers: a part of Oniguruma's syntax, with its meaning.
 * docs/tokenizer.md says why this is not PCRE2. */
#pragma once

#include "base/error.h"
#include "formats/tokenizer/unicode.h"

/* No pattern matches an empty text. */
typedef struct tutti_pattern tutti_pattern;

tutti_pattern *tutti_pattern_parse(tutti_utf8 expression, GError **error);
tutti_pattern *tutti_pattern_literal(tutti_utf8 text, GError **error);
/* Matches one character. */
tutti_pattern *tutti_pattern_of_kinds(tutti_kinds kinds);
void tutti_pattern_free(tutti_pattern *pattern);

/* The leftmost match, or an empty one at the text's end. Each step lowers `steps_left`, and once
 * that is negative the result means nothing. */
tutti_utf8 tutti_pattern_find(const tutti_pattern *pattern, tutti_utf8 text, int64_t *steps_left);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_pattern, tutti_pattern_free)
