#include "formats/tokenizer/added.h"

#include <string.h>

struct tutti_added {
    GArray *tokens; /* in bytewise order */
    const uint8_t *traits;
    tutti_kinds spaces, words;
    bool may_start[256][256]; /* by two bytes */
};

static int compare_tokens(const void *left, const void *right)
{
    const GString *first = ((const tutti_added_token *)left)->text;
    const GString *second = ((const tutti_added_token *)right)->text;
    const int order = memcmp(first->str, second->str, MIN(first->len, second->len));
    return order != 0 ? order : (first->len > second->len) - (first->len < second->len);
}

static const tutti_added_token *token_at(const tutti_added *self, guint index)
{
    return &g_array_index(self->tokens, tutti_added_token, index);
}

tutti_added *tutti_added_new(GArray *tokens)
{
    tutti_added *added = g_new0(tutti_added, 1);
    added->tokens = tokens;
    added->traits = tutti_unicode_traits();
    added->spaces = tutti_kinds_of_spaces();
    added->words = tutti_kinds_of_words();
    g_array_sort(tokens, compare_tokens);
    for (guint index = 0; index < tokens->len; index++) {
        const GString *text = token_at(added, index)->text;
        bool *seconds = added->may_start[(uint8_t)text->str[0]];
        if (text->len == 1)
            memset(seconds, true, sizeof added->may_start[0]);
        seconds[(uint8_t)text->str[1]] = true;
    }
    return added;
}

void tutti_added_free(tutti_added *added)
{
    for (guint index = 0; index < added->tokens->len; index++)
        g_string_free(token_at(added, index)->text, true);
    g_array_unref(added->tokens);
    g_free(added);
}

const tutti_added_token *tutti_added_find_twin(const tutti_added *added)
{
    for (guint index = 1; index < added->tokens->len; index++)
        if (compare_tokens(token_at(added, index - 1), token_at(added, index)) == 0)
            return token_at(added, index);
    return NULL;
}

/* The first of some tokens, all longer than `depth`, whose byte there is at least `byte`. */
static guint first_from(const tutti_added *self, guint low, guint high, size_t depth, unsigned byte)
{
    while (low < high) {
        const guint middle = low + (high - low) / 2;
        if ((uint8_t)token_at(self, middle)->text->str[depth] < byte)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const tutti_added_token *longest_at(const tutti_added *self, tutti_utf8 text,
                                           int64_t *steps_left)
{
    const tutti_added_token *longest = NULL;
    guint low = 0, high = self->tokens->len;
    for (size_t depth = 0; depth < tutti_utf8_bytes(text) && low < high; depth++) {
        const unsigned byte = (uint8_t)text.start[depth];
        low = first_from(self, low, high, depth, byte);
        high = first_from(self, low, high, depth, byte + 1);
        if (low < high && token_at(self, low)->text->len == depth + 1)
            longest = token_at(self, low++);
        --*steps_left;
    }
    return longest;
}

static bool is_of(const tutti_added *self, tutti_kinds kinds, const char *at)
{
    return tutti_kinds_have(kinds, self->traits[tutti_utf8_take(&at)]);
}

static bool touches_word(const tutti_added *self, tutti_utf8 text, tutti_utf8 found)
{
    return (found.start > text.start &&
            is_of(self, self->words, tutti_utf8_previous(found.start))) ||
           (found.end < text.end && is_of(self, self->words, found.end));
}

static tutti_utf8 with_spaces(const tutti_added *self, const tutti_added_search *search,
                              const tutti_added_token *token, tutti_utf8 found)
{
    if (token->strips_left) {
        found.start = MAX(found.start, search->taken);
        while (found.start > search->taken &&
               is_of(self, self->spaces, tutti_utf8_previous(found.start)))
            found.start = tutti_utf8_previous(found.start);
    }
    while (token->strips_right && found.end < search->text.end &&
           is_of(self, self->spaces, found.end))
        tutti_utf8_take(&found.end);
    return found;
}

static const char *skip_to_candidate(const tutti_added *self, const char *at, const char *end)
{
    while (at + 1 < end && !self->may_start[(uint8_t)at[0]][(uint8_t)at[1]])
        at++;
    return at;
}

tutti_added_match tutti_added_next(const tutti_added *added, tutti_added_search *search,
                                   int64_t *steps_left)
{
    const tutti_utf8 text = search->text;
    while (search->searched < text.end && *steps_left >= 0) {
        const char *at = skip_to_candidate(added, search->searched, text.end);
        const tutti_added_token *token = longest_at(added, (tutti_utf8){at, text.end}, steps_left);
        search->searched = at + (token != NULL ? token->text->len : 1);
        tutti_utf8 found = {at, search->searched};
        if (token == NULL || (token->is_single_word && touches_word(added, text, found)))
            continue;
        found = with_spaces(added, search, token, found);
        *steps_left -= found.end - at;
        const tutti_utf8 before = {search->taken, MAX(search->taken, found.start)};
        search->taken = found.end;
        /* A token of spaces is lost if the one before it has stripped them. */
        if (found.start < found.end)
            return (tutti_added_match){before, token};
    }
    return (tutti_added_match){{search->taken, text.end}};
}
