/* The files that transformers keeps beside a tokenizer.json. */
#include "formats/tokenizer/parts.h"

#define TOKENIZER_CONFIG "tokenizer_config.json"
#define TOKENS_MAP "special_tokens_map.json"
#define MODEL_CONFIG "config.json"

/* An absent file reads as an empty object. */
static json_t *load_beside(const tutti_bpe *bpe, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(bpe->folder, name, NULL);
    /* A model_max_length is often 10^30. */
    return g_file_test(path, G_FILE_TEST_EXISTS)
               ? tutti_document_load(path, JSON_DECODE_INT_AS_REAL, error)
               : json_object();
}

static bool read_settings(tutti_bpe *bpe, const json_t *config, GError **error)
{
    static const char *const sides[] = {"right", "left", NULL};
    unsigned side = bpe->truncates_left;
    if (tutti_document_get(config, "truncation_side") != NULL &&
        !tutti_document_choice(config, "truncation_side", sides, &side, error))
        return false;
    bpe->truncates_left = side == 1;
    return !json_is_true(json_object_get(config, "split_special_tokens")) ||
           tutti_refuse(error, "'split_special_tokens' is not supported");
}

bool tutti_bpe_read_config(tutti_bpe *bpe, GError **error)
{
    g_autoptr(json_t) config = load_beside(bpe, TOKENIZER_CONFIG, error);
    if (config == NULL)
        return false;
    if (read_settings(bpe, config, error))
        return true;
    g_prefix_error(error, "%s/" TOKENIZER_CONFIG ": ", bpe->folder);
    return false;
}

/* It is a text, or an object that holds one. */
static const char *eos_in(const json_t *settings)
{
    const json_t *token = json_object_get(settings, "eos_token");
    return json_string_value(json_is_object(token) ? json_object_get(token, "content") : token);
}

/* GPT-2 and RoBERTa name their EOS only in the model's own settings. */
static bool find_eos_of_model(const tutti_bpe *bpe, uint32_t *id, GError **error)
{
    g_autoptr(json_t) config = load_beside(bpe, MODEL_CONFIG, error);
    if (config == NULL)
        return false;
    const json_t *number = json_object_get(config, "eos_token_id");
    const double value = json_is_real(number) ? json_real_value(number) : -1;
    if (value < 0 || value >= bpe->id_count || value != (uint32_t)value)
        return tutti_refuse(error,
                            "%s: no " TOKENIZER_CONFIG ", " TOKENS_MAP " or " MODEL_CONFIG
                            " beside it names one EOS token",
                            bpe->path);
    *id = (uint32_t)value;
    return true;
}

bool tutti_bpe_find_eos(const tutti_bpe *bpe, uint32_t *id, GError **error)
{
    g_autoptr(json_t) config = load_beside(bpe, TOKENIZER_CONFIG, error);
    g_autoptr(json_t) map = config != NULL ? load_beside(bpe, TOKENS_MAP, error) : NULL;
    if (map == NULL)
        return false;
    /* As in transformers, the map prevails over a config of the older kind. */
    const bool is_newer = json_object_get(config, "added_tokens_decoder") != NULL;
    const char *token = eos_in(is_newer ? config : map);
    if (token == NULL)
        token = eos_in(is_newer ? map : config);
    return token != NULL ? tutti_bpe_find_token(bpe, token, id, error)
                         : find_eos_of_model(bpe, id, error);
}
