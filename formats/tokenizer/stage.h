/* What happens to a text before its words are merged. The normalizers, pre-tokenizers and added
 * tokens of a file all become stages, each of which rewrites a piece of text or cuts it up. */
#pragma once

#include "formats/tokenizer/added.h"
#include "formats/tokenizer/document.h"
#include "formats/tokenizer/pattern.h"

#define TUTTI_STAGES_MAX 32U
#define TUTTI_REWRITTEN_BYTES_MAX (1U << 30)

typedef enum {
    TUTTI_STAGE_SPLIT,
    TUTTI_STAGE_ADDED,
    TUTTI_STAGE_PREPEND,
    TUTTI_STAGE_LEAD,       /* prepends, unless the piece starts so already */
    TUTTI_STAGE_LEAD_FIRST, /* the same, only at the start of the whole text */
    TUTTI_STAGE_REPLACE,
    TUTTI_STAGE_NORMALIZE,
    TUTTI_STAGE_SPELL_BYTES,
} tutti_stage_type;

/* What a split does with its matches. */
typedef enum {
    TUTTI_SPLIT_ISOLATED,
    TUTTI_SPLIT_REMOVED,
    TUTTI_SPLIT_MERGED_WITH_PREVIOUS,
    TUTTI_SPLIT_MERGED_WITH_NEXT,
    TUTTI_SPLIT_CONTIGUOUS,
} tutti_split_behavior;

typedef struct {
    tutti_stage_type type;
    tutti_pattern *pattern;
    tutti_split_behavior behavior;
    bool is_inverted;
    GString *text;
    tutti_normal_form form;
    tutti_added *added;
} tutti_stage;

/* An empty list of tutti_stage, which owns what they point to. */
GArray *tutti_stages_new(void);

/* Each appends to such a list. */
bool tutti_stages_read_normalizer(GArray *stages, const json_t *normalizer, GError **error);
bool tutti_stages_read_pre_tokenizer(GArray *stages, const json_t *pre_tokenizer, GError **error);

/* Applies a stage that does not cut to a piece that is not empty. The result may lie in `buffer`.
 * `steps_left` is as for tutti_pattern_find. */
tutti_utf8 tutti_stage_rewrite(const tutti_stage *stage, tutti_utf8 piece, bool is_first,
                               GString *buffer, int64_t *steps_left);
