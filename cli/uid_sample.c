#include "backends/etcd/survey.h"
#include "cli/uid.h"
#include "formats/lines.h"
#include "ref/uid/grammar.h"
#include "run/sample.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    OUTPUT_BLOCK_BYTES = 1 << 16,
    JSON_BYTES_EACH = 96, /* Jansson's string and its place in the array, beside the text */
};

typedef struct {
    uint64_t count, attempts;
    const char *taken_path;
    bool json;
    tutti_etcd_settings store;
} settings;

static const tutti_option options[] = {
    {"count", TUTTI_OPTION_NUMBER, offsetof(settings, count), "How many uids to draw", "1",
     .max = TUTTI_UIDS_MAX, .letter = 'n'},
    {"attempts", TUTTI_OPTION_NUMBER, offsetof(settings, attempts),
     "Give up after K draws for each uid; without it, a free uid is always found", .min = 1,
     .max = TUTTI_UIDS_MAX, .placeholder = "K"},
    {"taken", TUTTI_OPTION_TEXT, offsetof(settings, taken_path),
     "Uids to leave out, one a line; - is standard input", .placeholder = "FILE"},
    {"json", TUTTI_OPTION_SWITCH, offsetof(settings, json), "Print the uids and the seed as JSON"},
    {NULL},
};

/* Every number is a seed, so only a table of its own can tell whether one was given. */
static const tutti_option seed_option[] = {
    {"seed", TUTTI_OPTION_NUMBER, 0, "As for Python's random.seed; without it, every run differs",
     .placeholder = "S"},
    {NULL},
};

static bool take_line(char *line, G_GNUC_UNUSED uint64_t number, void *context, GError **error)
{
    tutti_taken_uids *taken = context;
    uint64_t place[TUTTI_UID_WORDS_MAX];
    /* As `uid list` and `uid claim` print them, more columns may follow. */
    char *coordinates = strchr(line, '.');
    if (coordinates != NULL)
        coordinates[strcspn(coordinates, "\t")] = '\0';
    /* A name may start with spaces, but more likely they are an indent. */
    if (tutti_uid_pattern_find(taken->pattern, g_strchomp(line), place) ||
        tutti_uid_pattern_find(taken->pattern, line + strspn(line, " \t"), place)) {
        if (!tutti_set_reserve(&taken->keys, taken->keys.count + 1, error))
            return false;
        tutti_set_add(&taken->keys, tutti_uid_pattern_key(taken->pattern, place));
        return true;
    }
    /* A file of some other form must not pass for one in which nothing is taken. */
    g_autoptr(GError) flaw = NULL;
    return *line == '\0' || tutti_uid_check_text(line, &flaw) ||
           tutti_refuse(error, "%s", flaw->message);
}

static bool read_taken(const settings *given, tutti_taken_uids *taken, GError **error)
{
    return (given->taken_path == NULL ||
            tutti_lines_read(given->taken_path, take_line, taken, error)) &&
           (given->store.store == NULL ||
            tutti_etcd_add_taken(&given->store, taken->pattern, &taken->keys, error));
}

static void print_lines(const tutti_uid_pattern *pattern, tutti_uid_places found)
{
    char block[OUTPUT_BLOCK_BYTES + TUTTI_UID_PATTERN_BYTES_MAX];
    for (uint64_t index = 0; index < found.count && !ferror(stdout);) {
        char *end = block;
        for (; index < found.count && end < block + OUTPUT_BLOCK_BYTES; index++) {
            end = tutti_uid_pattern_write(pattern, &found.places[index * pattern->words], end);
            *end++ = '\n';
        }
        fwrite(block, 1, (size_t)(end - block), stdout);
    }
}

static void print_json(const tutti_uid_request *request, const tutti_uid_sampler *sampler)
{
    const tutti_uid_pattern *pattern = request->pattern;
    const tutti_uid_places found = tutti_uid_sampler_found(sampler);
    json_t *uids = json_array();
    for (uint64_t index = 0; index < found.count; index++) {
        char uid[TUTTI_UID_PATTERN_BYTES_MAX];
        const char *end =
            tutti_uid_pattern_write(pattern, &found.places[index * pattern->words], uid);
        json_array_append_new(uids, json_stringn(uid, (size_t)(end - uid)));
    }
    g_autofree char *seed = g_strdup_printf("%" PRIu64, request->seed);
    tutti_print_json(json_pack("{s:s?, s:s, s:I, s:b, s:o}", "pattern",
                               pattern->is_default ? NULL : pattern->text, "seed", seed, "wanted",
                               (json_int_t)request->count, "full",
                               tutti_uid_sampler_is_full(sampler), "uids", uids));
}

static bool sample(const tutti_uid_request *request, const settings *given, GError **error)
{
    const tutti_uid_pattern *pattern = request->pattern;
    if (strpbrk(pattern->text, "\r\n") != NULL && (!given->json || given->taken_path != NULL))
        return tutti_refuse(error,
                            "uids with a line break cannot be listed one a line; use --json, "
                            "without --taken");
    tutti_taken_uids taken = {pattern};
    g_autoptr(tutti_uid_sampler) sampler = NULL;
    if (read_taken(given, &taken, error))
        sampler = tutti_sample(request, given->json ? JSON_BYTES_EACH + pattern->bytes_max : 0,
                               taken.keys.count > 0 ? tutti_look_up_taken : NULL, &taken, error);
    tutti_set_clear(&taken.keys);
    if (sampler == NULL)
        return false;
    if (given->json)
        print_json(request, sampler);
    else
        print_lines(pattern, tutti_uid_sampler_found(sampler));
    return tutti_uid_sampler_check(sampler, error);
}

static int run(const tutti_command *command, char **arguments, GError **error)
{
    settings given = {0};
    uint64_t seed = 0, has_seed = 0;
    const tutti_flags flags[] = {{seed_option, &seed, NULL, &has_seed},
                                 {options, &given},
                                 {tutti_etcd_options, &given.store},
                                 {NULL}};
    g_auto(GStrv) operands = tutti_command_parse(command, arguments, flags, 0, 1, error);
    g_autoptr(tutti_uid_pattern) pattern =
        operands != NULL ? tutti_uid_pattern_parse_any(operands[0], error) : NULL;
    if (pattern == NULL)
        return TUTTI_ERROR_INPUT;
    const tutti_uid_request request = {pattern, given.count, has_seed ? seed : tutti_fresh_seed(),
                                       given.attempts != TUTTI_UNSET ? given.attempts : 0};
    return sample(&request, &given, error) ? 0 : TUTTI_ERROR_FAILED;
}

const tutti_command tutti_uid_sample_command = {
    .name = "uid sample",
    .operands = "[PATTERN]",
    .summary = "Draw distinct uids from a pattern, without reserving them",
    .details =
        "PATTERN is cut at its dots, and each block is fixed text or a range that leaves out\n"
        "its end. Without one, the uids are expert.0, expert.1 and so on. If the grid is\n"
        "full or the attempts run out, it prints what it found and exits with 1.\n\n"
        "Examples:\n"
        "  tutti uid sample 'ffn.[0:32].[0:256]' -n 5 --seed 0\n"
        "  tutti uid sample 'ffn.[0:32].[0:256]' -n 5 --taken uids.txt\n"
        "  tutti uid sample 'ffn.[0:32].[0:256]' -n 5 --store etcd://localhost:2379\n",
    .run = run,
};
