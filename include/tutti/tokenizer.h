/* Text to token ids, by a tokenizer.json of the BPE kind. The ids equal those of Hugging Face's
 * `tokenizers` library. A file that asks for anything else is refused by name. */
#ifndef TUTTI_TOKENIZER_H
#define TUTTI_TOKENIZER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <tutti/base.h>

/* It never changes, so any number of threads may share one. */
typedef struct tutti_tokenizer tutti_tokenizer;

/* `path` is a tokenizer.json, or a model's folder that holds one. */
TUTTI_API tutti_status tutti_tokenizer_load(const char *path, tutti_tokenizer **tokenizer,
                                            tutti_error *error);
/* Free its encoders first. It takes null, too. */
TUTTI_API void tutti_tokenizer_free(tutti_tokenizer *tokenizer);

/* The end-of-sequence token, as tokenizer_config.json, special_tokens_map.json or config.json name
 * it beside the file. It reads them in each call. */
TUTTI_API tutti_status tutti_tokenizer_find_eos(const tutti_tokenizer *tokenizer, uint32_t *id,
                                                tutti_error *error);
/* A token by its spelling in the file, such as "<|endoftext|>". */
TUTTI_API tutti_status tutti_tokenizer_find_token(const tutti_tokenizer *tokenizer,
                                                  const char *token, uint32_t *id,
                                                  tutti_error *error);
/* One more than the highest id; 0 for null. */
TUTTI_API uint32_t tutti_tokenizer_id_count(const tutti_tokenizer *tokenizer);

/* One thread's buffers and its cache of words. Keep it from text to text. */
typedef struct tutti_encoder tutti_encoder;

/* The encoder keeps a pointer to the tokenizer. */
TUTTI_API tutti_status tutti_encoder_new(const tutti_tokenizer *tokenizer, tutti_encoder **encoder,
                                         tutti_error *error);
/* It takes null, too. */
TUTTI_API void tutti_encoder_free(tutti_encoder *encoder);

/* Zero is the default of every field. */
typedef struct tutti_encode_options {
    /* As `truncation=True, max_length=N` of transformers: the special tokens count, and are kept.
     * With 0 there is no limit. */
    size_t max_length;
    bool omits_special_tokens; /* as `add_special_tokens=False` */
} tutti_encode_options;

/* They belong to the encoder, and last until its next call. */
typedef struct tutti_token_ids {
    size_t count;
    const uint32_t *ids;
} tutti_token_ids;

/* The text is UTF-8, and may hold zeros. `options` may be null. After a failure there are no ids,
 * and the encoder can still be used. */
TUTTI_API tutti_status tutti_encode(tutti_encoder *encoder, const char *text, size_t text_bytes,
                                    const tutti_encode_options *options, tutti_token_ids *ids,
                                    tutti_error *error);

#endif
