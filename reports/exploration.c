#include "reports/exploration.h"

#include "base/units.h"
#include "reports/conform.h"
#include "reports/verdicts.h"

#include <string.h>

enum {
    SUBJECTS_LISTED_MAX = 12
};

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static void append_extent(GString *text, uint32_t ranks, uint32_t faults)
{
    g_string_append_printf(text, "%u rank%s and %u fault%s", ranks, plural(ranks), faults,
                           plural(faults));
}

static void append_failure(GString *text, const tutti_failure *failure)
{
    g_string_append_printf(
        text, "FAIL  %s: %s, in %" PRIu64 " seed%s; the first is %" PRIu64 ", with ",
        failure->subject, failure->broken, failure->count, plural(failure->count), failure->seed);
    append_extent(text, failure->found_ranks, failure->found_faults);
    if (failure->account != NULL) {
        g_string_append(text, "\nShrunk to ");
        append_extent(text, failure->ranks, failure->faults);
        g_string_append_c(text, ':');
    }
    g_string_append_printf(text, "\n%s%s\n", failure->account != NULL ? failure->account : "",
                           failure->how);
    if (failure->path == NULL) {
        g_string_append_printf(text, "Not saved: %s\n\n", failure->unsaved);
        return;
    }
    g_string_append(text, "Repeat it with: tutti run");
    tutti_append_argument(text, failure->path);
    g_string_append(text, "\n\n");
}

typedef struct {
    GString *text;
    const char *last; /* null at first */
} listing;

/* An operation is named once, before its algorithms. */
static gboolean append_subject(void *name, G_GNUC_UNUSED void *seeds, void *data)
{
    listing *list = data;
    const size_t op_length = strcspn(name, " ") + 1;
    if (list->last != NULL && strncmp(list->last, name, op_length) == 0)
        g_string_append_printf(list->text, ", %s", (const char *)name + op_length);
    else
        g_string_append_printf(list->text, "%s%s", list->last == NULL ? "" : "; ",
                               (const char *)name);
    list->last = name;
    return FALSE;
}

static void append_scope(GString *text, const tutti_exploration *exploration)
{
    const tutti_coverage *coverage = &exploration->coverage;
    g_string_append_printf(text, "Tasks      %u", exploration->tasks);
    if (exploration->unseeded_tasks > 0)
        g_string_append_printf(text, ", of which %u got no seed", exploration->unseeded_tasks);
    g_string_append(text, "\nRan        ");
    if (g_tree_nnodes(exploration->subjects) <= SUBJECTS_LISTED_MAX) {
        g_tree_foreach(exploration->subjects, append_subject, &(listing){text});
    } else {
        g_string_append_printf(text, "%d algorithms and protocols, which --json lists",
                               g_tree_nnodes(exploration->subjects));
    }
    g_string_append_printf(text, "\nRanks      %u", coverage->ranks_min);
    if (coverage->ranks_max > coverage->ranks_min)
        g_string_append_printf(text, " to %u", coverage->ranks_max);
    g_autofree char *bytes = tutti_describe_bytes(coverage->bytes_max);
    if (coverage->bytes_max > 0)
        g_string_append_printf(text, "\nSizes      up to %s", bytes);
    if (coverage->with_data < coverage->seeds)
        g_string_append_printf(text, "; %" PRIu64 " seeds carried no data",
                               coverage->seeds - coverage->with_data);
    g_string_append_printf(
        text,
        "\nMessages   %" PRIu64 "\nExcused    %" PRIu64
        " seeds ended with an error that their faults justify\nRun twice  %" PRIu64 " seeds\n\n",
        coverage->messages, coverage->breakdowns, coverage->reruns);
}

static void append_faults(GString *text, const tutti_coverage *coverage)
{
    const size_t start = text->len;
    for (tutti_fault_kind kind = 0; kind < TUTTI_FAULT_KIND_COUNT; kind++) {
        const tutti_fault_tally *tally = &coverage->faults[kind];
        if (tally->runs == 0)
            continue;
        if (text->len == start)
            g_string_append(text, "Fault          Seeds  Struck in\n");
        g_string_append_printf(text, "%-9s %10" PRIu64 " %10" PRIu64 "\n",
                               tutti_choice_name(tutti_fault_names, kind), tally->runs,
                               tally->struck);
    }
    g_string_append(text, text->len == start ? "No seed had a fault.\n\n" : "\n");
}

char *tutti_exploration_text(const tutti_exploration *exploration)
{
    const tutti_coverage *coverage = &exploration->coverage;
    GString *text = g_string_new(NULL);
    if (coverage->seeds > 0) {
        append_scope(text, exploration);
        append_faults(text, coverage);
    }
    for (uint32_t index = 0; index < exploration->failures->len; index++)
        append_failure(text, tutti_exploration_failure(exploration, index));
    if (coverage->seeds < exploration->wanted_seeds)
        g_string_append_printf(text, "%" PRIu64 " of ", coverage->seeds);
    g_string_append_printf(text, "%" PRIu64 " seed%s from %" PRIu64 ", %" PRIu64 " failed\n",
                           exploration->wanted_seeds, plural(exploration->wanted_seeds),
                           exploration->first_seed, coverage->failures);
    return g_string_free(text, FALSE);
}

static json_t *optional_text_json(const char *text)
{
    return text == NULL ? json_null() : tutti_text_json(text);
}

static json_t *failure_json(const tutti_failure *failure)
{
    const bool is_shrunk = failure->account != NULL;
    return json_pack(
        "{ss ss sI sI sI sI so so so so}", "subject", failure->subject, "broken", failure->broken,
        "seeds", (json_int_t)failure->count, "first_seed", (json_int_t)failure->seed, "ranks",
        (json_int_t)(is_shrunk ? failure->ranks : failure->found_ranks), "faults",
        (json_int_t)(is_shrunk ? failure->faults : failure->found_faults), "how",
        tutti_text_json(failure->how), "account", optional_text_json(failure->account), "scenario",
        optional_text_json(failure->path), "unsaved", optional_text_json(failure->unsaved));
}

static gboolean set_subject(void *name, void *seeds, void *object)
{
    json_object_set_new(object, name, json_integer(*(const json_int_t *)seeds));
    return FALSE;
}

static json_t *faults_json(const tutti_coverage *coverage)
{
    json_t *faults = json_object();
    for (tutti_fault_kind kind = 0; kind < TUTTI_FAULT_KIND_COUNT; kind++) {
        const tutti_fault_tally *tally = &coverage->faults[kind];
        if (tally->runs > 0)
            json_object_set_new(faults, tutti_choice_name(tutti_fault_names, kind),
                                json_pack("{sI sI}", "seeds", (json_int_t)tally->runs, "struck",
                                          (json_int_t)tally->struck));
    }
    return faults;
}

json_t *tutti_exploration_json(const tutti_exploration *exploration)
{
    const tutti_coverage *coverage = &exploration->coverage;
    const struct {
        const char *name;
        uint64_t value;
    } counts[] = {
        {"seeds", coverage->seeds},
        {"failures", coverage->failures},
        {"first_seed", exploration->first_seed},
        {"seeds_not_run", exploration->wanted_seeds - coverage->seeds},
        {"tasks", exploration->tasks},
        {"tasks_without_seeds", exploration->unseeded_tasks},
        {"with_data", coverage->with_data},
        {"justified_errors", coverage->breakdowns},
        {"reruns", coverage->reruns},
        {"messages", coverage->messages},
        {"ranks_min", coverage->ranks_min},
        {"ranks_max", coverage->ranks_max},
        {"bytes_max", coverage->bytes_max},
        {"jobs", exploration->jobs},
    };
    json_t *report = json_object(), *subjects = json_object(), *found = json_array();
    for (size_t index = 0; index < G_N_ELEMENTS(counts); index++)
        json_object_set_new(report, counts[index].name,
                            json_integer((json_int_t)counts[index].value));
    g_tree_foreach(exploration->subjects, set_subject, subjects);
    for (uint32_t index = 0; index < exploration->failures->len; index++)
        json_array_append_new(found, failure_json(tutti_exploration_failure(exploration, index)));
    json_object_set_new(report, "seconds", json_real(exploration->seconds));
    json_object_set_new(report, "subjects", subjects);
    json_object_set_new(report, "faults", faults_json(coverage));
    json_object_set_new(report, "found", found);
    return report;
}
