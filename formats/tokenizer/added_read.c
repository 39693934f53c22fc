#include "formats/tokenizer/parts.h"

#define NORMALIZING_STEPS_MAX (1 << 26)

static bool refuse_token(const GString *text, const char *why, GError **error)
{
    g_autofree char *quoted = tutti_document_quote(tutti_utf8_of(text));
    return tutti_refuse(error, "%s %s", quoted, why);
}

/* The library ignores the ids in the list. A token keeps that of the vocabulary, or takes the next
 * after its size. A later entry replaces an earlier one with the same id. */
static bool assign_ids(tutti_bpe *bpe, const json_t *tokens, GHashTable *entries, GError **error)
{
    uint32_t next_id = bpe->vocabulary->token_count;
    for (size_t index = 0; index < json_array_size(tokens); index++) {
        json_t *entry = json_array_get(tokens, index);
        tutti_utf8 text;
        if (!tutti_document_text(entry, "content", &text, error))
            return false;
        if (text.start == text.end)
            continue;
        uint32_t id = tutti_bpe_id_of(bpe, text);
        if (id == TUTTI_NO_TOKEN)
            id = next_id++;
        bpe->id_count = MAX(bpe->id_count, id + 1);
        g_hash_table_insert(bpe->added_ids, g_string_new_len(text.start, text.end - text.start),
                            GUINT_TO_POINTER(id + 1));
        g_hash_table_insert(entries, GUINT_TO_POINTER(id), entry);
    }
    return true;
}

static bool normalize(const GArray *normalizers, GString *text, int64_t *steps_left, GError **error)
{
    g_autoptr(GString) buffer = g_string_new(NULL);
    for (guint index = 0; index < normalizers->len; index++) {
        const tutti_utf8 normal =
            tutti_stage_rewrite(&g_array_index(normalizers, tutti_stage, index),
                                tutti_utf8_of(text), true, buffer, steps_left);
        if (*steps_left < 0)
            return refuse_token(text, "takes too long to normalize", error);
        if (normal.start == normal.end)
            return refuse_token(text, "is empty once normalized", error);
        /* A normalizer's result always lies in the buffer. */
        tutti_utf8_append(g_string_truncate(text, 0), normal);
    }
    return true;
}

/* Gathers the tokens that are matched after the normalizer, or those that are matched before it. */
static bool gather(const GArray *normalizers, GHashTable *entries, bool wants_normalized,
                   GArray *tokens, GError **error)
{
    int64_t steps_left = NORMALIZING_STEPS_MAX;
    GHashTableIter each;
    void *id = NULL, *entry = NULL;
    for (g_hash_table_iter_init(&each, entries); g_hash_table_iter_next(&each, &id, &entry);) {
        tutti_added_token token = {.id = GPOINTER_TO_UINT(id)};
        bool is_normalized = true;
        if (!tutti_document_flag(entry, "normalized", &is_normalized, error) ||
            !tutti_document_flag(entry, "lstrip", &token.strips_left, error) ||
            !tutti_document_flag(entry, "rstrip", &token.strips_right, error) ||
            !tutti_document_flag(entry, "single_word", &token.is_single_word, error))
            return false;
        if (is_normalized != wants_normalized)
            continue;
        token.text = g_string_new(NULL);
        tutti_utf8_append(token.text, tutti_document_string(json_object_get(entry, "content")));
        g_array_append_val(tokens, token);
        if (is_normalized && !normalize(normalizers, token.text, &steps_left, error))
            return false;
    }
    return true;
}

static bool add_stage(GArray *stages, GHashTable *entries, bool is_normalized, GError **error)
{
    GArray *tokens = g_array_new(false, false, sizeof(tutti_added_token));
    const bool is_read = gather(stages, entries, is_normalized, tokens, error);
    const tutti_stage stage = {TUTTI_STAGE_ADDED, .added = tutti_added_new(tokens)};
    if (!is_read || tokens->len == 0) {
        tutti_added_free(stage.added);
        return is_read;
    }
    g_array_insert_val(stages, is_normalized ? stages->len : 0, stage);
    const tutti_added_token *twin = tutti_added_find_twin(stage.added);
    return twin == NULL || refuse_token(twin->text, "is the normal form of two tokens", error);
}

bool tutti_bpe_read_added_tokens(tutti_bpe *bpe, const json_t *tokens, GError **error)
{
    if (tokens != NULL && !json_is_array(tokens))
        return tutti_refuse(error, "it must be a list");
    g_autoptr(GHashTable) entries = g_hash_table_new(NULL, NULL);
    return assign_ids(bpe, tokens, entries, error) &&
           add_stage(bpe->stages, entries, true, error) &&
           add_stage(bpe->stages, entries, false, error);
}
