#include "model/exploration.h"

#include <string.h>

void tutti_coverage_add(tutti_coverage *total, const tutti_coverage *part)
{
    if (part->seeds == 0)
        return;
    total->ranks_min = total->seeds == 0 ? part->ranks_min : MIN(total->ranks_min, part->ranks_min);
    total->ranks_max = MAX(total->ranks_max, part->ranks_max);
    total->bytes_max = MAX(total->bytes_max, part->bytes_max);
    total->seeds += part->seeds;
    total->failures += part->failures;
    total->with_data += part->with_data;
    total->breakdowns += part->breakdowns;
    total->reruns += part->reruns;
    total->messages += part->messages;
    for (tutti_fault_kind kind = 0; kind < TUTTI_FAULT_KIND_COUNT; kind++) {
        total->faults[kind].runs += part->faults[kind].runs;
        total->faults[kind].struck += part->faults[kind].struck;
    }
}

static void failure_clear(void *data)
{
    tutti_failure *failure = data;
    g_free(failure->how);
    g_free(failure->account);
    g_free(failure->path);
    g_free(failure->unsaved);
}

static int compare_names(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
    return strcmp(left, right);
}

tutti_exploration *tutti_exploration_new(void)
{
    tutti_exploration *exploration = g_new0(tutti_exploration, 1);
    exploration->subjects = g_tree_new_full(compare_names, NULL, NULL, g_free);
    exploration->failures = g_array_new(FALSE, FALSE, sizeof(tutti_failure));
    g_array_set_clear_func(exploration->failures, failure_clear);
    exploration->verdicts = tutti_verdicts_new();
    return exploration;
}

void tutti_exploration_free(tutti_exploration *exploration)
{
    g_tree_unref(exploration->subjects);
    g_array_unref(exploration->failures);
    g_ptr_array_unref(exploration->verdicts);
    g_free(exploration);
}

void tutti_exploration_count_subject(tutti_exploration *exploration, const char *subject,
                                     uint64_t seeds)
{
    uint64_t *counted = g_tree_lookup(exploration->subjects, subject);
    if (counted == NULL) {
        counted = g_new0(uint64_t, 1);
        g_tree_insert(exploration->subjects, (void *)subject, counted);
    }
    *counted += seeds;
}

static int compare_seeds(const void *left, const void *right)
{
    const uint64_t first = ((const tutti_failure *)left)->seed;
    const uint64_t second = ((const tutti_failure *)right)->seed;
    return (first > second) - (first < second);
}

void tutti_exploration_add_failure(tutti_exploration *exploration, tutti_failure failure)
{
    for (uint32_t index = 0; index < exploration->failures->len; index++) {
        tutti_failure *known = tutti_exploration_failure(exploration, index);
        if (known->subject != failure.subject || strcmp(known->broken, failure.broken) != 0)
            continue;
        known->count = failure.count += known->count;
        if (known->seed < failure.seed) {
            failure_clear(&failure);
            return;
        }
        g_array_remove_index(exploration->failures, index);
        break;
    }
    g_array_append_val(exploration->failures, failure);
    g_array_sort(exploration->failures, compare_seeds);
}
