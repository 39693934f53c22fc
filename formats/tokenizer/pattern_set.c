/* The syntax of single characters. */
#include "formats/tokenizer/pattern_graph.h"

#include <string.h>

#define LONG_S 0x17f
#define KELVIN_SIGN 0x212a
#define SHOWN_CHARACTERS 12

bool tutti_pattern_skip(tutti_utf8 *rest, const char *word)
{
    const size_t length = strlen(word);
    if (tutti_utf8_bytes(*rest) < length || memcmp(rest->start, word, length) != 0)
        return false;
    rest->start += length;
    return true;
}

bool tutti_pattern_refuse(tutti_utf8 rest, GError **error)
{
    if (rest.start == rest.end)
        return tutti_refuse(error, "the regular expression ends too early");
    const char *end = rest.start;
    for (int count = 0; count < SHOWN_CHARACTERS && end < rest.end; count++)
        tutti_utf8_take(&end);
    return tutti_refuse(error, "the regular expression is not supported at '%.*s'",
                        (int)(end - rest.start), rest.start);
}

void tutti_character_set_add(tutti_character_set *set, gunichar first, gunichar last)
{
    if (set->ranges == NULL)
        set->ranges = g_array_new(false, false, sizeof(tutti_point_range));
    const tutti_point_range range = {first, last};
    g_array_append_val(set->ranges, range);
}

static bool is_next(tutti_utf8 rest, const char *choices)
{
    return rest.start < rest.end && *rest.start != '\0' && strchr(choices, *rest.start) != NULL;
}

static tutti_kinds take_property(tutti_utf8 *rest)
{
    const char *close = memchr(rest->start, '}', tutti_utf8_bytes(*rest));
    if (close == NULL)
        return 0;
    const tutti_kinds kinds = tutti_kinds_named(rest->start, (size_t)(close - rest->start));
    rest->start = close + 1;
    return kinds;
}

/* Those of \s, \d, \p{..} or their opposites. With none, nothing is taken. */
static tutti_kinds take_kinds(tutti_utf8 *rest)
{
    tutti_utf8 after = *rest;
    tutti_kinds kinds = 0;
    if (tutti_pattern_skip(&after, "\\s") || tutti_pattern_skip(&after, "\\S"))
        kinds = tutti_kinds_of_spaces();
    else if (tutti_pattern_skip(&after, "\\d") || tutti_pattern_skip(&after, "\\D"))
        kinds = tutti_kinds_named("Nd", 2);
    else if (tutti_pattern_skip(&after, "\\p{") || tutti_pattern_skip(&after, "\\P{"))
        kinds = take_property(&after);
    if (kinds == 0)
        return 0;
    const bool is_opposite = g_ascii_isupper(rest->start[1]);
    *rest = after;
    return is_opposite ? ~kinds : kinds;
}

static bool take_escape(tutti_utf8 *rest, gunichar *point)
{
    static const char letters[] = "tnvfr";
    if (is_next(*rest, letters)) {
        *point = '\t' + (gunichar)(strchr(letters, *rest->start++) - letters);
        return true;
    }
    if (rest->start == rest->end || g_ascii_isalnum(*rest->start))
        return false;
    *point = tutti_utf8_take(&rest->start);
    return true;
}

static bool take_point(tutti_utf8 *rest, gunichar *point)
{
    if (tutti_pattern_skip(rest, "\\"))
        return take_escape(rest, point);
    if (rest->start == rest->end)
        return false;
    *point = tutti_utf8_take(&rest->start);
    return true;
}

static void add_cases(tutti_character_set *set, gunichar point)
{
    const gunichar lower = (gunichar)g_ascii_tolower((char)point);
    const gunichar upper = (gunichar)g_ascii_toupper((char)point);
    tutti_character_set_add(set, lower, lower);
    tutti_character_set_add(set, upper, upper);
    if (lower == 's')
        tutti_character_set_add(set, LONG_S, LONG_S);
    if (lower == 'k')
        tutti_character_set_add(set, KELVIN_SIGN, KELVIN_SIGN);
}

/* A character, a class escape, or within brackets a range. */
static bool take_member(tutti_utf8 *rest, bool ignores_case, bool is_in_brackets,
                        tutti_character_set *set)
{
    const tutti_kinds kinds = take_kinds(rest);
    set->kinds |= kinds;
    if (kinds != 0)
        return !ignores_case;

    gunichar first = 0;
    if (!take_point(rest, &first))
        return false;
    gunichar last = first;
    tutti_utf8 after = *rest;
    if (is_in_brackets && tutti_pattern_skip(&after, "-") && !is_next(after, "]")) {
        if (is_next(after, "[&") || !take_point(&after, &last) || last < first)
            return false;
        *rest = after;
    }
    if (ignores_case)
        add_cases(set, first);
    else
        tutti_character_set_add(set, first, last);
    return !ignores_case || (first == last && first < 0x80);
}

/* Reads on from an opening bracket. */
static bool parse_members(tutti_utf8 *rest, bool ignores_case, unsigned depth,
                          tutti_character_set *set, GError **error)
{
    if (is_next(*rest, "]") || depth > TUTTI_PATTERN_DEPTH_MAX)
        return tutti_pattern_refuse(*rest, error);
    for (const char *first = rest->start; !tutti_pattern_skip(rest, "]");) {
        const tutti_utf8 member = *rest;
        tutti_utf8 ahead = member;
        const bool is_stray_dash =
            member.start != first && tutti_pattern_skip(&ahead, "-") && !is_next(ahead, "]");
        if (is_stray_dash || tutti_pattern_skip(rest, "&&") || tutti_pattern_skip(rest, "[^") ||
            tutti_pattern_skip(rest, "[:"))
            return tutti_pattern_refuse(member, error);
        if (tutti_pattern_skip(rest, "[")) {
            if (!parse_members(rest, ignores_case, depth + 1, set, error))
                return false;
        } else if (!take_member(rest, ignores_case, true, set)) {
            return tutti_pattern_refuse(member, error);
        }
    }
    return true;
}

bool tutti_character_set_parse(tutti_utf8 *rest, bool ignores_case, tutti_character_set *set,
                               GError **error)
{
    const tutti_utf8 whole = *rest;
    if (tutti_pattern_skip(rest, ".")) {
        tutti_character_set_add(set, '\n', '\n');
        set->is_negated = true;
        return true;
    }
    if (tutti_pattern_skip(rest, "[")) {
        set->is_negated = tutti_pattern_skip(rest, "^");
        if (set->is_negated && ignores_case)
            return tutti_pattern_refuse(whole, error);
        return parse_members(rest, ignores_case, 0, set, error);
    }
    return (!is_next(*rest, "^?*+{") && take_member(rest, ignores_case, false, set)) ||
           tutti_pattern_refuse(whole, error);
}
