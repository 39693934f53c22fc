/* A pattern is a graph without cycles, since only single characters repeat. */
#pragma once

#include "formats/tokenizer/pattern.h"

#define TUTTI_PATTERN_BYTES_MAX 4096U
#define TUTTI_PATTERN_DEPTH_MAX 16U
#define TUTTI_PATTERN_AT_END 256U /* in place of a next byte */

typedef struct {
    gunichar first, last;
} tutti_point_range;

typedef struct {
    tutti_kinds kinds;
    GArray *ranges; /* of tutti_point_range, or null */
    bool is_negated;
} tutti_character_set;

typedef enum {
    TUTTI_NODE_PASS, /* only while the graph is built */
    TUTTI_NODE_RUN,  /* from `min` to `max` characters of a set, as many as can be */
    TUTTI_NODE_CHOICE,
    TUTTI_NODE_NOT_AHEAD,
    TUTTI_NODE_LINE_END,
    TUTTI_NODE_ACCEPT,
} tutti_node_type;

typedef struct tutti_pattern_node {
    tutti_node_type type;
    struct tutti_pattern_node *next;
    struct tutti_pattern_node *inner; /* what a choice tries before `next`; what is looked for */
    tutti_character_set set;
    uint32_t min, max;
    bool is_possessive;

    bool is_finished, may_be_empty;
    bool has_ascii[128];
    /* By the next byte: the first node from here on that is worth trying, or null. */
    const struct tutti_pattern_node *entries[TUTTI_PATTERN_AT_END + 1];
} tutti_pattern_node;

struct tutti_pattern {
    GPtrArray *nodes;
    tutti_pattern_node *root;
    const uint8_t *traits;
};

tutti_pattern *tutti_pattern_new(void);
tutti_pattern_node *tutti_pattern_add(tutti_pattern *pattern, tutti_node_type type);
/* Makes the graph ready for matching. */
bool tutti_pattern_finish(tutti_pattern *pattern, tutti_pattern_node *root, GError **error);

void tutti_character_set_add(tutti_character_set *set, gunichar first, gunichar last);

/* Reads what stands for one character: a letter, an escape, a dot or a class in brackets. */
bool tutti_character_set_parse(tutti_utf8 *rest, bool ignores_case, tutti_character_set *set,
                               GError **error);

/* Moves past `word` if the rest starts with it. */
bool tutti_pattern_skip(tutti_utf8 *rest, const char *word);
/* Names the syntax at the start of `rest`, and returns false. */
bool tutti_pattern_refuse(tutti_utf8 rest, GError **error);
