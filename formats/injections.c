#include "formats/injections.h"

#include "base/units.h"
#include "model/option.h"

#include <inttypes.h>
#include <string.h>

#define DEFAULT_SLOW_BYTES_PER_S 50e6

const tutti_choice tutti_injection_names[] = {
    {"flip", TUTTI_INJECT_FLIP},
    {"count", TUTTI_INJECT_COUNT},
    {"corrupt", TUTTI_INJECT_CORRUPT},
    {"slow", TUTTI_INJECT_SLOW},
    {"kill", TUTTI_INJECT_KILL},
    {"stop", TUTTI_INJECT_STOP},
    {NULL, 0},
};

/* A fault with its place as it is written. */
typedef struct {
    tutti_injection fault;
    uint64_t rank;
    const char *link, *groups;
} wording;

#define FAULT(field) offsetof(wording, fault.field)
#define RANK_KEY {"rank", TUTTI_OPTION_NUMBER, offsetof(wording, rank)}
#define LINK_KEYS \
    {"link", TUTTI_OPTION_TEXT, offsetof(wording, link)}, \
        {"groups", TUTTI_OPTION_TEXT, offsetof(wording, groups), .alias = "nodes"}
#define BIT_KEYS \
    {"element", TUTTI_OPTION_NUMBER, FAULT(element), .fallback = "0"}, \
    { \
        "bit", TUTTI_OPTION_NUMBER, FAULT(bit) \
    }
#define WHEN_KEYS \
    {"from", TUTTI_OPTION_BYTES, FAULT(from_bytes), .fallback = "0"}, \
        {"op", TUTTI_OPTION_CHOICE, FAULT(op), .choices = tutti_op_names}, \
        {"redop", TUTTI_OPTION_CHOICE, FAULT(operation), .choices = tutti_operator_names}, \
    { \
        "dtype", TUTTI_OPTION_CHOICE, FAULT(type), .choices = tutti_type_names \
    }

static const tutti_option halt_keys[] = {RANK_KEY, WHEN_KEYS, {NULL}};

static const tutti_option *const keys_by_kind[] = {
    [TUTTI_INJECT_FLIP] = (const tutti_option[]){RANK_KEY, BIT_KEYS, {NULL}},
    [TUTTI_INJECT_COUNT] = (const tutti_option[]){RANK_KEY, {NULL}},
    [TUTTI_INJECT_CORRUPT] =
        (const tutti_option[]){
            RANK_KEY,
            LINK_KEYS,
            BIT_KEYS,
            {"computes", TUTTI_OPTION_SWITCH, FAULT(hits_results), .fallback = "false"},
            WHEN_KEYS,
            {NULL},
        },
    [TUTTI_INJECT_SLOW] =
        (const tutti_option[]){
            RANK_KEY,
            LINK_KEYS,
            {"delay", TUTTI_OPTION_TIME, FAULT(delay_ps), .fallback = "0"},
            {"rate", TUTTI_OPTION_RATE, FAULT(bytes_per_s), .min = 1},
            WHEN_KEYS,
            {NULL},
        },
    [TUTTI_INJECT_KILL] = halt_keys,
    [TUTTI_INJECT_STOP] = halt_keys,
};

static const wording blank = {
    {.bit = TUTTI_UNSET,
     .op = TUTTI_INJECT_ANY,
     .operation = TUTTI_INJECT_ANY,
     .type = TUTTI_INJECT_ANY},
    TUTTI_UNSET,
};

static bool parse_ends(const char *text, uint64_t *ends, GError **error)
{
    g_auto(GStrv) numbers = g_strsplit_set(text, "-:/", 2);
    if (g_strv_length(numbers) != 2 || !tutti_parse_number(numbers[0], &ends[0], NULL) ||
        !tutti_parse_number(numbers[1], &ends[1], NULL) || ends[0] == ends[1])
        return tutti_refuse(error, "expected two different numbers, such as 3-9, not '%.80s'",
                            text);
    return true;
}

static bool settle_place(wording *given, uint32_t ranks, GError **error)
{
    tutti_injection *fault = &given->fault;
    if ((given->rank != TUTTI_UNSET) + (given->link != NULL) + (given->groups != NULL) > 1)
        return tutti_refuse(error, "give one of rank, link and groups");
    const char *ends = given->link != NULL ? given->link : given->groups;
    if (ends == NULL) {
        fault->ends[0] = given->rank == TUTTI_UNSET ? 0 : given->rank;
    } else {
        fault->place = given->link != NULL ? TUTTI_INJECT_AT_LINK : TUTTI_INJECT_AT_NETWORK;
        if (fault->hits_results)
            return tutti_refuse(error, "only a rank computes");
        if (!parse_ends(ends, fault->ends, error))
            return false;
    }
    const uint64_t highest = MAX(fault->ends[0], fault->ends[1]);
    return highest < ranks || tutti_refuse(error, "there is no %s %" PRIu64,
                                           given->groups != NULL ? "group" : "rank", highest);
}

static bool parse_fault(const char *text, uint32_t ranks, tutti_injection *fault, GError **error)
{
    g_auto(GStrv) halves = g_strsplit(text, ":", 2);
    wording given = blank;
    if (!tutti_choice_parse(tutti_injection_names, "fault", g_strchomp(halves[0]),
                            &given.fault.kind, error) ||
        (halves[1] != NULL &&
         !tutti_options_set_list(keys_by_kind[given.fault.kind], &given, halves[1], error)) ||
        !settle_place(&given, ranks, error))
        return false;
    *fault = given.fault;
    if (fault->kind == TUTTI_INJECT_FLIP && fault->bit == TUTTI_UNSET)
        fault->bit = 0;
    if (fault->kind == TUTTI_INJECT_SLOW && fault->delay_ps == 0 && fault->bytes_per_s == 0)
        fault->bytes_per_s = DEFAULT_SLOW_BYTES_PER_S;
    return true;
}

bool tutti_injections_parse(const char *text, uint32_t ranks, tutti_injections *faults,
                            GError **error)
{
    faults->count = 0;
    g_auto(GStrv) parts = g_strsplit(text == NULL ? "" : text, ";", -1);
    for (char **part = parts; *part != NULL; part++) {
        if (*g_strstrip(*part) == '\0')
            continue;
        if (faults->count == TUTTI_INJECTIONS_MAX)
            return tutti_refuse(error, "inject: more than the limit of %u faults",
                                TUTTI_INJECTIONS_MAX);
        if (!parse_fault(*part, ranks, &faults->list[faults->count++], error)) {
            g_prefix_error(error, "inject: ");
            return false;
        }
    }
    return true;
}

static void append_fault(GString *text, const tutti_injection *fault)
{
    g_autofree char *ends = g_strdup_printf("%" PRIu64 "-%" PRIu64, fault->ends[0], fault->ends[1]);
    const wording given = {*fault,
                           fault->place == TUTTI_INJECT_AT_RANK ? fault->ends[0] : TUTTI_UNSET,
                           fault->place == TUTTI_INJECT_AT_LINK ? ends : NULL,
                           fault->place == TUTTI_INJECT_AT_NETWORK ? ends : NULL};
    g_autofree char *keys = tutti_options_format_list(keys_by_kind[fault->kind], &given, &blank);
    g_string_append_printf(text, "%s%s:%s", text->len > 0 ? ";" : "",
                           tutti_choice_name(tutti_injection_names, fault->kind), keys);
}

char *tutti_injections_format(const tutti_injections *faults)
{
    GString *text = g_string_new(NULL);
    for (uint32_t index = 0; index < faults->count; index++)
        append_fault(text, &faults->list[index]);
    return g_string_free(text, faults->count == 0);
}
