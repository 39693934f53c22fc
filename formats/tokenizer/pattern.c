#include "formats/tokenizer/pattern_graph.h"

typedef tutti_pattern_node node;

static void free_node(void *data)
{
    node *self = data;
    g_clear_pointer(&self->set.ranges, g_array_unref);
    g_free(self);
}

tutti_pattern *tutti_pattern_new(void)
{
    tutti_pattern *pattern = g_new0(tutti_pattern, 1);
    pattern->nodes = g_ptr_array_new_with_free_func(free_node);
    pattern->traits = tutti_unicode_traits();
    return pattern;
}

void tutti_pattern_free(tutti_pattern *pattern)
{
    if (pattern != NULL)
        g_ptr_array_unref(pattern->nodes);
    g_free(pattern);
}

node *tutti_pattern_add(tutti_pattern *pattern, tutti_node_type type)
{
    node *added = g_new0(node, 1);
    added->type = type;
    added->min = added->max = 1;
    g_ptr_array_add(pattern->nodes, added);
    return added;
}

static inline bool set_has(const tutti_character_set *set, const uint8_t *traits, gunichar point)
{
    if (tutti_kinds_have(set->kinds, traits[point]))
        return !set->is_negated;
    for (guint index = 0; set->ranges != NULL && index < set->ranges->len; index++) {
        const tutti_point_range range = g_array_index(set->ranges, tutti_point_range, index);
        if (point >= range.first && point <= range.last)
            return !set->is_negated;
    }
    return set->is_negated;
}

static bool reaches_past_ascii(const tutti_character_set *set)
{
    for (guint index = 0; set->ranges != NULL && index < set->ranges->len; index++)
        if (g_array_index(set->ranges, tutti_point_range, index).last >= 0x80)
            return true;
    return set->kinds != 0 || set->is_negated;
}

static bool run_may_start_with(const node *run, unsigned byte)
{
    if (byte < 0x80)
        return run->has_ascii[byte];
    return byte >= 0xc0 && byte != TUTTI_PATTERN_AT_END && reaches_past_ascii(&run->set);
}

static const node *entry_of(const node *self, unsigned byte)
{
    if (self->type == TUTTI_NODE_ACCEPT)
        return self;
    const node *onward = self->next->entries[byte];
    if (self->type == TUTTI_NODE_CHOICE)
        return self->inner->entries[byte] != NULL ? self : onward;
    if (self->type != TUTTI_NODE_RUN)
        return onward != NULL ? self : NULL;
    if (run_may_start_with(self, byte))
        return self;
    return self->min == 0 ? onward : NULL;
}

/* Returns the node that stands for this one. */
static node *finish_node(node *self, const uint8_t *traits)
{
    while (self != NULL && self->type == TUTTI_NODE_PASS)
        self = self->next;
    if (self == NULL || self->is_finished)
        return self;
    self->is_finished = true;
    self->next = finish_node(self->next, traits);
    self->inner = finish_node(self->inner, traits);

    self->may_be_empty = self->next == NULL || self->next->may_be_empty;
    if (self->type == TUTTI_NODE_CHOICE)
        self->may_be_empty |= self->inner->may_be_empty;
    if (self->type == TUTTI_NODE_RUN)
        self->may_be_empty &= self->min == 0;
    for (gunichar point = 0; point < 0x80; point++)
        self->has_ascii[point] = set_has(&self->set, traits, point);
    for (unsigned byte = 0; byte <= TUTTI_PATTERN_AT_END; byte++)
        self->entries[byte] = entry_of(self, byte);
    return self;
}

bool tutti_pattern_finish(tutti_pattern *pattern, node *root, GError **error)
{
    pattern->root = finish_node(root, pattern->traits);
    return !pattern->root->may_be_empty ||
           tutti_refuse(error, "a pattern that may match an empty text is not supported");
}

typedef struct {
    const char *end;
    const uint8_t *traits;
    int64_t steps_left;
} search;

static inline const node *enter(const search *self, const node *next, const char *at)
{
    return next->entries[at < self->end ? (uint8_t)*at : TUTTI_PATTERN_AT_END];
}

/* Moves past as many characters as the run takes, and counts them. */
static inline uint32_t take_run(const search *self, const node *run, const char **cursor)
{
    const char *at = *cursor;
    uint32_t count = 0;
    for (; count < run->max && at < self->end; count++) {
        const char *after = at;
        const gunichar point = tutti_utf8_take(&after);
        if (!(point < 0x80 ? run->has_ascii[point] : set_has(&run->set, self->traits, point)))
            break;
        at = after;
    }
    *cursor = at;
    return count;
}

/* The end of the match, or null. Only a step that can be taken back calls this again. */
static const char *match(search *self, const node *step, const char *at)
{
    for (; step != NULL && --self->steps_left >= 0; step = enter(self, step->next, at)) {
        const char *end = NULL;
        if (step->type == TUTTI_NODE_RUN) {
            uint32_t count = take_run(self, step, &at);
            self->steps_left -= count;
            if (count < step->min)
                return NULL;
            if (step->next->type == TUTTI_NODE_ACCEPT)
                return at;
            for (; count > step->min && !step->is_possessive && end == NULL; count--) {
                end = match(self, enter(self, step->next, at), at);
                at = tutti_utf8_previous(at);
            }
        } else if (step->type == TUTTI_NODE_CHOICE) {
            end = match(self, enter(self, step->inner, at), at);
        } else if (step->type == TUTTI_NODE_ACCEPT) {
            return at;
        } else if (step->type == TUTTI_NODE_LINE_END) {
            if (at < self->end && *at != '\n')
                return NULL;
        } else if (match(self, enter(self, step->inner, at), at) != NULL) {
            return NULL;
        }
        if (end != NULL)
            return end;
    }
    return NULL;
}

/* Where to try next, once no match starts at `at`. If the pattern opens with an endless run, as
 * \s+$ does, no match starts within that run either, and trying would take quadratic time. */
static const char *next_start(const search *self, const node *root, const char *at)
{
    const char *after = at;
    if (root->type == TUTTI_NODE_RUN && root->max == UINT32_MAX)
        take_run(self, root, &after);
    return MAX(after, at + 1);
}

tutti_utf8 tutti_pattern_find(const tutti_pattern *pattern, tutti_utf8 text, int64_t *steps_left)
{
    search self = {text.end, pattern->traits, *steps_left};
    const node *const *entries = pattern->root->entries;
    const char *at = text.start, *end = NULL;
    /* No match starts within a character, as such a byte has no entry. */
    while (at < text.end) {
        const node *first = entries[(uint8_t)*at];
        end = first != NULL ? match(&self, first, at) : NULL;
        if (end != NULL)
            break;
        at = first != NULL ? next_start(&self, pattern->root, at) : at + 1;
    }
    *steps_left = self.steps_left;
    return (tutti_utf8){at, end != NULL ? end : at};
}
