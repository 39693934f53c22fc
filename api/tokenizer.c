/* The public types are never defined: they are other names for those of formats/tokenizer. */
#include "formats/tokenizer/tokenizer.h"
#include "api/api.h"

#include <tutti/tokenizer.h>

tutti_status tutti_tokenizer_load(const char *path, tutti_tokenizer **tokenizer, tutti_error *error)
{
    g_autoptr(GError) cause = NULL;
    if (tutti_api_require(tokenizer, &cause))
        *tokenizer = tutti_api_require(path, &cause) ? (void *)tutti_bpe_load(path, &cause) : NULL;
    return tutti_api_return(cause, error);
}

void tutti_tokenizer_free(tutti_tokenizer *tokenizer)
{
    tutti_bpe_free((tutti_bpe *)tokenizer);
}

tutti_status tutti_tokenizer_find_eos(const tutti_tokenizer *tokenizer, uint32_t *id,
                                      tutti_error *error)
{
    g_autoptr(GError) cause = NULL;
    if (tutti_api_require(tokenizer, &cause) && tutti_api_require(id, &cause))
        tutti_bpe_find_eos((const tutti_bpe *)tokenizer, id, &cause);
    return tutti_api_return(cause, error);
}

tutti_status tutti_tokenizer_find_token(const tutti_tokenizer *tokenizer, const char *token,
                                        uint32_t *id, tutti_error *error)
{
    g_autoptr(GError) cause = NULL;
    if (tutti_api_require(tokenizer, &cause) && tutti_api_require(token, &cause) &&
        tutti_api_require(id, &cause))
        tutti_bpe_find_token((const tutti_bpe *)tokenizer, token, id, &cause);
    return tutti_api_return(cause, error);
}

uint32_t tutti_tokenizer_id_count(const tutti_tokenizer *tokenizer)
{
    return tokenizer != NULL ? tutti_bpe_id_count((const tutti_bpe *)tokenizer) : 0;
}

tutti_status tutti_encoder_new(const tutti_tokenizer *tokenizer, tutti_encoder **encoder,
                               tutti_error *error)
{
    g_autoptr(GError) cause = NULL;
    if (tutti_api_require(encoder, &cause))
        *encoder = tutti_api_require(tokenizer, &cause)
                       ? (void *)tutti_bpe_encoder_new((const tutti_bpe *)tokenizer)
                       : NULL;
    return tutti_api_return(cause, error);
}

void tutti_encoder_free(tutti_encoder *encoder)
{
    tutti_bpe_encoder_free((tutti_bpe_encoder *)encoder);
}

static tutti_bpe_options options_of(const tutti_encode_options *options)
{
    if (options == NULL)
        return (tutti_bpe_options){TUTTI_BPE_NO_LIMIT};
    return (tutti_bpe_options){options->max_length != 0 ? options->max_length : TUTTI_BPE_NO_LIMIT,
                               options->omits_special_tokens};
}

tutti_status tutti_encode(tutti_encoder *encoder, const char *text, size_t text_bytes,
                          const tutti_encode_options *options, tutti_token_ids *ids,
                          tutti_error *error)
{
    g_autoptr(GError) cause = NULL;
    if (!tutti_api_require(ids, &cause))
        return tutti_api_return(cause, error);
    *ids = (tutti_token_ids){0};
    if (tutti_api_require(encoder, &cause) && (text_bytes == 0 || tutti_api_require(text, &cause)))
        ids->ids = tutti_bpe_encode((tutti_bpe_encoder *)encoder, text, text_bytes,
                                    options_of(options), &ids->count, &cause);
    return tutti_api_return(cause, error);
}
