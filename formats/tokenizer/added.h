/* Added tokens, which are found in a text before it is cut into words. */
#pragma once

#include "formats/tokenizer/unicode.h"

typedef struct {
    GString *text; /* not empty */
    uint32_t id;
    bool strips_left, strips_right, is_single_word;
} tutti_added_token;

typedef struct tutti_added tutti_added;

/* Takes a list of tutti_added_token, and their texts. */
tutti_added *tutti_added_new(GArray *tokens);
void tutti_added_free(tutti_added *added);

/* A token whose text another has too, or null. */
const tutti_added_token *tutti_added_find_twin(const tutti_added *added);

typedef struct {
    tutti_utf8 text;
    const char *searched; /* where the search goes on */
    const char *taken;    /* the end of the last token, with the spaces that it strips */
} tutti_added_search;

typedef struct {
    tutti_utf8 before; /* plain text, perhaps empty */
    const tutti_added_token *token;
} tutti_added_match;

/* The next token, leftmost and then longest. After the last comes the rest of the text with none.
 * `steps_left` is as for tutti_pattern_find. */
tutti_added_match tutti_added_next(const tutti_added *added, tutti_added_search *search,
                                   int64_t *steps_left);
