/* The logarithm is our own, in plain IEEE operations, so that no machine's libm has a say. Like a
 * good libm's, it is the nearest double nearly always, and else the next. */
#include "ref/shard/gumbel.h"

#include "ref/arithmetic/instructions.h"

#include <string.h>

#define ROOT_HALF_BITS UINT64_C(0x3fe6a09e667f3bcd)
#define ONE_BITS UINT64_C(0x3ff0000000000000)
#define TWO_TO_52_BITS UINT64_C(0x4330000000000000)
#define MANTISSA_MASK ((UINT64_C(1) << 52) - 1)
#define HEAD_MASK (UINT64_MAX << 32)
/* ln 2, of which the head times any exponent is exact. */
#define LN2_HEAD 0x1.62e42feep-1
#define LN2_TAIL 0x1.a39ef35793c76p-33

enum {
    LANES = 4,
    SERIES_TERMS = 11,
};

G_STATIC_ASSERT(TUTTI_GUMBEL_BATCH % LANES == 0);

typedef double reals __attribute__((vector_size(LANES * sizeof(double))));
typedef uint64_t words __attribute__((vector_size(LANES * sizeof(double))));

/* With x = 2^k (1 + f) and s = f / (2 + f), ln x = k ln 2 + 2s + 2s^3/3 + 2s^5/5 + ...
 * s is carried as a short head and a tail, so only the last addition rounds by much. */
TUTTI_ELEMENT void negate_logarithms(double *values)
{
    words bits;
    memcpy(&bits, values, sizeof bits);
    bits += ONE_BITS - ROOT_HALF_BITS;
    const reals k = (reals)(bits >> 52 | TWO_TO_52_BITS) - (0x1p52 + 1023);
    const reals f = (reals)((bits & MANTISSA_MASK) + ROOT_HALF_BITS) - 1;

    const reals inverse = 1 / (2 + f);
    const reals head = (reals)((words)(f * inverse) & HEAD_MASK);
    const reals f_head = (reals)((words)f & HEAD_MASK);
    const reals tail = (f - 2 * head - head * f_head - head * (f - f_head)) * inverse;
    const reals s = head + tail;
    const reals square = s * s;
    reals series = {0};
#pragma GCC unroll 11
    for (int term = SERIES_TERMS; term > 0; term--)
        series = (series + 2.0 / (2 * term + 1)) * square;

    const reals large = k * LN2_HEAD + 2 * head;
    const reals lost = k * LN2_HEAD - large + 2 * head;
    const reals result = -(large + (lost + (2 * tail + k * LN2_TAIL) + s * series));
    memcpy(values, &result, sizeof result);
}

TUTTI_ELEMENT void transform(double *draws)
{
    for (uint32_t pass = 0; pass < 2; pass++)
        for (uint32_t first = 0; first < TUTTI_GUMBEL_BATCH; first += LANES)
            negate_logarithms(draws + first);
}

#ifdef __x86_64__
__attribute__((target("avx2")))
#endif
static void
transform_widely(double *draws)
{
    transform(draws);
}

void tutti_gumbel_skip(tutti_twister *twister, uint64_t rows)
{
    uint64_t used = twister->used + 2 * rows;
    for (; used > TUTTI_TWISTER_WORDS; used -= TUTTI_TWISTER_WORDS)
        tutti_twister_refill(twister);
    twister->used = (uint32_t)used;
}

void tutti_gumbel_draw(tutti_twister *twister, uint32_t count, double draws[TUTTI_GUMBEL_BATCH])
{
    for (uint32_t index = 0; index < count; index++) {
        const int64_t high = tutti_twister_next(twister) >> 5;
        const int64_t steps = high << 26 | tutti_twister_next(twister) >> 6;
        /* numpy draws again after a 0, once in 2^53. Here a row keeps its place in the stream. */
        draws[index] = 1 - (double)MAX(steps, 1) * 0x1p-53;
    }
    for (uint32_t index = count; index < TUTTI_GUMBEL_BATCH; index++)
        draws[index] = 0.5;
    if (tutti_instructions_best() >= TUTTI_AVX2)
        transform_widely(draws);
    else
        transform(draws);
}
