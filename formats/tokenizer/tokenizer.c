#include "formats/tokenizer/parts.h"

static void free_text(void *text)
{
    g_string_free(text, true);
}

static bool read_model(tutti_bpe *bpe, const json_t *model, GError **error)
{
    bpe->vocabulary = tutti_vocabulary_read(model, error);
    if (bpe->vocabulary == NULL)
        return false;
    bpe->id_count = bpe->vocabulary->id_count;
    return true;
}

static bool read_normalizer(tutti_bpe *bpe, const json_t *normalizer, GError **error)
{
    return tutti_stages_read_normalizer(bpe->stages, normalizer, error);
}

static bool read_pre_tokenizer(tutti_bpe *bpe, const json_t *pre_tokenizer, GError **error)
{
    GArray *stages = bpe->stages;
    if (!tutti_stages_read_pre_tokenizer(stages, pre_tokenizer, error))
        return false;
    bpe->is_byte_level =
        stages->len > 0 &&
        g_array_index(stages, tutti_stage, stages->len - 1).type == TUTTI_STAGE_SPELL_BYTES;
    g_array_set_size(stages, stages->len - bpe->is_byte_level);
    return true;
}

/* transformers keeps only the side. It replaces the length, and the padding, in every call. */
static bool read_truncation(tutti_bpe *bpe, const json_t *truncation, GError **error)
{
    static const char *const sides[] = {"Right", "Left", NULL};
    unsigned side = 0;
    const bool is_read = json_object_get(truncation, "direction") == NULL ||
                         tutti_document_choice(truncation, "direction", sides, &side, error);
    bpe->truncates_left = side == 1;
    return is_read;
}

static const struct {
    const char *key;
    bool (*read)(tutti_bpe *bpe, const json_t *member, GError **error);
} members[] = {
    {"model", read_model},
    {"normalizer", read_normalizer},
    {"added_tokens", tutti_bpe_read_added_tokens},
    {"pre_tokenizer", read_pre_tokenizer},
    {"post_processor", tutti_bpe_read_post_processor},
    {"truncation", read_truncation},
};

static bool read_members(tutti_bpe *bpe, const json_t *root, GError **error)
{
    static const char *const versions[] = {"1.0", NULL};
    unsigned version = 0;
    for (size_t index = 0; index < G_N_ELEMENTS(members); index++)
        if (!members[index].read(bpe, tutti_document_get(root, members[index].key), error)) {
            g_prefix_error(error, "%s: ", members[index].key);
            return false;
        }
    return json_object_get(root, "version") == NULL ||
           tutti_document_choice(root, "version", versions, &version, error);
}

tutti_bpe *tutti_bpe_load(const char *path, GError **error)
{
    g_autoptr(tutti_bpe) bpe = g_new0(tutti_bpe, 1);
    const bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
    bpe->path = g_build_filename(path, is_folder ? "tokenizer.json" : NULL, NULL);
    bpe->folder = g_path_get_dirname(bpe->path);
    bpe->added_ids = g_hash_table_new_full((GHashFunc)g_string_hash, (GEqualFunc)g_string_equal,
                                           free_text, NULL);
    bpe->stages = tutti_stages_new();
    bpe->opening_ids = g_array_sized_new(false, false, sizeof(uint32_t), 1);
    bpe->closing_ids = g_array_sized_new(false, false, sizeof(uint32_t), 1);

    g_autoptr(json_t) root = tutti_document_load(bpe->path, 0, error);
    if (root == NULL)
        return NULL;
    if (!read_members(bpe, root, error)) {
        g_prefix_error(error, "%s: ", bpe->path);
        return NULL;
    }
    return tutti_bpe_read_config(bpe, error) ? g_steal_pointer(&bpe) : NULL;
}

void tutti_bpe_free(tutti_bpe *bpe)
{
    if (bpe == NULL)
        return;
    g_free(bpe->path);
    g_free(bpe->folder);
    tutti_vocabulary_free(bpe->vocabulary);
    g_hash_table_unref(bpe->added_ids);
    g_array_unref(bpe->stages);
    g_array_unref(bpe->opening_ids);
    g_array_unref(bpe->closing_ids);
    g_free(bpe);
}

uint32_t tutti_bpe_id_of(const tutti_bpe *bpe, tutti_utf8 token)
{
    const GString key = {(char *)token.start, tutti_utf8_bytes(token)};
    const uint32_t added = GPOINTER_TO_UINT(g_hash_table_lookup(bpe->added_ids, &key));
    return added != 0 ? added - 1 : tutti_vocabulary_find(bpe->vocabulary, token);
}

bool tutti_bpe_find_token(const tutti_bpe *bpe, const char *token, uint32_t *id, GError **error)
{
    const uint32_t found = tutti_bpe_id_of(bpe, tutti_utf8_until_zero(token));
    if (found != TUTTI_NO_TOKEN) {
        *id = found;
        return true;
    }
    g_autofree char *valid = g_utf8_make_valid(token, -1);
    g_autofree char *quoted = tutti_document_quote(tutti_utf8_until_zero(valid));
    return tutti_refuse(error, "%s: there is no token %s", bpe->path, quoted);
}

uint32_t tutti_bpe_id_count(const tutti_bpe *bpe)
{
    return bpe->id_count;
}
