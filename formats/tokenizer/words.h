/* Words to ids, with a cache of a fixed size. For one thread. */
#pragma once

#include "formats/tokenizer/vocabulary.h"

typedef struct {
    uint32_t *ids;
    size_t count, capacity;
} tutti_id_list;

/* Where `more` ids can be written, past the count. */
static inline uint32_t *tutti_id_list_reserve(tutti_id_list *list, size_t more)
{
    if (list->count + more > list->capacity) {
        list->capacity = 2 * (list->count + more);
        list->ids = g_renew(uint32_t, list->ids, list->capacity);
    }
    return list->ids + list->count;
}

static inline void tutti_id_list_add(tutti_id_list *list, uint32_t id)
{
    *tutti_id_list_reserve(list, 1) = id;
    list->count++;
}

typedef struct tutti_words tutti_words;

/* With `is_byte_level`, a word's letters are those that spell its bytes. */
tutti_words *tutti_words_new(const tutti_vocabulary *vocabulary, bool is_byte_level);
void tutti_words_free(tutti_words *words);

/* Appends the ids of a word that is not empty. It may stop once the list has `enough`. */
bool tutti_words_encode(tutti_words *words, tutti_utf8 word, size_t enough, tutti_id_list *list,
                        GError **error);
