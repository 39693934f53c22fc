/* A pattern such as ffn.[0:32].[0:256], and the grid of expert uids that it stands for. */
#pragma once

#include "base/error.h"
#include "base/random.h"

#define TUTTI_UIDS_MAX (UINT64_C(1) << 32)
#define TUTTI_UID_GRID_MAX (UINT64_C(1) << 63)
#define TUTTI_UID_PATTERN_BYTES_MAX 4096U
/* A range takes at least six bytes of the text. */
#define TUTTI_UID_WORDS_MAX (TUTTI_UID_PATTERN_BYTES_MAX / 6 + 1)

typedef struct {
    const char *lead; /* the fixed text before it, within the pattern's */
    uint32_t lead_bytes;
    uint32_t word; /* of a place */
    uint64_t first, size;
    uint64_t stride; /* in that word, from one of its values to the next */
} tutti_uid_range;

/* A uid's place in the grid is its index, with the last coordinate varying fastest. In a grid above
 * TUTTI_UID_GRID_MAX, a place has several words, each the index among a few of the ranges. */
typedef struct {
    char *text;
    uint64_t size;      /* uids in the grid; UINT64_MAX if it is above the limit */
    uint32_t words;     /* in a place */
    uint32_t bytes_max; /* no uid is longer */
    bool is_default;    /* expert.0, expert.1 and so on, which are drawn in order */
    uint32_t range_count;
    tutti_uid_range *ranges;
    const char *tail; /* the fixed text after the last range */
    uint32_t tail_bytes;
} tutti_uid_pattern;

/* A null text gives the default pattern. Refuses a pattern that could give an invalid uid. */
tutti_uid_pattern *tutti_uid_pattern_parse_any(const char *text, GError **error);

/* Also refuses a grid whose uids have no index, or cannot be written one a line. */
tutti_uid_pattern *tutti_uid_pattern_parse(const char *text, GError **error);

void tutti_uid_pattern_free(tutti_uid_pattern *pattern);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_uid_pattern, tutti_uid_pattern_free)

/* Writes up to `bytes_max` bytes, with no zero after them, and returns their end. */
char *tutti_uid_pattern_write(const tutti_uid_pattern *pattern, const uint64_t *place, char *text);

/* False if the uid is not in the grid. */
bool tutti_uid_pattern_find(const tutti_uid_pattern *pattern, const char *uid, uint64_t *place);

/* The same two by index, for a pattern from tutti_uid_pattern_parse. */
void tutti_uid_pattern_append(const tutti_uid_pattern *pattern, uint64_t index, GString *text);
bool tutti_uid_pattern_index(const tutti_uid_pattern *pattern, const char *uid, uint64_t *index);

/* What stands for a place in a set: its index, or else a hash. Two uids with one hash count as one,
 * so a draw may pass over a free uid, but never gives one twice. */
static inline uint64_t tutti_uid_pattern_key(const tutti_uid_pattern *pattern,
                                             const uint64_t *place)
{
    uint64_t key = place[0];
    for (uint32_t word = 1; word < pattern->words; word++)
        key = tutti_mix_in(key, place[word]);
    return MIN(key, UINT64_MAX - 1);
}
