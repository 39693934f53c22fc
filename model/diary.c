#include "model/diary.h"

#include "base/limits.h"

static bool is_of_a_diary(const tutti_entry *entry)
{
    return tutti_entry_is_event(entry) || entry->kind == TUTTI_HAPPENING_LOST ||
           entry->kind == TUTTI_HAPPENING_NOTED || entry->kind == TUTTI_HAPPENING_PAUSED ||
           entry->kind == TUTTI_HAPPENING_RESUMED || entry->kind == TUTTI_HAPPENING_CRASHED;
}

bool tutti_entry_check(const tutti_entry *entry, const tutti_entry *before, uint32_t ranks,
                       GError **error)
{
    if (!is_of_a_diary(entry))
        return tutti_refuse(error, "an event is of no known kind");
    if (entry->at_ps > TUTTI_TIME_PS_MAX || (before != NULL && entry->at_ps < before->at_ps))
        return tutti_refuse(error, "an event's time is out of order");
    if (tutti_entry_has_letter(entry) && entry->subject >= ranks)
        return tutti_refuse(error, "there is no rank %u", entry->subject);
    if (entry->kind == TUTTI_HAPPENING_TIMER && entry->subject >= TUTTI_TIMERS_MAX)
        return tutti_refuse(error, "there is no timer %u", entry->subject);
    return entry->kind != TUTTI_HAPPENING_NOTED ||
           (before != NULL &&
            (tutti_entry_is_event(before) || before->kind == TUTTI_HAPPENING_NOTED)) ||
           tutti_refuse(error, "a note follows no event");
}

GPtrArray *tutti_diaries_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
}

GBytes *tutti_diary_take(GArray *entries)
{
    const size_t bytes = entries->len * sizeof(tutti_entry);
    return g_bytes_new_take(g_array_free(entries, FALSE), bytes);
}
