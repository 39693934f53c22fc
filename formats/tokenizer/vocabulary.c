#include "formats/tokenizer/vocabulary.h"

#include <string.h>
#include <xxhash.h>

#define MERGES_MAX ((1U << TUTTI_MERGE_RANK_BITS) - 1)

/* At most half of the slots are used. */
static void *new_slots(size_t count, size_t slot_bytes, unsigned *bits)
{
    *bits = g_bit_storage(count) + 1;
    return memset(g_malloc(slot_bytes << *bits), 0xff, slot_bytes << *bits);
}

static tutti_token_slot *token_slot(const tutti_vocabulary *self, tutti_utf8 token)
{
    const size_t length = tutti_utf8_bytes(token), mask = ((size_t)1 << self->token_slot_bits) - 1;
    for (size_t index = XXH3_64bits(token.start, length);; index++) {
        tutti_token_slot *slot = &self->tokens[index & mask];
        if (slot->id == TUTTI_NO_TOKEN ||
            (slot->length == length &&
             memcmp(self->spellings->str + slot->start, token.start, length) == 0))
            return slot;
    }
}

uint32_t tutti_vocabulary_find(const tutti_vocabulary *vocabulary, tutti_utf8 token)
{
    return token_slot(vocabulary, token)->id;
}

static bool find_known(const tutti_vocabulary *self, tutti_utf8 token, uint32_t *id, GError **error)
{
    *id = tutti_vocabulary_find(self, token);
    if (*id != TUTTI_NO_TOKEN)
        return true;
    g_autofree char *quoted = tutti_document_quote(token);
    return tutti_refuse(error, "%s is not in the vocabulary", quoted);
}

static void add_token(tutti_vocabulary *self, const char *key, uint32_t id)
{
    const size_t start = self->spellings->len;
    tutti_document_append_key(self->spellings, key);
    const tutti_utf8 token = {self->spellings->str + start, tutti_utf8_of(self->spellings).end};
    *token_slot(self, token) =
        (tutti_token_slot){(uint32_t)start, (uint32_t)tutti_utf8_bytes(token), id};
    self->token_count++;
    self->id_count = MAX(self->id_count, id + 1);

    const char *after = token.start;
    const gunichar letter = tutti_utf8_take(&after);
    if (after == token.end && letter < TUTTI_LISTED_LETTERS)
        self->letter_ids[letter] = id;
}

static bool read_tokens(tutti_vocabulary *self, json_t *tokens, GError **error)
{
    if (!json_is_object(tokens))
        return tutti_refuse(error, "'vocab' must be an object");
    self->tokens =
        new_slots(json_object_size(tokens), sizeof *self->tokens, &self->token_slot_bits);
    g_autofree bool *is_taken = g_new0(bool, TUTTI_TOKEN_IDS_MAX);
    for (void *each = json_object_iter(tokens); each != NULL;
         each = json_object_iter_next(tokens, each)) {
        uint32_t id = 0;
        if (!tutti_document_id(json_object_iter_value(each), &id, error)) {
            g_prefix_error(error, "entry %u of 'vocab': ", self->token_count + 1);
            return false;
        }
        if (is_taken[id])
            return tutti_refuse(error, "two tokens have the id %u", id);
        is_taken[id] = true;
        add_token(self, json_object_iter_key(each), id);
    }
    return true;
}

/* A merge is ["a", "b"], or in older files "a b". */
static bool read_pair(const json_t *merge, tutti_utf8 *left, tutti_utf8 *right, GError **error)
{
    *left = tutti_document_string(json_array_get(merge, 0));
    *right = tutti_document_string(json_array_get(merge, 1));
    const tutti_utf8 line = tutti_document_string(merge);
    const char *space = memchr(line.start, ' ', tutti_utf8_bytes(line));
    if (space != NULL && space == memrchr(line.start, ' ', tutti_utf8_bytes(line))) {
        *left = (tutti_utf8){line.start, space};
        *right = (tutti_utf8){space + 1, line.end};
    }
    return (json_array_size(merge) <= 2 && left->start < left->end && right->start < right->end) ||
           tutti_refuse(error, "it must be two tokens");
}

static bool read_merge(tutti_vocabulary *self, const json_t *merge, uint32_t rank, GString *joined,
                       GError **error)
{
    tutti_utf8 left, right;
    uint32_t left_id = 0, right_id = 0;
    if (!read_pair(merge, &left, &right, error) || !find_known(self, left, &left_id, error) ||
        !find_known(self, right, &right_id, error))
        return false;
    if (tutti_utf8_bytes(right) <= self->prefix->len ||
        memcmp(right.start, self->prefix->str, self->prefix->len) != 0)
        return tutti_refuse(error, "its second token lacks the continuing_subword_prefix");
    right.start += self->prefix->len;
    tutti_utf8_append(g_string_truncate(joined, 0), left);
    tutti_utf8_append(joined, right);
    if (!find_known(self, tutti_utf8_of(joined), &self->merged_ids[rank], error))
        return false;

    const uint64_t key = tutti_pair_key(left_id, right_id);
    *tutti_vocabulary_merge_slot(self, key) = key << TUTTI_MERGE_RANK_BITS | rank;
    const char *last = tutti_utf8_previous(left.end);
    const size_t bond = tutti_bond_of(tutti_utf8_take(&last), tutti_utf8_take(&right.start));
    self->bonds[bond / 8] |= 1U << bond % 8;
    return true;
}

static bool read_merges(tutti_vocabulary *self, const json_t *merges, GError **error)
{
    const size_t count = json_array_size(merges);
    if (!json_is_array(merges) || count > MERGES_MAX)
        return tutti_refuse(error, "'merges' must be a list of at most %u", MERGES_MAX);
    self->merges = new_slots(count, sizeof *self->merges, &self->merge_slot_bits);
    self->merged_ids = g_new(uint32_t, count);
    g_autoptr(GString) joined = g_string_new(NULL);
    for (uint32_t rank = 0; rank < count; rank++) {
        const json_t *merge = json_array_get(merges, rank);
        if (!g_str_has_prefix(tutti_document_string(merge).start, "#version") &&
            !read_merge(self, merge, rank, joined, error)) {
            g_prefix_error(error, "merge %u: ", rank + 1);
            return false;
        }
    }
    return true;
}

/* Older files give no type, and the library then goes by the members. */
static bool check_kind(const json_t *model, GError **error)
{
    static const char *const kinds[] = {"BPE", NULL};
    unsigned kind = 0;
    if (!json_is_object(model))
        return tutti_refuse(error, "it is missing, so this is not a tokenizer.json");
    if (json_object_get(model, "type") != NULL)
        return tutti_document_choice(model, "type", kinds, &kind, error);
    if (json_object_get(model, "merges") != NULL)
        return true;
    const char *name =
        json_object_get(model, "max_input_chars_per_word") ? "WordPiece" : "WordLevel";
    return tutti_refuse(error, "the type '%s' is not supported, only BPE",
                        json_is_array(json_object_get(model, "vocab")) ? "Unigram" : name);
}

static bool read_affix(const json_t *model, const char *key, GString *affix, GError **error)
{
    tutti_utf8 text;
    if (tutti_document_get(model, key) == NULL)
        return true;
    if (!tutti_document_text(model, key, &text, error))
        return false;
    tutti_utf8_append(affix, text);
    return tutti_utf8_bytes(text) <= TUTTI_AFFIX_BYTES_MAX ||
           tutti_refuse(error, "'%s' is longer than the limit of %u bytes", key,
                        TUTTI_AFFIX_BYTES_MAX);
}

static bool read_options(tutti_vocabulary *self, const json_t *model, GError **error)
{
    const json_t *dropout = tutti_document_get(model, "dropout");
    if (dropout != NULL && (!json_is_number(dropout) || json_number_value(dropout) != 0))
        return tutti_refuse(error, "'dropout' is not supported, as it makes the ids random");
    return read_affix(model, "continuing_subword_prefix", self->prefix, error) &&
           read_affix(model, "end_of_word_suffix", self->suffix, error) &&
           tutti_document_flag(model, "fuse_unk", &self->fuses_unknown, error) &&
           tutti_document_flag(model, "ignore_merges", &self->ignores_merges, error);
}

static bool read_fallbacks(tutti_vocabulary *self, const json_t *model, GError **error)
{
    bool falls_back = false;
    if (!tutti_document_flag(model, "byte_fallback", &falls_back, error))
        return false;
    for (unsigned byte = 0; byte < 256; byte++) {
        char token[sizeof "<0xFF>"];
        const tutti_utf8 text = {token, token + g_snprintf(token, sizeof token, "<0x%02X>", byte)};
        self->byte_ids[byte] = falls_back ? tutti_vocabulary_find(self, text) : TUTTI_NO_TOKEN;
    }
    tutti_utf8 unknown;
    self->unknown_id = TUTTI_NO_TOKEN;
    self->names_unknown = tutti_document_get(model, "unk_token") != NULL;
    if (!self->names_unknown)
        return true;
    if (!tutti_document_text(model, "unk_token", &unknown, error))
        return false;
    self->unknown_id = tutti_vocabulary_find(self, unknown);
    return true;
}

tutti_vocabulary *tutti_vocabulary_read(const json_t *model, GError **error)
{
    g_autoptr(tutti_vocabulary) self = g_new0(tutti_vocabulary, 1);
    self->spellings = g_string_new(NULL);
    self->prefix = g_string_new(NULL);
    self->suffix = g_string_new(NULL);
    memset(self->letter_ids, 0xff, sizeof self->letter_ids);
    if (check_kind(model, error) && read_options(self, model, error) &&
        read_tokens(self, json_object_get(model, "vocab"), error) &&
        read_merges(self, json_object_get(model, "merges"), error) &&
        read_fallbacks(self, model, error))
        return g_steal_pointer(&self);
    return NULL;
}

void tutti_vocabulary_free(tutti_vocabulary *vocabulary)
{
    if (vocabulary == NULL)
        return;
    g_string_free(vocabulary->spellings, true);
    g_string_free(vocabulary->prefix, true);
    g_string_free(vocabulary->suffix, true);
    g_free(vocabulary->tokens);
    g_free(vocabulary->merges);
    g_free(vocabulary->merged_ids);
    g_free(vocabulary);
}
