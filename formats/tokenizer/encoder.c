/* Each piece of a text goes through all later stages before the next is cut, so the work can stop
 * as soon as there are ids enough. */
#include "formats/tokenizer/parts.h"
#include "formats/tokenizer/words.h"

#include <string.h>

#define TEXT_BYTES_MAX (256U << 20)
/* Real tokenizers take a few steps for each byte. */
#define STEPS_PER_BYTE_MAX 128
#define STEPS_GRANTED (1 << 24)

struct tutti_bpe_encoder {
    const tutti_bpe *bpe;
    tutti_words *words;
    GString *buffers[TUTTI_STAGES_MAX];
    tutti_id_list list;
    size_t enough;
    int64_t steps_left;
    GError **error;
};

tutti_bpe_encoder *tutti_bpe_encoder_new(const tutti_bpe *bpe)
{
    tutti_bpe_encoder *self = g_new0(tutti_bpe_encoder, 1);
    self->bpe = bpe;
    self->words = tutti_words_new(bpe->vocabulary, bpe->is_byte_level);
    for (size_t index = 0; index < TUTTI_STAGES_MAX; index++)
        self->buffers[index] = g_string_new(NULL);
    tutti_id_list_reserve(&self->list, 1);
    return self;
}

void tutti_bpe_encoder_free(tutti_bpe_encoder *encoder)
{
    if (encoder == NULL)
        return;
    tutti_words_free(encoder->words);
    for (size_t index = 0; index < TUTTI_STAGES_MAX; index++)
        g_string_free(encoder->buffers[index], true);
    g_free(encoder->list.ids);
    g_free(encoder);
}

static bool run_stage(tutti_bpe_encoder *self, guint index, tutti_utf8 piece, bool is_first);

static inline bool wants_more(const tutti_bpe_encoder *self)
{
    return self->list.count < self->enough && self->steps_left >= 0;
}

/* Runs the stages from `index` on. `is_first` says that the piece starts the text. */
static inline bool pass_on(tutti_bpe_encoder *self, guint index, tutti_utf8 piece, bool is_first)
{
    if (piece.start == piece.end || !wants_more(self))
        return true;
    if (index < self->bpe->stages->len)
        return run_stage(self, index, piece, is_first);
    return tutti_words_encode(self->words, piece, self->enough, &self->list, self->error);
}

static bool cut_at_added(tutti_bpe_encoder *self, guint index, const tutti_added *added,
                         tutti_utf8 text, bool is_first)
{
    tutti_added_search search = {text, text.start, text.start};
    while (wants_more(self)) {
        const tutti_added_match match = tutti_added_next(added, &search, &self->steps_left);
        if (!pass_on(self, index + 1, match.before, is_first && match.before.start == text.start))
            return false;
        if (match.token == NULL)
            break;
        tutti_id_list_add(&self->list, match.token->id);
    }
    return true;
}

/* Whether a piece ends between two stretches of text, each a match or a gap between matches. */
static inline bool cuts_between(tutti_split_behavior behavior, bool was_match, bool is_match)
{
    if (behavior == TUTTI_SPLIT_MERGED_WITH_PREVIOUS)
        return was_match || !is_match;
    if (behavior == TUTTI_SPLIT_MERGED_WITH_NEXT)
        return !was_match || is_match;
    return behavior != TUTTI_SPLIT_CONTIGUOUS || was_match != is_match;
}

static bool split(tutti_bpe_encoder *self, guint index, const tutti_stage *stage, tutti_utf8 text,
                  bool is_first)
{
    tutti_utf8 piece = {text.start, text.start}, match = piece;
    bool was_match = false;
    for (const char *at = text.start; at < text.end && wants_more(self); at = piece.end) {
        if (at == match.end)
            match =
                tutti_pattern_find(stage->pattern, (tutti_utf8){at, text.end}, &self->steps_left);
        const bool is_match = (at == match.start) != stage->is_inverted;
        if (cuts_between(stage->behavior, was_match, is_match)) {
            if (!pass_on(self, index + 1, piece, is_first && piece.start == text.start))
                return false;
            piece.start = at;
        }
        piece.end = at == match.start ? match.end : match.start;
        if (is_match && stage->behavior == TUTTI_SPLIT_REMOVED)
            piece.start = piece.end;
        was_match = is_match;
    }
    return pass_on(self, index + 1, piece, is_first && piece.start == text.start);
}

static bool run_stage(tutti_bpe_encoder *self, guint index, tutti_utf8 piece, bool is_first)
{
    const tutti_stage *stage = &g_array_index(self->bpe->stages, tutti_stage, index);
    if (stage->type == TUTTI_STAGE_SPLIT)
        return split(self, index, stage, piece, is_first);
    if (stage->type == TUTTI_STAGE_ADDED)
        return cut_at_added(self, index, stage->added, piece, is_first);
    piece = tutti_stage_rewrite(stage, piece, is_first, self->buffers[index], &self->steps_left);
    return pass_on(self, index + 1, piece, is_first);
}

static bool check_text(const char *text, size_t length, GError **error)
{
    if (length > TEXT_BYTES_MAX)
        return tutti_refuse(error, "the text is longer than the limit of %u bytes", TEXT_BYTES_MAX);
    /* GLib stops at a zero too. */
    for (const char *at = text; !g_utf8_validate_len(at, length - (size_t)(at - text), &at); at++)
        if (*at != '\0')
            return tutti_refuse(error, "the text is not UTF-8 at byte %td", at - text);
    return true;
}

static void add_ids(tutti_id_list *list, const GArray *ids, guint count)
{
    for (guint index = 0; index < count; index++)
        tutti_id_list_add(list, g_array_index(ids, uint32_t, index));
}

/* Appends at most `room` ids. */
static bool add_text(tutti_bpe_encoder *self, tutti_utf8 text, size_t room, GError **error)
{
    tutti_id_list *list = &self->list;
    const size_t first = list->count;
    self->enough = self->bpe->truncates_left ? SIZE_MAX : first + room;
    self->steps_left = STEPS_GRANTED + STEPS_PER_BYTE_MAX * (text.end - text.start);
    self->error = error;
    if (!pass_on(self, 0, text, true))
        return false;
    if (self->steps_left < 0)
        return tutti_refuse(error,
                            "the patterns of %s take more than the limit of %d steps for each "
                            "byte of this text, or make it longer than the limit of %u bytes",
                            self->bpe->path, STEPS_PER_BYTE_MAX, TUTTI_REWRITTEN_BYTES_MAX);
    if (list->count - first > room && self->bpe->truncates_left)
        memmove(list->ids + first, list->ids + list->count - room, room * sizeof *list->ids);
    list->count = MIN(list->count, first + room);
    return true;
}

const uint32_t *tutti_bpe_encode(tutti_bpe_encoder *encoder, const char *text, size_t length,
                                 tutti_bpe_options options, size_t *count, GError **error)
{
    const tutti_bpe *bpe = encoder->bpe;
    const guint opening = options.is_bare ? 0 : bpe->opening_ids->len;
    const guint closing = options.is_bare ? 0 : bpe->closing_ids->len;
    *count = encoder->list.count = 0;
    if (options.ids_max < opening + closing) {
        (void)tutti_refuse(error, "a length of %zu has no room for the %u special tokens of %s",
                           options.ids_max, opening + closing, bpe->path);
        return NULL;
    }
    add_ids(&encoder->list, bpe->opening_ids, opening);
    if (length > 0 &&
        (!check_text(text, length, error) || !add_text(encoder, (tutti_utf8){text, text + length},
                                                       options.ids_max - opening - closing, error)))
        return NULL;
    add_ids(&encoder->list, bpe->closing_ids, closing);
    *count = encoder->list.count;
    return encoder->list.ids;
}
