#include "formats/tokenizer/stage.h"

#include <string.h>

static void clear_stage(void *data)
{
    tutti_stage *stage = data;
    tutti_pattern_free(stage->pattern);
    if (stage->text != NULL)
        g_string_free(stage->text, true);
    g_clear_pointer(&stage->added, tutti_added_free);
}

GArray *tutti_stages_new(void)
{
    GArray *stages = g_array_new(false, false, sizeof(tutti_stage));
    g_array_set_clear_func(stages, clear_stage);
    return stages;
}

static void replace(const tutti_stage *stage, tutti_utf8 piece, GString *buffer,
                    int64_t *steps_left)
{
    while (piece.start < piece.end && *steps_left >= 0) {
        const tutti_utf8 match = tutti_pattern_find(stage->pattern, piece, steps_left);
        tutti_utf8_append(buffer, (tutti_utf8){piece.start, match.start});
        if (match.start < match.end)
            tutti_utf8_append(buffer, tutti_utf8_of(stage->text));
        if (buffer->len > MIN((uint64_t)*steps_left, TUTTI_REWRITTEN_BYTES_MAX))
            *steps_left = -1;
        piece.start = match.end;
    }
}

static bool needs_lead(const tutti_stage *stage, tutti_utf8 piece, bool is_first)
{
    const bool has_lead = tutti_utf8_bytes(piece) >= stage->text->len &&
                          memcmp(piece.start, stage->text->str, stage->text->len) == 0;
    return stage->type == TUTTI_STAGE_PREPEND ||
           (!has_lead && (is_first || stage->type == TUTTI_STAGE_LEAD));
}

tutti_utf8 tutti_stage_rewrite(const tutti_stage *stage, tutti_utf8 piece, bool is_first,
                               GString *buffer, int64_t *steps_left)
{
    g_string_truncate(buffer, 0);
    if (stage->type == TUTTI_STAGE_REPLACE) {
        replace(stage, piece, buffer, steps_left);
    } else if (stage->type == TUTTI_STAGE_NORMALIZE) {
        tutti_normalize(piece, stage->form, buffer);
    } else if (stage->type == TUTTI_STAGE_SPELL_BYTES) {
        tutti_spell_bytes(piece, buffer);
    } else if (needs_lead(stage, piece, is_first)) {
        tutti_utf8_append(buffer, tutti_utf8_of(stage->text));
        tutti_utf8_append(buffer, piece);
    } else {
        return piece;
    }
    *steps_left =
        buffer->len <= TUTTI_REWRITTEN_BYTES_MAX ? *steps_left - (int64_t)buffer->len : -1;
    return tutti_utf8_of(buffer);
}
