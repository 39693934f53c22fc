/* What one rank of a real run went through, in its own order: enough to run its program again. */
#pragma once

#include "base/error.h"
#include "ref/programs/happening.h"

#define TUTTI_DIARY_ENTRIES_MAX (UINT64_C(1) << 22)
/* The ranks share these equally, but for rank 0, which often serves the others. */
#define TUTTI_DIARIES_ENTRIES_MAX (UINT64_C(1) << 24)

#define TUTTI_UNDAMAGED UINT64_MAX

typedef struct {
    /* STARTED, RECEIVED and TIMER are events of the program, and NOTED follows its event. The
     * others are LOST, PAUSED, RESUMED and CRASHED. */
    tutti_happening_kind kind;
    uint32_t subject; /* the letter's sender, or the timer */
    uint64_t at_ps;   /* since the task began, by the machine's clock, which no fault skews */
    union {
        struct {
            uint64_t serial;      /* of the letter, among its sender's */
            uint64_t flipped_bit; /* on its way; or TUTTI_UNDAMAGED */
            uint64_t clock_ps;    /* what the program was told */
            uint64_t sent;        /* the rank's letters, by the end of this entry */
            uint64_t digest;      /* of the actions that the event led to */
        };
        struct {
            tutti_note note;
            uint64_t until_ps; /* by the same clock as at_ps */
        };
    };
} tutti_entry;

static inline bool tutti_entry_is_event(const tutti_entry *entry)
{
    return entry->kind == TUTTI_HAPPENING_STARTED || entry->kind == TUTTI_HAPPENING_RECEIVED ||
           entry->kind == TUTTI_HAPPENING_TIMER;
}

static inline bool tutti_entry_has_letter(const tutti_entry *entry)
{
    return entry->kind == TUTTI_HAPPENING_RECEIVED || entry->kind == TUTTI_HAPPENING_LOST;
}

static inline uint64_t tutti_diary_entries_max(uint32_t rank, uint32_t ranks)
{
    return rank == 0 ? TUTTI_DIARY_ENTRIES_MAX
                     : MIN(TUTTI_DIARIES_ENTRIES_MAX / ranks, TUTTI_DIARY_ENTRIES_MAX);
}

/* Whether an entry that came from elsewhere can be read, and can follow `before`, which may be
 * null.
 */
bool tutti_entry_check(const tutti_entry *entry, const tutti_entry *before, uint32_t ranks,
                       GError **error);

/* An empty list that owns its diaries, by rank. Each is a GBytes of entries. */
GPtrArray *tutti_diaries_new(void);

/* Takes over an array of entries. */
GBytes *tutti_diary_take(GArray *entries);

static inline const tutti_entry *tutti_diary_of(const GPtrArray *diaries, uint32_t rank,
                                                size_t *count)
{
    const tutti_entry *entries = g_bytes_get_data(diaries->pdata[rank], count);
    *count /= sizeof *entries;
    return entries;
}
