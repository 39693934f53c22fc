/* The syntax of sequences, choices, groups and repeats. */
#include "formats/tokenizer/pattern_graph.h"

#define REPEATS_MAX 100000U

typedef tutti_pattern_node node;

typedef struct {
    tutti_pattern *pattern;
    tutti_utf8 rest;
    GError **error;
} parser;

typedef struct {
    unsigned depth;
    bool ignores_case;
} scope;

/* Each function below takes the last node so far, and returns the new last one, or null. */
static node *parse_choices(parser *self, node *last, scope within);

static node *append(const parser *self, node *last, tutti_node_type type)
{
    last->next = tutti_pattern_add(self->pattern, type);
    return last->next;
}

static node *refuse_at(const parser *self, tutti_utf8 rest)
{
    tutti_pattern_refuse(rest, self->error);
    return NULL;
}

static bool skip(parser *self, const char *word)
{
    return tutti_pattern_skip(&self->rest, word);
}

static bool take_number(tutti_utf8 *rest, uint32_t *number)
{
    const char *start = rest->start;
    uint32_t value = 0;
    while (rest->start < rest->end && g_ascii_isdigit(*rest->start) && value <= REPEATS_MAX)
        value = value * 10 + (uint32_t)(*rest->start++ - '0');
    if (rest->start > start)
        *number = value;
    return rest->start > start && value <= REPEATS_MAX;
}

static bool take_bounds(parser *self, node *run)
{
    if (!take_number(&self->rest, &run->min))
        return false;
    run->max = run->min;
    if (skip(self, ",}")) {
        run->max = UINT32_MAX;
        return true;
    }
    return (!skip(self, ",") || take_number(&self->rest, &run->max)) && skip(self, "}") &&
           run->min <= run->max;
}

/* A repeat that is not taken here, as in a*? or a{2}+, is refused as the next character. */
static node *parse_run(parser *self, node *last, scope within)
{
    node *run = append(self, last, TUTTI_NODE_RUN);
    if (!tutti_character_set_parse(&self->rest, within.ignores_case, &run->set, self->error))
        return NULL;
    if (within.ignores_case)
        return run;
    const tutti_utf8 repeat = self->rest;
    if (skip(self, "{"))
        return take_bounds(self, run) ? run : refuse_at(self, repeat);
    if (skip(self, "?") || skip(self, "*") || skip(self, "+")) {
        run->min = *repeat.start == '+';
        run->max = *repeat.start == '?' ? 1 : UINT32_MAX;
        run->is_possessive = skip(self, "+");
    }
    return run;
}

static node *parse_until_bracket(parser *self, node *last, scope within)
{
    within.depth++;
    if (within.depth > TUTTI_PATTERN_DEPTH_MAX)
        return refuse_at(self, self->rest);
    last = parse_choices(self, last, within);
    return last == NULL || skip(self, ")") ? last : refuse_at(self, self->rest);
}

static node *parse_lookahead(parser *self, node *last, scope within)
{
    node *look = append(self, last, TUTTI_NODE_NOT_AHEAD);
    look->inner = tutti_pattern_add(self->pattern, TUTTI_NODE_PASS);
    node *inner_last = parse_until_bracket(self, look->inner, within);
    if (inner_last == NULL)
        return NULL;
    append(self, inner_last, TUTTI_NODE_ACCEPT);
    return look;
}

static node *parse_group(parser *self, node *last, scope within)
{
    node *first = append(self, last, TUTTI_NODE_PASS);
    last = parse_until_bracket(self, first, within);
    if (last != NULL && skip(self, "?")) {
        first->type = TUTTI_NODE_CHOICE;
        first->inner = first->next;
        first->next = last;
    }
    return last;
}

/* Where case is ignored, Oniguruma lets one character, such as a ligature, match these pairs. It
 * also finds them across groups and repeats, so neither is taken there. */
static bool starts_ligature(tutti_utf8 rest)
{
    static const char pairs[][3] = {"ss", "st", "ff", "fi", "fl"};
    for (size_t index = 0; index < G_N_ELEMENTS(pairs) && tutti_utf8_bytes(rest) >= 2; index++)
        if (g_ascii_strncasecmp(rest.start, pairs[index], 2) == 0)
            return true;
    return false;
}

static node *parse_item(parser *self, node *last, scope within)
{
    const tutti_utf8 item = self->rest;
    if (within.ignores_case && (*item.start == '(' || starts_ligature(item)))
        return refuse_at(self, item);
    if (skip(self, "$"))
        return append(self, last, TUTTI_NODE_LINE_END);
    if (skip(self, "(?!"))
        return parse_lookahead(self, last, within);
    if (skip(self, "(?i:"))
        return parse_group(self, last, (scope){within.depth, true});
    if (skip(self, "(?:"))
        return parse_group(self, last, within);
    if (skip(self, "(?"))
        return refuse_at(self, item);
    return skip(self, "(") ? parse_group(self, last, within) : parse_run(self, last, within);
}

static node *parse_sequence(parser *self, node *last, scope within)
{
    while (last != NULL && self->rest.start < self->rest.end && *self->rest.start != '|' &&
           *self->rest.start != ')')
        last = parse_item(self, last, within);
    return last;
}

static node *parse_choices(parser *self, node *last, scope within)
{
    node *joint = tutti_pattern_add(self->pattern, TUTTI_NODE_PASS);
    for (;;) {
        node *first = append(self, last, TUTTI_NODE_PASS);
        last = parse_sequence(self, first, within);
        if (last == NULL)
            return NULL;
        last->next = joint;
        if (!skip(self, "|"))
            return joint;
        first->type = TUTTI_NODE_CHOICE;
        first->inner = first->next;
        last = first;
    }
}

static node *parse_whole(parser *self, node *last)
{
    last = parse_choices(self, last, (scope){0});
    return last == NULL || self->rest.start == self->rest.end ? last : refuse_at(self, self->rest);
}

static node *parse_literally(parser *self, node *last)
{
    while (self->rest.start < self->rest.end) {
        const gunichar point = tutti_utf8_take(&self->rest.start);
        last = append(self, last, TUTTI_NODE_RUN);
        tutti_character_set_add(&last->set, point, point);
    }
    return last;
}

static tutti_pattern *build(tutti_utf8 text, node *(*parse)(parser *, node *), GError **error)
{
    if (tutti_utf8_bytes(text) > TUTTI_PATTERN_BYTES_MAX) {
        (void)tutti_refuse(error, "the pattern is longer than the limit of %u bytes",
                           TUTTI_PATTERN_BYTES_MAX);
        return NULL;
    }
    g_autoptr(tutti_pattern) pattern = tutti_pattern_new();
    parser self = {pattern, text, error};
    node *root = tutti_pattern_add(pattern, TUTTI_NODE_PASS);
    node *last = parse(&self, root);
    if (last == NULL)
        return NULL;
    append(&self, last, TUTTI_NODE_ACCEPT);
    return tutti_pattern_finish(pattern, root, error) ? g_steal_pointer(&pattern) : NULL;
}

tutti_pattern *tutti_pattern_parse(tutti_utf8 expression, GError **error)
{
    return build(expression, parse_whole, error);
}

tutti_pattern *tutti_pattern_literal(tutti_utf8 text, GError **error)
{
    return build(text, parse_literally, error);
}

tutti_pattern *tutti_pattern_of_kinds(tutti_kinds kinds)
{
    tutti_pattern *pattern = tutti_pattern_new();
    node *run = tutti_pattern_add(pattern, TUTTI_NODE_RUN);
    run->set.kinds = kinds;
    run->next = tutti_pattern_add(pattern, TUTTI_NODE_ACCEPT);
    tutti_pattern_finish(pattern, run, NULL);
    return pattern;
}
