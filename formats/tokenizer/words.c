#include "formats/tokenizer/words.h"

#include "formats/tokenizer/merge.h"

#include <string.h>
#include <xxhash.h>

#define WORD_BYTES_MAX (16U << 20)
#define UNCUT_WORD_BYTES_MAX 32U
#define CACHED_WORD_BYTES_MAX 256U
#define CACHE_SLOT_BITS 18
#define CACHE_STORE_IDS (2U << 20)

/* A word of up to eight bytes is known by its key and length. A longer one's key is a hash, and its
 * bytes follow its ids in the store. */
typedef struct {
    uint64_t key;
    uint16_t length, count;
    uint32_t value; /* a short word's only id, or else a place in the store */
} cache_slot;

struct tutti_words {
    const tutti_vocabulary *vocabulary;
    bool is_byte_level, has_affixes;
    GString *spelling;
    cache_slot *slots; /* a word has one, and evicts what is there */
    uint32_t *store;
    size_t stored;
};

tutti_words *tutti_words_new(const tutti_vocabulary *vocabulary, bool is_byte_level)
{
    tutti_words *words = g_new(tutti_words, 1);
    *words = (tutti_words){
        .vocabulary = vocabulary,
        .is_byte_level = is_byte_level,
        .has_affixes = vocabulary->prefix->len + vocabulary->suffix->len > 0,
        .spelling = g_string_new(NULL),
        .slots = g_new0(cache_slot, 1U << CACHE_SLOT_BITS),
        .store = g_new(uint32_t, CACHE_STORE_IDS),
    };
    return words;
}

void tutti_words_free(tutti_words *words)
{
    g_string_free(words->spelling, true);
    g_free(words->slots);
    g_free(words->store);
    g_free(words);
}

static inline gunichar take_letter(const tutti_words *self, const char **at)
{
    return self->is_byte_level ? tutti_byte_letter((uint8_t)*(*at)++) : tutti_utf8_take(at);
}

static inline uint32_t listed_id(const tutti_vocabulary *vocabulary, gunichar letter)
{
    return letter < TUTTI_LISTED_LETTERS ? vocabulary->letter_ids[letter] : TUTTI_NO_TOKEN;
}

static tutti_utf8 spell_letter(tutti_words *self, gunichar letter, bool is_first, bool is_last)
{
    g_string_truncate(self->spelling, 0);
    if (!is_first)
        tutti_utf8_append(self->spelling, tutti_utf8_of(self->vocabulary->prefix));
    g_string_append_unichar(self->spelling, letter);
    if (is_last)
        tutti_utf8_append(self->spelling, tutti_utf8_of(self->vocabulary->suffix));
    return tutti_utf8_of(self->spelling);
}

/* Adds all of the bytes' tokens, or none. */
static bool add_bytes(const tutti_vocabulary *vocabulary, tutti_utf8 letter, tutti_id_list *list)
{
    uint32_t *ids = tutti_id_list_reserve(list, tutti_utf8_bytes(letter));
    for (const char *at = letter.start; at < letter.end; at++) {
        *ids = vocabulary->byte_ids[(uint8_t)*at];
        if (*ids++ == TUTTI_NO_TOKEN)
            return false;
    }
    list->count += tutti_utf8_bytes(letter);
    return true;
}

/* As in the library, an unknown letter's id waits for the next known letter, and so comes after any
 * fallback bytes between them. Without an unk_token, such a letter is dropped. */
static bool add_letters(tutti_words *self, tutti_utf8 word, tutti_id_list *list, GError **error)
{
    const tutti_vocabulary *vocabulary = self->vocabulary;
    bool owes_unknown = false;
    for (const char *at = word.start; at < word.end;) {
        const bool is_first = at == word.start;
        const gunichar letter = take_letter(self, &at);
        uint32_t id = self->has_affixes ? TUTTI_NO_TOKEN : listed_id(vocabulary, letter);
        if (id == TUTTI_NO_TOKEN) {
            const tutti_utf8 spelt = spell_letter(self, letter, is_first, at == word.end);
            id = tutti_vocabulary_find(vocabulary, spelt);
            if (id == TUTTI_NO_TOKEN &&
                (add_bytes(vocabulary, spelt, list) || !vocabulary->names_unknown))
                continue;
        }
        if (owes_unknown && (id != TUTTI_NO_TOKEN || !vocabulary->fuses_unknown))
            tutti_id_list_add(list, vocabulary->unknown_id);
        owes_unknown = id == TUTTI_NO_TOKEN;
        if (!owes_unknown)
            tutti_id_list_add(list, id);
        else if (vocabulary->unknown_id == TUTTI_NO_TOKEN)
            return tutti_refuse(error, "the vocabulary has neither U+%04X nor its unk_token",
                                letter);
    }
    if (owes_unknown)
        tutti_id_list_add(list, vocabulary->unknown_id);
    return true;
}

static uint32_t find_whole(tutti_words *self, tutti_utf8 word)
{
    if (self->is_byte_level) {
        tutti_spell_bytes(word, g_string_truncate(self->spelling, 0));
        word = tutti_utf8_of(self->spelling);
    }
    return tutti_vocabulary_find(self->vocabulary, word);
}

static bool encode_afresh(tutti_words *self, tutti_utf8 word, tutti_id_list *list, GError **error)
{
    if (tutti_utf8_bytes(word) > WORD_BYTES_MAX)
        return tutti_refuse(error, "a word is longer than the limit of %u bytes", WORD_BYTES_MAX);
    const uint32_t id = self->vocabulary->ignores_merges ? find_whole(self, word) : TUTTI_NO_TOKEN;
    if (id != TUTTI_NO_TOKEN) {
        tutti_id_list_add(list, id);
        return true;
    }
    const size_t first = list->count;
    if (!add_letters(self, word, list, error))
        return false;
    list->count = first + tutti_merge_all(self->vocabulary, list->ids + first, list->count - first);
    return true;
}

static inline uint64_t key_of(const char *word, size_t length)
{
    const uint8_t *bytes = (const uint8_t *)word;
    if (length > sizeof(uint64_t))
        return XXH3_64bits(word, length);
    if (length < sizeof(uint32_t))
        return (uint64_t)bytes[0] << 16 | (uint64_t)bytes[length / 2] << 8 | bytes[length - 1];
    uint32_t head = 0, tail = 0;
    memcpy(&head, word, sizeof head);
    memcpy(&tail, word + length - sizeof tail, sizeof tail);
    return (uint64_t)head << 32 | tail;
}

static void remember(tutti_words *self, cache_slot *slot, uint64_t key, tutti_utf8 word,
                     const uint32_t *ids, size_t count)
{
    const size_t length = tutti_utf8_bytes(word), size = count + length / sizeof *ids + 1;
    if (count == 1 && length <= sizeof key) {
        *slot = (cache_slot){key, (uint16_t)length, 1, ids[0]};
        return;
    }
    if (self->stored + size > CACHE_STORE_IDS) {
        memset(self->slots, 0, sizeof *slot << CACHE_SLOT_BITS);
        self->stored = 0;
    }
    *slot = (cache_slot){key, (uint16_t)length, (uint16_t)count, (uint32_t)self->stored};
    memcpy(self->store + self->stored, ids, count * sizeof *ids);
    memcpy(self->store + self->stored + count, word.start, length);
    self->stored += size;
}

static inline bool encode_cached(tutti_words *self, tutti_utf8 word, tutti_id_list *list,
                                 GError **error)
{
    const size_t length = tutti_utf8_bytes(word), first = list->count;
    if (length > CACHED_WORD_BYTES_MAX)
        return encode_afresh(self, word, list, error);
    const uint64_t key = key_of(word.start, length);
    cache_slot *slot = &self->slots[tutti_slot_of(key + (length << 24), CACHE_SLOT_BITS)];
    const bool is_short = length <= sizeof key;
    if (slot->key != key || slot->length != length ||
        (!is_short && memcmp(self->store + slot->value + slot->count, word.start, length) != 0)) {
        if (!encode_afresh(self, word, list, error))
            return false;
        remember(self, slot, key, word, list->ids + first, list->count - first);
    } else if (is_short && slot->count == 1) {
        tutti_id_list_add(list, slot->value);
    } else {
        memcpy(tutti_id_list_reserve(list, slot->count), self->store + slot->value,
               slot->count * sizeof *list->ids);
        list->count += slot->count;
    }
    return true;
}

/* The first place between two known letters that no merge joins. What lies before it has the same
 * ids alone, so even a tokenizer that takes a whole text for one word can use the cache. */
static const char *find_seam(const tutti_words *self, tutti_utf8 word)
{
    const tutti_vocabulary *vocabulary = self->vocabulary;
    const char *at = word.start;
    for (gunichar left = take_letter(self, &at); at < word.end;) {
        const char *seam = at;
        const gunichar right = take_letter(self, &at);
        const size_t bond = tutti_bond_of(left, right);
        if ((vocabulary->bonds[bond / 8] >> bond % 8 & 1) == 0 &&
            listed_id(vocabulary, left) != TUTTI_NO_TOKEN &&
            listed_id(vocabulary, right) != TUTTI_NO_TOKEN)
            return seam;
        left = right;
    }
    return word.end;
}

bool tutti_words_encode(tutti_words *words, tutti_utf8 word, size_t enough, tutti_id_list *list,
                        GError **error)
{
    if (tutti_utf8_bytes(word) <= UNCUT_WORD_BYTES_MAX || words->has_affixes ||
        words->vocabulary->ignores_merges)
        return encode_cached(words, word, list, error);
    while (word.start < word.end && list->count < enough) {
        const char *seam = find_seam(words, word);
        if (!encode_cached(words, (tutti_utf8){word.start, seam}, list, error))
            return false;
        word.start = seam;
    }
    return true;
}
