#include "formats/tokenizer/merge.h"

#include <string.h>

/* Up to here, a scan for each merge is quicker than a heap. */
#define SCANNED_IDS_MAX 64
#define NOWHERE UINT32_MAX

static size_t merge_by_scans(const tutti_vocabulary *vocabulary, uint32_t *ids, size_t count)
{
    uint32_t ranks[SCANNED_IDS_MAX];
    for (size_t place = 0; place + 1 < count; place++)
        ranks[place] = tutti_vocabulary_rank(vocabulary, ids[place], ids[place + 1]);
    while (count > 1) {
        uint64_t best = UINT64_MAX;
        for (size_t place = 0; place + 1 < count; place++)
            best = MIN(best, (uint64_t)ranks[place] << 32 | place);
        if (best >> 32 == TUTTI_NO_MERGE)
            break;
        const size_t place = (uint32_t)best;
        count--;
        ids[place] = vocabulary->merged_ids[best >> 32];
        memmove(ids + place + 1, ids + place + 2, (count - place - 1) * sizeof *ids);
        memmove(ranks + place, ranks + place + 1, (count - place - 1) * sizeof *ranks);
        if (place > 0)
            ranks[place - 1] = tutti_vocabulary_rank(vocabulary, ids[place - 1], ids[place]);
        if (place + 1 < count)
            ranks[place] = tutti_vocabulary_rank(vocabulary, ids[place], ids[place + 1]);
    }
    return count;
}

typedef struct {
    uint32_t previous, next;
    uint32_t rank; /* of the merge with the next */
} symbol;

typedef struct {
    const tutti_vocabulary *vocabulary;
    uint32_t *ids;
    symbol *symbols;
    uint64_t *heap; /* a rank and then a place; stale once that place has another rank */
    size_t heap_count;
} chain;

static void lift(uint64_t *heap, size_t hole, uint64_t entry)
{
    for (; hole > 0 && heap[(hole - 1) / 2] > entry; hole = (hole - 1) / 2)
        heap[hole] = heap[(hole - 1) / 2];
    heap[hole] = entry;
}

static uint64_t pop(chain *self)
{
    uint64_t *heap = self->heap;
    const uint64_t least = heap[0];
    const size_t count = --self->heap_count;
    size_t hole = 0;
    for (size_t child = 1; child < count; hole = child, child = 2 * child + 1) {
        child += child + 1 < count && heap[child + 1] < heap[child];
        heap[hole] = heap[child];
    }
    lift(heap, hole, heap[count]);
    return least;
}

static void offer(chain *self, uint32_t place)
{
    symbol *left = &self->symbols[place];
    left->rank = TUTTI_NO_MERGE;
    if (left->next != NOWHERE)
        left->rank =
            tutti_vocabulary_rank(self->vocabulary, self->ids[place], self->ids[left->next]);
    if (left->rank != TUTTI_NO_MERGE)
        lift(self->heap, self->heap_count++, (uint64_t)left->rank << 32 | place);
}

static void merge_at(chain *self, uint32_t place)
{
    symbol *left = &self->symbols[place], *right = &self->symbols[left->next];
    self->ids[place] = self->vocabulary->merged_ids[left->rank];
    right->rank = TUTTI_NO_MERGE;
    left->next = right->next;
    if (left->next != NOWHERE)
        self->symbols[left->next].previous = place;
    offer(self, place);
    if (left->previous != NOWHERE)
        offer(self, left->previous);
}

static size_t merge_by_heap(const tutti_vocabulary *vocabulary, uint32_t *ids, size_t count)
{
    g_autofree symbol *symbols = g_new(symbol, count);
    /* A merge takes one entry and adds at most two. */
    g_autofree uint64_t *heap = g_new(uint64_t, 2 * count);
    chain self = {vocabulary, ids, symbols, heap};
    for (uint32_t place = 0; place < count; place++) {
        symbols[place] =
            (symbol){place > 0 ? place - 1 : NOWHERE, place + 1 < count ? place + 1 : NOWHERE};
        offer(&self, place);
    }
    while (self.heap_count > 0) {
        const uint64_t entry = pop(&self);
        if (symbols[(uint32_t)entry].rank == entry >> 32)
            merge_at(&self, (uint32_t)entry);
    }
    size_t kept = 0;
    for (uint32_t place = 0; place != NOWHERE; place = symbols[place].next)
        ids[kept++] = ids[place];
    return kept;
}

size_t tutti_merge_all(const tutti_vocabulary *vocabulary, uint32_t *ids, size_t count)
{
    return count <= SCANNED_IDS_MAX ? merge_by_scans(vocabulary, ids, count)
                                    : merge_by_heap(vocabulary, ids, count);
}
