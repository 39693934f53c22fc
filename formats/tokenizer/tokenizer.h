#pragma once

/* Text to token ids, by a `tokenizer.json` of the BPE kind. The ids equal those of the `tokenizers`
 * library; a file that asks for anything else is refused by name. */

#include "base/error.h"

#include <stdint.h>

/* Read-only once loaded, so any number of threads may share one. */
typedef struct tutti_bpe tutti_bpe;
/* One thread's buffers and its cache of words. It must not outlive its tutti_bpe. */
typedef struct tutti_bpe_encoder tutti_bpe_encoder;

#define TUTTI_BPE_NO_LIMIT SIZE_MAX

typedef struct {
    /* As `truncation=True, max_length=N` of transformers: special tokens count, and are kept. */
    size_t ids_max;
    /* As `add_special_tokens=False`. */
    bool is_bare;
} tutti_bpe_options;

/* `path` is a tokenizer.json, or a model's folder that holds one. */
tutti_bpe *tutti_bpe_load(const char *path, GError **error);
void tutti_bpe_free(tutti_bpe *bpe);

/* The EOS that tokenizer_config.json, special_tokens_map.json or config.json name beside the file.
 */
bool tutti_bpe_find_eos(const tutti_bpe *bpe, uint32_t *id, GError **error);
/* A token by its spelling in the file, such as "<|endoftext|>". */
bool tutti_bpe_find_token(const tutti_bpe *bpe, const char *token, uint32_t *id, GError **error);
/* One more than the highest id. */
uint32_t tutti_bpe_id_count(const tutti_bpe *bpe);

tutti_bpe_encoder *tutti_bpe_encoder_new(const tutti_bpe *bpe);
void tutti_bpe_encoder_free(tutti_bpe_encoder *encoder);

/* The ids of a text, which may hold zeros. They last until the encoder's next call. Null with an
 * error for text that is not UTF-8 or passes a limit; the encoder stays usable. */
const uint32_t *tutti_bpe_encode(tutti_bpe_encoder *encoder, const char *text, size_t length,
                                 tutti_bpe_options options, size_t *count, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_bpe, tutti_bpe_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_bpe_encoder, tutti_bpe_encoder_free)
