/* A pattern is cut at its dots into blocks, and each is fixed text or a range [first:end]. */
#include "ref/uid/pattern.h"

#include "ref/uid/grammar.h"

#include <string.h>

#define DEFAULT_PATTERN "expert.[0:9223372036854775808]"

/* As Python writes a number: spaces around it, a plus sign, and single underscores among digits. */
static bool read_bound(char *text, uint64_t *bound)
{
    text = g_strstrip(text);
    text += *text == '+';
    char *kept = text;
    for (const char *letter = text; *letter != '\0'; letter++)
        if (*letter != '_' || letter == text || !g_ascii_isdigit(letter[1]))
            *kept++ = *letter;
    *kept = '\0';
    return g_ascii_string_to_unsigned(text, 10, 0, UINT64_MAX, bound, NULL);
}

static bool read_range(const char *text, tutti_uid_range *read, GError **error)
{
    const bool is_enclosed = text[0] == '[' && g_str_has_suffix(text, "]");
    g_autofree char *inside = is_enclosed ? g_strndup(text + 1, strlen(text) - 2) : g_strdup("");
    g_auto(GStrv) bounds = g_strsplit(inside, ":", 2);
    uint64_t end = 0;
    if (g_strv_length(bounds) != 2 || !read_bound(bounds[0], &read->first) ||
        !read_bound(bounds[1], &end))
        return tutti_refuse(
            error, "expected a range such as [0:32], of whole numbers from 0 to 2^64 - 1, not '%s'",
            text);
    if (end <= read->first)
        return tutti_refuse(error, "the range %s is empty, as its end is left out", text);
    read->size = end - read->first;
    return true;
}

static bool check_fixed(const char *text, bool is_name, GError **error)
{
    if (is_name && *text == '\0')
        return tutti_refuse(error, "expected a name before the first dot");
    if (!is_name && tutti_uid_coordinate_bytes(text) == 0)
        return tutti_refuse(error,
                            "after a dot, expected a range such as [0:32] or a whole number with "
                            "no leading zero, not '%s'",
                            text);
    return true;
}

static bool read_blocks(tutti_uid_pattern *pattern, GError **error)
{
    g_auto(GStrv) blocks = g_strsplit(pattern->text, ".", -1);
    const uint32_t count = g_strv_length(blocks);
    if (count < 2)
        return tutti_refuse(error, "expected a name and coordinates, as in ffn.[0:32].[0:256]");
    pattern->ranges = g_new(tutti_uid_range, count);
    const char *start = pattern->tail = pattern->text;
    for (uint32_t index = 0; index < count; start += strlen(blocks[index++]) + 1) {
        if (strpbrk(blocks[index], "[]") == NULL) {
            if (!check_fixed(blocks[index], index == 0, error))
                return false;
            continue;
        }
        tutti_uid_range *range = &pattern->ranges[pattern->range_count++];
        *range = (tutti_uid_range){pattern->tail, (uint32_t)(start - pattern->tail)};
        if (!read_range(blocks[index], range, error))
            return false;
        pattern->tail = start + strlen(blocks[index]);
    }
    pattern->tail_bytes = (uint32_t)strlen(pattern->tail);
    return true;
}

static uint32_t digits_of(uint64_t number)
{
    uint32_t digits = 1;
    for (; number >= 10000; number /= 10000)
        digits += 4;
    return digits + (number >= 10) + (number >= 100) + (number >= 1000);
}

static void measure_grid(tutti_uid_pattern *pattern)
{
    uint64_t stride = 1;
    pattern->words = 1;
    pattern->bytes_max = pattern->tail_bytes;
    for (uint32_t index = pattern->range_count; index-- > 0;) {
        tutti_uid_range *range = &pattern->ranges[index];
        if (range->size > UINT64_MAX / stride) {
            pattern->words++;
            stride = 1;
        }
        range->word = pattern->words - 1;
        range->stride = stride;
        stride *= range->size;
        pattern->bytes_max += range->lead_bytes + digits_of(range->first + range->size - 1);
    }
    pattern->size = pattern->words == 1 && stride <= TUTTI_UID_GRID_MAX ? stride : UINT64_MAX;
}

static bool check_text(const char *text, GError **error)
{
    if (strlen(text) > TUTTI_UID_PATTERN_BYTES_MAX)
        return tutti_refuse(error, "a uid pattern may have at most %u bytes",
                            TUTTI_UID_PATTERN_BYTES_MAX);
    return g_utf8_validate(text, -1, NULL) || tutti_refuse(error, "a uid pattern must be UTF-8");
}

tutti_uid_pattern *tutti_uid_pattern_parse_any(const char *text, GError **error)
{
    if (text != NULL && !check_text(text, error))
        return NULL;
    g_autoptr(tutti_uid_pattern) pattern = g_new0(tutti_uid_pattern, 1);
    pattern->is_default = text == NULL;
    pattern->text = g_strdup(text != NULL ? text : DEFAULT_PATTERN);
    if (!read_blocks(pattern, error)) {
        g_prefix_error(error, "uid pattern '%s': ", pattern->text);
        return NULL;
    }
    measure_grid(pattern);
    return g_steal_pointer(&pattern);
}

static bool check_listable(const tutti_uid_pattern *pattern, GError **error)
{
    if (strpbrk(pattern->text, "\r\n") != NULL)
        return tutti_refuse(error, "a uid pattern must be one line here");
    return pattern->size <= TUTTI_UID_GRID_MAX ||
           tutti_refuse(error, "uid pattern '%s': the grid passes the limit of 2^63 uids",
                        pattern->text);
}

tutti_uid_pattern *tutti_uid_pattern_parse(const char *text, GError **error)
{
    g_autoptr(tutti_uid_pattern) pattern = tutti_uid_pattern_parse_any(text, error);
    return pattern != NULL && check_listable(pattern, error) ? g_steal_pointer(&pattern) : NULL;
}

void tutti_uid_pattern_free(tutti_uid_pattern *pattern)
{
    if (pattern == NULL)
        return;
    g_free(pattern->ranges);
    g_free(pattern->text);
    g_free(pattern);
}

/* printf would take most of the time of a large draw. */
static char *write_number(uint64_t number, char *text)
{
    char *end = text + digits_of(number);
    char *digit = end;
    for (; number >= 10; number /= 100) {
        const uint32_t pair = (uint32_t)(number % 100);
        *--digit = (char)('0' + pair % 10);
        *--digit = (char)('0' + pair / 10);
    }
    if (digit > text)
        *text = (char)('0' + number);
    return end;
}

char *tutti_uid_pattern_write(const tutti_uid_pattern *pattern, const uint64_t *place, char *text)
{
    uint64_t rest = 0;
    for (uint32_t index = 0; index < pattern->range_count; index++) {
        const tutti_uid_range *range = &pattern->ranges[index];
        if (index == 0 || range->word != range[-1].word)
            rest = place[range->word];
        const uint64_t offset = range->stride > 1 ? rest / range->stride : rest;
        rest -= offset * range->stride;
        text = write_number(range->first + offset, mempcpy(text, range->lead, range->lead_bytes));
    }
    return pattern->tail_bytes > 0 ? mempcpy(text, pattern->tail, pattern->tail_bytes) : text;
}

void tutti_uid_pattern_append(const tutti_uid_pattern *pattern, uint64_t index, GString *text)
{
    g_assert(index < pattern->size && pattern->words == 1);
    char uid[TUTTI_UID_PATTERN_BYTES_MAX];
    g_string_append_len(text, uid, tutti_uid_pattern_write(pattern, &index, uid) - uid);
}

/* Moves `uid` past the range's lead and value. */
static bool find_in_range(const tutti_uid_range *range, const char **uid, uint64_t *offset)
{
    if (strncmp(*uid, range->lead, range->lead_bytes) != 0)
        return false;
    *uid += range->lead_bytes;
    const size_t digits = tutti_uid_coordinate_bytes(*uid);
    uint64_t value = 0;
    for (const char *end = *uid + digits; *uid < end; ++*uid)
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, **uid - '0', &value))
            return false;
    *offset = value - range->first;
    return digits > 0 && value >= range->first && *offset < range->size;
}

bool tutti_uid_pattern_find(const tutti_uid_pattern *pattern, const char *uid, uint64_t *place)
{
    memset(place, 0, pattern->words * sizeof *place);
    for (uint32_t index = 0; index < pattern->range_count; index++) {
        const tutti_uid_range *range = &pattern->ranges[index];
        uint64_t offset = 0;
        if (!find_in_range(range, &uid, &offset))
            return false;
        place[range->word] += offset * range->stride;
    }
    return strcmp(uid, pattern->tail) == 0;
}

bool tutti_uid_pattern_index(const tutti_uid_pattern *pattern, const char *uid, uint64_t *index)
{
    g_assert(pattern->words == 1);
    return tutti_uid_pattern_find(pattern, uid, index);
}
