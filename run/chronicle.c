#include "run/chronicle.h"

#include "base/limits.h"
#include "sim/heap.h"

#include <inttypes.h>

typedef struct reader reader;
struct reader {
    tutti_heap_node node;
    const tutti_entry *entries;
    size_t count, next;
    uint64_t shift_ps;
    uint64_t sent;
    reader *first_waiter, *next_waiter; /* for a letter of this rank, and of the same rank */
};

typedef struct {
    reader *readers;
    tutti_arena arena;
    tutti_heap heap;
    uint64_t now_ps;
} chronicle;

static bool blame(const chronicle *self, const reader *own, GError **error)
{
    g_prefix_error(error, "rank %td, event %zu: ", own - self->readers, own->next);
    return false;
}

static void schedule(chronicle *self, reader *own)
{
    while (own->next < own->count && own->entries[own->next].kind == TUTTI_HAPPENING_NOTED)
        own->next++;
    if (own->next == own->count)
        return;
    const tutti_entry *entry = &own->entries[own->next];
    reader *sender = tutti_entry_has_letter(entry) ? &self->readers[entry->subject] : NULL;
    if (sender != NULL && entry->serial >= sender->sent) {
        own->next_waiter = sender->first_waiter;
        sender->first_waiter = own;
        return;
    }
    const uint64_t at_ps = CLAMP(entry->at_ps + own->shift_ps, self->now_ps, 2 * TUTTI_TIME_PS_MAX);
    own->shift_ps = at_ps - entry->at_ps;
    tutti_heap_add(&self->heap, &self->arena, &own->node, at_ps);
}

static void pass_entry(chronicle *self, reader *own)
{
    const uint64_t sent_before = own->sent;
    own->sent = own->entries[own->next++].sent;
    reader *waiter = own->sent > sent_before ? g_steal_pointer(&own->first_waiter) : NULL;
    for (reader *next = NULL; waiter != NULL; waiter = next) {
        next = waiter->next_waiter;
        schedule(self, waiter);
    }
    schedule(self, own);
}

/* Others may only wait behind the rank whose letter was never sent, so that one is looked for. */
static bool check_all_read(const chronicle *self, uint32_t ranks, GError **error)
{
    const reader *stuck = NULL;
    for (const reader *own = self->readers; own < self->readers + ranks; own++) {
        if (own->next == own->count)
            continue;
        const tutti_entry *entry = &own->entries[own->next];
        const reader *sender = &self->readers[entry->subject];
        size_t last = sender->count;
        while (last > 0 && sender->entries[last - 1].kind == TUTTI_HAPPENING_NOTED)
            last--;
        if (stuck == NULL || last == 0 || sender->entries[last - 1].sent <= entry->serial)
            stuck = own;
    }
    return stuck == NULL ||
           tutti_fail(error, TUTTI_ERROR_FAILED,
                      "it gets letter %" PRIu64 " of rank %u, which has not been sent",
                      stuck->entries[stuck->next].serial, stuck->entries[stuck->next].subject) ||
           blame(self, stuck, error);
}

bool tutti_chronicle_walk(const GPtrArray *diaries, tutti_visit *visit, void *data, GError **error)
{
    g_autofree reader *readers = g_new0(reader, diaries->len);
    chronicle self = {readers};
    for (uint32_t rank = 0; rank < diaries->len; rank++) {
        readers[rank].entries = tutti_diary_of(diaries, rank, &readers[rank].count);
        schedule(&self, &readers[rank]);
    }
    bool goes_on = true;
    while (goes_on && self.heap.count > 0) {
        self.now_ps = tutti_heap_least(&self.heap);
        reader *own = tutti_heap_pop(&self.heap);
        goes_on = visit(data, (uint32_t)(own - readers), own->next, self.now_ps, error) ||
                  blame(&self, own, error);
        pass_entry(&self, own);
    }
    tutti_arena_clear(&self.arena);
    return goes_on && check_all_read(&self, diaries->len, error);
}
