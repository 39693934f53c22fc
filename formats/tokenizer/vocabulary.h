/* The "model" of a tokenizer.json: its tokens, and the merges that make them. */
#pragma once

#include "formats/tokenizer/document.h"

#define TUTTI_NO_TOKEN UINT32_MAX
#define TUTTI_NO_MERGE UINT32_MAX
#define TUTTI_MERGE_RANK_BITS (64 - 2 * TUTTI_TOKEN_ID_BITS)
#define TUTTI_LISTED_LETTERS 0x10000U
#define TUTTI_BOND_BITS 20
#define TUTTI_AFFIX_BYTES_MAX 16U

typedef struct {
    uint32_t start, length, id;
} tutti_token_slot;

typedef struct {
    /* Both tables have open addressing, and an empty slot is all ones. */
    GString *spellings;
    tutti_token_slot *tokens;
    unsigned token_slot_bits;
    uint32_t token_count, id_count;
    uint64_t *merges; /* the left id, the right id and the rank */
    unsigned merge_slot_bits;
    uint32_t *merged_ids; /* by rank */

    uint32_t letter_ids[TUTTI_LISTED_LETTERS];
    uint32_t byte_ids[256]; /* of <0x00> to <0xFF>, with byte_fallback */
    uint32_t unknown_id;
    bool names_unknown; /* the vocabulary may still lack it */
    GString *prefix, *suffix;
    bool fuses_unknown, ignores_merges;
    /* A bit, by hash, for each two letters that some merge puts side by side. */
    uint8_t bonds[1U << TUTTI_BOND_BITS >> 3];
} tutti_vocabulary;

tutti_vocabulary *tutti_vocabulary_read(const json_t *model, GError **error);
void tutti_vocabulary_free(tutti_vocabulary *vocabulary);

uint32_t tutti_vocabulary_find(const tutti_vocabulary *vocabulary, tutti_utf8 token);

static inline size_t tutti_slot_of(uint64_t key, unsigned bits)
{
    return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

static inline uint64_t tutti_pair_key(uint32_t left, uint32_t right)
{
    return (uint64_t)left << TUTTI_TOKEN_ID_BITS | right;
}

/* Where a pair's merge is, or would be. */
static inline uint64_t *tutti_vocabulary_merge_slot(const tutti_vocabulary *self, uint64_t key)
{
    size_t slot = tutti_slot_of(key, self->merge_slot_bits);
    while (self->merges[slot] >> TUTTI_MERGE_RANK_BITS != key && self->merges[slot] != UINT64_MAX)
        slot = (slot + 1) & (((size_t)1 << self->merge_slot_bits) - 1);
    return &self->merges[slot];
}

static inline uint32_t tutti_vocabulary_rank(const tutti_vocabulary *self, uint32_t left,
                                             uint32_t right)
{
    const uint64_t merge = *tutti_vocabulary_merge_slot(self, tutti_pair_key(left, right));
    return merge != UINT64_MAX ? merge & ((1U << TUTTI_MERGE_RANK_BITS) - 1) : TUTTI_NO_MERGE;
}

static inline size_t tutti_bond_of(gunichar left, gunichar right)
{
    return tutti_slot_of(tutti_pair_key(left, right), TUTTI_BOND_BITS);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_vocabulary, tutti_vocabulary_free)
