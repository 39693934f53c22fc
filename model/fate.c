#include "model/fate.h"

#include "base/limits.h"
#include "base/random.h"

/* A clock's rate is a fixed-point number, so that reading it and waiting for it agree exactly. */
#define RATE_BITS 32
#define RATE_ONE (INT64_C(1) << RATE_BITS)

static bool is_of(const tutti_fault *fault, tutti_fault_kind kind, uint32_t rank)
{
    return fault->kind == kind && fault->rank == rank;
}

/* The first moment after now at which it begins or ends. */
static uint64_t next_change_ps(const tutti_fault *fault, uint64_t now_ps)
{
    if (fault->at_ps > now_ps)
        return fault->at_ps;
    return tutti_fault_end_ps(fault) > now_ps ? tutti_fault_end_ps(fault) : TUTTI_NEVER;
}

tutti_rank_fate tutti_fate_of_rank(const tutti_faults *faults, uint32_t rank, uint64_t now_ps)
{
    static const tutti_rank_state states[TUTTI_FAULT_KIND_COUNT] = {
        [TUTTI_FAULT_PAUSE] = TUTTI_RANK_PAUSED,
        [TUTTI_FAULT_RESTART] = TUTTI_RANK_DOWN,
        [TUTTI_FAULT_CRASH] = TUTTI_RANK_DEAD,
    };
    tutti_rank_fate fate = {TUTTI_RANK_UP, 0, TUTTI_NEVER};
    for (uint32_t index = 0; index < faults->count; index++) {
        const tutti_fault *fault = &faults->list[index];
        const tutti_rank_state state = states[fault->kind];
        if (state == TUTTI_RANK_UP || fault->rank != rank)
            continue;
        fate.crashes += state != TUTTI_RANK_PAUSED && fault->at_ps <= now_ps;
        if (tutti_fault_is_on(fault, now_ps))
            fate.state = MAX(fate.state, state);
        if (fault->at_ps <= now_ps)
            tutti_fault_mark_struck(fault);
        fate.change_ps = MIN(fate.change_ps, next_change_ps(fault, now_ps));
    }
    return fate;
}

/* A stretch of time over which a clock keeps its rate. */
typedef struct {
    uint64_t start_ps, end_ps;
    uint64_t reading_ps; /* at its start */
    uint64_t rate;
} stretch;

static stretch stretch_from(const tutti_faults *faults, uint32_t rank, uint64_t start_ps,
                            uint64_t reading_ps)
{
    stretch found = {start_ps, TUTTI_NEVER, reading_ps};
    int64_t rate = RATE_ONE;
    for (uint32_t index = 0; index < faults->count; index++) {
        const tutti_fault *fault = &faults->list[index];
        if (!is_of(fault, TUTTI_FAULT_SKEW, rank))
            continue;
        if (fault->at_ps == start_ps)
            found.reading_ps += fault->jump_ps;
        if (tutti_fault_is_on(fault, start_ps))
            rate += (int64_t)(fault->drift * (double)RATE_ONE);
        found.end_ps = MIN(found.end_ps, next_change_ps(fault, start_ps));
    }
    found.rate = (uint64_t)CLAMP(rate, 0, 2 * RATE_ONE);
    return found;
}

static uint64_t reading_in(const stretch *span, uint64_t now_ps)
{
    return span->reading_ps +
           (uint64_t)((unsigned __int128)(now_ps - span->start_ps) * span->rate >> RATE_BITS);
}

static stretch next_stretch(const tutti_faults *faults, uint32_t rank, const stretch *span)
{
    return stretch_from(faults, rank, span->end_ps, reading_in(span, span->end_ps));
}

static stretch stretch_at(const tutti_faults *faults, uint32_t rank, uint64_t now_ps)
{
    stretch span = stretch_from(faults, rank, 0, 0);
    while (span.end_ps <= now_ps)
        span = next_stretch(faults, rank, &span);
    return span;
}

uint64_t tutti_clock_at(const tutti_faults *faults, uint32_t rank, uint64_t now_ps)
{
    const stretch span = stretch_at(faults, rank, now_ps);
    return reading_in(&span, now_ps);
}

uint64_t tutti_clock_after(const tutti_faults *faults, uint32_t rank, uint64_t now_ps,
                           uint64_t delay_ps)
{
    if (delay_ps == 0)
        return now_ps;
    stretch span = stretch_at(faults, rank, now_ps);
    const unsigned __int128 goal_ps = (unsigned __int128)reading_in(&span, now_ps) + delay_ps;
    for (; goal_ps > span.reading_ps; span = next_stretch(faults, rank, &span)) {
        if (span.rate > 0) {
            const unsigned __int128 left = (goal_ps - span.reading_ps) << RATE_BITS;
            const unsigned __int128 due_ps = span.start_ps + (left + span.rate - 1) / span.rate;
            if (due_ps < span.end_ps)
                return (uint64_t)due_ps;
        }
        if (span.end_ps == TUTTI_NEVER)
            return TUTTI_NEVER;
    }
    return span.start_ps;
}

static bool matches(uint64_t wanted, uint32_t rank)
{
    return wanted == TUTTI_UNSET || wanted == rank;
}

/* Two faults draw apart. Their times play no part, so that shrinking one keeps its draws. */
static uint64_t salt_of(const tutti_fault *fault)
{
    const uint64_t strength = tutti_mix_in((uint64_t)(fault->chance * 0x1p32), fault->kind);
    return tutti_mix_in(tutti_mix_in(strength, fault->rank), fault->to);
}

static void strike(const tutti_fault *fault, tutti_random *random, tutti_message_fate *fate)
{
    const uint64_t delay_ps = fault->delay_ps + tutti_random_below(random, fault->jitter_ps + 1);
    tutti_fault_mark_struck(fault);
    if (fault->kind == TUTTI_FAULT_DROP) {
        fate->is_dropped = true;
    } else if (fault->kind == TUTTI_FAULT_CORRUPT) {
        fate->is_corrupted = true;
        fate->corrupted_bit = tutti_random_next(random);
    } else if (fault->kind == TUTTI_FAULT_DUPLICATE) {
        fate->is_duplicated = true;
        fate->copy_delay_ps = MAX(fate->copy_delay_ps, delay_ps);
    } else {
        fate->delay_ps = MIN(fate->delay_ps + delay_ps, TUTTI_TIME_PS_MAX);
    }
}

tutti_message_fate tutti_fate_of_message(const tutti_faults *faults, uint32_t from, uint32_t to,
                                         uint64_t sequence, uint64_t now_ps)
{
    tutti_message_fate fate = {0};
    for (uint32_t index = 0; index < faults->count; index++) {
        const tutti_fault *fault = &faults->list[index];
        if (!tutti_fault_touches_messages(fault) || !tutti_fault_is_on(fault, now_ps) ||
            !matches(fault->rank, from) || !matches(fault->to, to))
            continue;
        const uint64_t message = tutti_mix_in(salt_of(fault) + from, sequence);
        tutti_random random = tutti_random_start(faults->seed, TUTTI_STREAM_FAULTS, message);
        if ((double)(tutti_random_next(&random) >> 11) * 0x1p-53 < fault->chance)
            strike(fault, &random, &fate);
    }
    return fate;
}

bool tutti_fate_parts(const tutti_faults *faults, uint32_t from, uint32_t to, uint64_t now_ps)
{
    for (uint32_t index = 0; index < faults->count; index++) {
        const tutti_fault *fault = &faults->list[index];
        if (tutti_fault_is_on(fault, now_ps) && tutti_fault_parts(fault, from, to))
            return true;
    }
    return false;
}

double tutti_fate_speed(const tutti_faults *faults, uint32_t rank, uint64_t now_ps)
{
    double speed = 1;
    for (uint32_t index = 0; index < faults->count; index++) {
        const tutti_fault *fault = &faults->list[index];
        if (!is_of(fault, TUTTI_FAULT_SLOW, rank) || !tutti_fault_is_on(fault, now_ps))
            continue;
        tutti_fault_mark_struck(fault);
        speed = MAX(speed * fault->share, TUTTI_SHARE_MIN);
    }
    return speed;
}
