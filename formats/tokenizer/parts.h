/* What a loaded tokenizer is made of. */
#pragma once

#include "formats/tokenizer/stage.h"
#include "formats/tokenizer/tokenizer.h"
#include "formats/tokenizer/vocabulary.h"

struct tutti_bpe {
    char *path, *folder;
    tutti_vocabulary *vocabulary;
    GHashTable *added_ids; /* from GString to one more than the id */
    uint32_t id_count;
    GArray *stages;
    bool is_byte_level; /* in place of a last stage that spells bytes */
    GArray *opening_ids, *closing_ids;
    bool truncates_left;
};

/* Each reads the member of that name. The added tokens go around the normalizer's stages. */
bool tutti_bpe_read_added_tokens(tutti_bpe *bpe, const json_t *tokens, GError **error);
bool tutti_bpe_read_post_processor(tutti_bpe *bpe, const json_t *processor, GError **error);

/* Applies the tokenizer_config.json beside the file, if there is one. */
bool tutti_bpe_read_config(tutti_bpe *bpe, GError **error);

/* Among the added tokens, and then the vocabulary; or TUTTI_NO_TOKEN. */
uint32_t tutti_bpe_id_of(const tutti_bpe *bpe, tutti_utf8 token);
