#include "ref/shard/pairwise.h"

#include "ref/shard/rows.h"

#include <glib.h>

enum {
    LANES = 8,
    LEAF_ROWS_MAX = 128,
    BUFFER_ROWS = 8192,
    DEPTH_MAX = 32,
};

static double add(const tutti_sum *sum, double left, double right)
{
    return sum->is_single ? (float)(left + right) : left + right;
}

static double add_leaf(const tutti_sum *sum, double *terms, uint64_t count)
{
    const uint64_t laned = count - count % LANES;
    for (uint64_t first = LANES; first < laned; first += LANES)
        for (uint64_t lane = 0; lane < LANES; lane++)
            terms[lane] = add(sum, terms[lane], terms[first + lane]);
    for (uint64_t step = 1; laned > 0 && step < LANES; step *= 2)
        for (uint64_t lane = 0; lane < LANES; lane += 2 * step)
            terms[lane] = add(sum, terms[lane], terms[lane + step]);
    double total = laned > 0 ? terms[0] : 0;
    for (uint64_t index = laned; index < count; index++)
        total = add(sum, total, terms[index]);
    return total;
}

static uint64_t left_rows(uint64_t count)
{
    return count / 2 - count / 2 % LANES;
}

static uint64_t tree_rows(const tutti_sum *sum)
{
    return sum->is_buffered ? BUFFER_ROWS : MAX(sum->total_rows, 1);
}

/* At each end of its rows, a rank has part of a leaf and at most one subtree of each depth. */
uint64_t tutti_sum_pieces(const tutti_sum *sum)
{
    const uint64_t rows = sum->total_rows / sum->ranks + 1;
    return MIN(rows, 2 * (LEAF_ROWS_MAX + DEPTH_MAX) + rows / tree_rows(sum));
}

typedef struct {
    const tutti_sum *sum;
    uint64_t first, end;
    tutti_sum_terms terms;
    const void *context;
    double *next_piece;
} contributor;

static double add_own(const contributor *self, uint64_t first, uint64_t count)
{
    if (count <= LEAF_ROWS_MAX) {
        double terms[LEAF_ROWS_MAX];
        self->terms(self->context, first - self->first, count, terms);
        return add_leaf(self->sum, terms, count);
    }
    const uint64_t left = left_rows(count);
    return add(self->sum, add_own(self, first, left), add_own(self, first + left, count - left));
}

static void contribute(contributor *self, uint64_t first, uint64_t count)
{
    const uint64_t own_first = MAX(first, self->first);
    const uint64_t own_end = MIN(first + count, self->end);
    if (own_first >= own_end)
        return;
    if (own_end - own_first == count) {
        *self->next_piece++ = add_own(self, first, count);
    } else if (count <= LEAF_ROWS_MAX) {
        self->terms(self->context, own_first - self->first, own_end - own_first, self->next_piece);
        self->next_piece += own_end - own_first;
    } else {
        contribute(self, first, left_rows(count));
        contribute(self, first + left_rows(count), count - left_rows(count));
    }
}

void tutti_sum_contribute(const tutti_sum *sum, uint32_t rank, tutti_sum_terms terms,
                          const void *context, double *pieces)
{
    contributor self = {sum, .terms = terms, .context = context};
    self.next_piece = pieces;
    uint64_t count = 0;
    tutti_rows_part(sum->total_rows, sum->ranks, rank, &self.first, &count);
    self.end = self.first + count;
    const uint64_t step = tree_rows(sum);
    for (uint64_t first = self.first - self.first % step; first < self.end; first += step)
        contribute(&self, first, MIN(step, sum->total_rows - first));
    g_assert((uint64_t)(self.next_piece - pieces) <= tutti_sum_pieces(sum));
}

typedef struct {
    const tutti_sum *sum;
    const double *pieces, *next_piece;
    uint32_t next_rank;
    uint64_t end; /* of the rows of the rank whose pieces are being taken */
} joiner;

static void reach_row(joiner *self, uint64_t row)
{
    while (row >= self->end) {
        uint64_t first = 0;
        uint64_t count = 0;
        tutti_rows_part(self->sum->total_rows, self->sum->ranks, self->next_rank, &first, &count);
        self->end = first + count;
        self->next_piece = self->pieces + self->next_rank++ * tutti_sum_pieces(self->sum);
    }
}

static double join(joiner *self, uint64_t first, uint64_t count)
{
    reach_row(self, first);
    if (first + count <= self->end)
        return *self->next_piece++;
    if (count > LEAF_ROWS_MAX) {
        const double left = join(self, first, left_rows(count));
        return add(self->sum, left, join(self, first + left_rows(count), count - left_rows(count)));
    }
    double terms[LEAF_ROWS_MAX] = {0};
    for (uint64_t index = 0; index < count; index++) {
        reach_row(self, first + index);
        terms[index] = *self->next_piece++;
    }
    return add_leaf(self->sum, terms, count);
}

double tutti_sum_join(const tutti_sum *sum, const double *pieces)
{
    joiner self = {sum, pieces, pieces};
    double total = 0;
    for (uint64_t first = 0; first < sum->total_rows; first += tree_rows(sum))
        total = add(sum, total, join(&self, first, MIN(tree_rows(sum), sum->total_rows - first)));
    return total;
}
