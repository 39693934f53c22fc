/* Draws a seed's faults. It first draws which kinds there are at all, so that one kind cannot mask
 * the others (swarm testing: Groce and others, 2012). */
#include "studies/explore_variant.h"

enum {
    FAULTS_MAX = 7,
    SPANS_MAX = 4, /* how long a fault lasts, in the task's own measure of time */
    FLAPS_MAX = 16,
    SKEWED_CLOCKS_MAX = 8,
};

#define BIT(kind) (1U << TUTTI_FAULT_##kind)

typedef struct {
    const tutti_ground *ground;
    tutti_tolerance tolerance;
    bool is_protocol;
    uint32_t ranks;
    tutti_random *random;
    GArray *faults;
} drawing;

/* Up to the task's own measure of time, up to a few of those, or of any scale below. */
static uint64_t draw_length_ps(const drawing *self)
{
    const uint64_t span_ps = self->tolerance.span_ps, most_ps = SPANS_MAX * span_ps;
    const uint64_t way = tutti_random_below(self->random, 5);
    return way == 0 ? tutti_draw_scale(self->random, span_ps / 1024 + 1, most_ps)
                    : 1 + tutti_random_below(self->random, way <= 2 ? span_ps : most_ps);
}

/* The rarest paths are taken when the same ranks are hit again, during a fault or as they recover.
 */
static tutti_moment follow_up(const drawing *self, tutti_moment earlier, uint64_t length_ps)
{
    const uint64_t span_ps = self->tolerance.span_ps;
    if (length_ps == TUTTI_UNSET || tutti_one_in(self->random, 2))
        earlier.at_ps += tutti_random_below(self->random, MIN(length_ps, span_ps));
    else
        earlier.at_ps += length_ps + tutti_draw_scale(self->random, span_ps / 64 + 1, span_ps) - 1;
    return tutti_one_in(self->random, 2)
               ? earlier
               : (tutti_moment){earlier.at_ps, earlier.peer, earlier.rank};
}

/* A link that traffic between the two takes. False if there is none. */
static bool aim_at_link(const drawing *self, tutti_moment moment, tutti_fault *fault)
{
    const tutti_topology *topology = self->ground->setting.topology;
    uint32_t route[TUTTI_ROUTE_LINKS_MAX];
    const uint32_t hops = topology->route(topology, moment.rank, moment.peer, route);
    if (hops == 0)
        return false;
    const tutti_link *link =
        tutti_topology_link(topology, route[tutti_random_below(self->random, hops)]);
    fault->nodes[0] = link->from;
    fault->nodes[1] = link->to;
    return link->from != link->to;
}

static void slow_down(const drawing *self, tutti_fault *fault)
{
    static const double shares[] = {0.5, 0.25, 0.1, 0.01};
    fault->share = shares[tutti_random_below(self->random, G_N_ELEMENTS(shares))];
    if (tutti_one_in(self->random, 2))
        fault->delay_ps = draw_length_ps(self) / SPANS_MAX;
}

/* One rank, or a run of them, against the rest. */
static void part(const drawing *self, uint32_t rank, tutti_fault *fault)
{
    const uint32_t most = rank == 0 ? self->ranks - 1 : self->ranks - rank;
    fault->side_count = 1;
    fault->side[0] =
        (tutti_rank_range){rank, rank + (uint32_t)tutti_draw_scale(self->random, 1, most) - 1};
}

static void aim_at_messages(const drawing *self, tutti_moment moment, tutti_fault *fault)
{
    static const double chances[] = {1, 1, 0.5, 0.1};
    /* A letter's moment is when it is sent, but a collective's message's is when it arrives. */
    fault->at_ps = self->is_protocol ? moment.at_ps - MIN(moment.at_ps, 1)
                                     : tutti_random_below(self->random, moment.at_ps / 2);
    fault->chance = chances[tutti_random_below(self->random, G_N_ELEMENTS(chances))];
    if (!tutti_one_in(self->random, 4))
        fault->rank = moment.rank;
    if (tutti_one_in(self->random, 3))
        fault->to = moment.peer;
    if (fault->kind != TUTTI_FAULT_DELAY && fault->kind != TUTTI_FAULT_DUPLICATE)
        return;
    fault->delay_ps = draw_length_ps(self);
    if (tutti_one_in(self->random, 2))
        fault->jitter_ps = draw_length_ps(self);
}

bool tutti_faults_skew(const GArray *faults, uint64_t rank)
{
    for (uint32_t index = 0; index < faults->len; index++) {
        const tutti_fault *other = &g_array_index(faults, tutti_fault, index);
        if (other->kind == TUTTI_FAULT_SKEW && (other->rank == rank || other->rank == TUTTI_UNSET))
            return true;
    }
    return false;
}

static bool skew(const drawing *self, tutti_fault *fault)
{
    if (tutti_faults_skew(self->faults, fault->rank))
        return false;
    fault->drift = self->tolerance.drift * (tutti_one_in(self->random, 2) ? 1 : -1);
    if (!tutti_one_in(self->random, 4)) {
        fault->at_ps = 0;
        fault->for_ps = TUTTI_UNSET;
    }
    return true;
}

/* A job of collectives must also end if a fault never does: with an error, at its timeout. */
static void maybe_prolong(const drawing *self, tutti_fault *fault)
{
    if (!self->is_protocol && tutti_one_in(self->random, 8))
        fault->for_ps = TUTTI_UNSET;
}

static bool aim_at_rank(const drawing *self, uint32_t rank, tutti_fault *fault)
{
    fault->rank = rank;
    if (fault->kind == TUTTI_FAULT_SKEW)
        return skew(self, fault);
    if (fault->kind == TUTTI_FAULT_SLOW)
        slow_down(self, fault);
    if (fault->kind == TUTTI_FAULT_PAUSE)
        maybe_prolong(self, fault);
    if (fault->kind != TUTTI_FAULT_CRASH)
        return true;
    fault->for_ps = TUTTI_UNSET;
    return rank >= self->tolerance.vital_ranks;
}

static bool aim(const drawing *self, tutti_moment moment, tutti_fault *fault)
{
    const uint32_t either = tutti_one_in(self->random, 3) ? moment.peer : moment.rank;
    switch (fault->kind) {
    case TUTTI_FAULT_DEGRADE:
        slow_down(self, fault);
        return aim_at_link(self, moment, fault);
    case TUTTI_FAULT_CUT:
        maybe_prolong(self, fault);
        return aim_at_link(self, moment, fault);
    case TUTTI_FAULT_FLAP:
        fault->period_ps = fault->for_ps / tutti_draw_scale(self->random, 2, FLAPS_MAX) + 2;
        return aim_at_link(self, moment, fault);
    case TUTTI_FAULT_PARTITION:
        maybe_prolong(self, fault);
        part(self, either, fault);
        return true;
    case TUTTI_FAULT_DROP:
    case TUTTI_FAULT_DELAY:
    case TUTTI_FAULT_DUPLICATE:
    case TUTTI_FAULT_CORRUPT:
        aim_at_messages(self, moment, fault);
        return true;
    default:
        return aim_at_rank(self, either, fault);
    }
}

static void add(const drawing *self, const tutti_fault *fault)
{
    if (self->faults->len < TUTTI_FAULTS_MAX)
        g_array_append_vals(self->faults, fault, 1);
}

/* A wrong clock does harm only along with another fault and another clock, so many are wrong. */
static void skew_clocks(const drawing *self)
{
    for (uint32_t rank = 0; rank < MIN(self->ranks, SKEWED_CLOCKS_MAX); rank++) {
        tutti_fault fault = tutti_fault_new(TUTTI_FAULT_SKEW);
        if (aim_at_rank(self, rank, &fault))
            add(self, &fault);
    }
}

static uint32_t kinds_withstood(const drawing *self)
{
    uint32_t kinds = BIT(PAUSE) | BIT(SLOW);
    if (self->tolerance.survives_crashes)
        kinds |= BIT(CRASH) | BIT(RESTART);
    if (self->tolerance.drift > 0)
        kinds |= BIT(SKEW);
    if (self->ranks == 1)
        return kinds;
    kinds |= BIT(DEGRADE) | BIT(DELAY);
    /* A collective's transport never delivers a message twice. */
    if (self->is_protocol)
        kinds |= BIT(DUPLICATE);
    if (self->tolerance.survives_loss)
        kinds |= BIT(CUT) | BIT(FLAP) | BIT(PARTITION) | BIT(DROP) | BIT(CORRUPT);
    return kinds;
}

/* Returns how many kinds it lists: one of those allowed, and each other one by a chance. */
static uint32_t draw_mix(uint32_t allowed, tutti_random *random, tutti_fault_kind *mix)
{
    const uint64_t one_in = tutti_draw_scale(random, 2, 15);
    uint64_t sure = tutti_random_below(random, (uint32_t)__builtin_popcount(allowed));
    uint32_t count = 0;
    for (tutti_fault_kind kind = 0; kind < TUTTI_FAULT_KIND_COUNT; kind++)
        if ((allowed & 1U << kind) != 0 && (sure-- == 0 || tutti_one_in(random, one_in)))
            mix[count++] = kind;
    return count;
}

void tutti_faults_draw(const tutti_ground *ground, uint32_t kinds, tutti_random *random,
                       GArray *faults)
{
    const drawing self = {ground,
                          tutti_rig_tolerance(ground->rig),
                          tutti_rig_plan(ground->rig)->protocol != NULL,
                          ground->setting.ranks,
                          random,
                          faults};
    tutti_fault_kind mix[TUTTI_FAULT_KIND_COUNT];
    const uint32_t allowed = kinds & kinds_withstood(&self);
    const uint32_t mixed = draw_mix(allowed, random, mix);
    if (mixed == 0 || tutti_one_in(random, 32))
        return;
    tutti_moment moment = tutti_ground_moment(ground, random);
    for (uint64_t left = tutti_draw_scale(random, 1, FAULTS_MAX); left > 0; left--) {
        tutti_fault fault = tutti_fault_new(mix[tutti_random_below(random, mixed)]);
        fault.at_ps = moment.at_ps;
        fault.for_ps = draw_length_ps(&self);
        if (aim(&self, moment, &fault))
            add(&self, &fault);
        moment = tutti_one_in(random, 2) ? follow_up(&self, moment, fault.for_ps)
                                         : tutti_ground_moment(ground, random);
    }
    if (self.is_protocol)
        tutti_plots_draw(ground, allowed, random, faults);
    if ((allowed & BIT(SKEW)) != 0 && tutti_one_in(random, 4))
        skew_clocks(&self);
}
