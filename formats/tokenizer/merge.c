#include "formats/tokenizer/merge.h"

/* For a short word, a scan for each merge is quicker than a heap. */
#define PLACE_BITS 6
#define SCANNED_IDS_MAX (1U << PLACE_BITS)
#define SCAN_STRIDE 4
#define NO_OFFER (TUTTI_NO_MERGE << PLACE_BITS)
#define NOWHERE UINT32_MAX

/* The rank of a merge, and then its place. */
static inline uint32_t offer_of(const tutti_vocabulary *vocabulary, const uint32_t *ids,
                                unsigned left, unsigned right)
{
    return tutti_vocabulary_rank(vocabulary, ids[left], ids[right]) << PLACE_BITS | left;
}

/* It reads on to the end of a stride, whose comparisons need not wait for earlier ones. */
static inline uint32_t least_of(const uint32_t *offers, size_t count)
{
    uint32_t least = NO_OFFER;
    for (const uint32_t *at = offers; at + 1 < offers + count; at += SCAN_STRIDE) {
        const uint32_t first = MIN(at[0], at[1]), second = MIN(at[2], at[3]);
        least = MIN(least, MIN(first, second));
    }
    return least;
}

static size_t merge_by_scans(const tutti_vocabulary *vocabulary, uint32_t *ids, size_t count)
{
    uint32_t offers[SCANNED_IDS_MAX + SCAN_STRIDE];
    for (size_t place = count - 1; place < count - 1 + SCAN_STRIDE; place++)
        offers[place] = NO_OFFER;
    uint64_t live = UINT64_MAX >> (SCANNED_IDS_MAX - count); /* a bit for each place */
    for (unsigned place = 0; place + 1 < count; place++)
        offers[place] = offer_of(vocabulary, ids, place, place + 1);
    for (;;) {
        const uint32_t best = least_of(offers, count);
        if (best == NO_OFFER)
            break;
        const unsigned place = best % SCANNED_IDS_MAX;
        const unsigned right = __builtin_ctzll(live & ~UINT64_C(1) << place);
        ids[place] = vocabulary->merged_ids[best >> PLACE_BITS];
        offers[place] = offers[right] = NO_OFFER;
        live ^= UINT64_C(1) << right;

        const uint64_t before = live & ~(UINT64_MAX << place), after = live & UINT64_MAX << right;
        if (before != 0) {
            const unsigned previous = 63 - __builtin_clzll(before);
            offers[previous] = offer_of(vocabulary, ids, previous, place);
        }
        if (after != 0)
            offers[place] = offer_of(vocabulary, ids, place, __builtin_ctzll(after));
    }
    size_t kept = 0;
    for (; live != 0; live &= live - 1)
        ids[kept++] = ids[__builtin_ctzll(live)];
    return kept;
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
    if (count < 2)
        return count;
    return count <= SCANNED_IDS_MAX ? merge_by_scans(vocabulary, ids, count)
                                    : merge_by_heap(vocabulary, ids, count);
}
