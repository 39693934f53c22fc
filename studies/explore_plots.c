/* Faults that take a protocol down its rare paths on purpose. Drawn one by one, they would seldom
 * fall together so. */
#include "studies/explore_variant.h"

typedef struct {
    const tutti_ground *ground;
    tutti_tolerance tolerance;
    uint32_t kinds;
    tutti_random *random;
    GArray *faults;
} plot;

static void add(const plot *self, const tutti_fault *fault)
{
    if ((self->kinds & 1U << fault->kind) != 0 && self->faults->len < TUTTI_FAULTS_MAX)
        g_array_append_vals(self->faults, fault, 1);
}

/* The last letters to the silenced rank seem fresher than they are. */
static void delay_its_news(const plot *self, const tutti_fault *silence)
{
    const uint64_t span_ps = self->tolerance.span_ps;
    tutti_fault delay = tutti_fault_new(TUTTI_FAULT_DELAY);
    delay.to = silence->rank;
    delay.at_ps = silence->at_ps - MIN(silence->at_ps, span_ps / 2);
    delay.for_ps = span_ps;
    delay.delay_ps = span_ps / 4 + 1 + tutti_random_below(self->random, span_ps / 2);
    add(self, &delay);
}

static void skew_clock(const plot *self, uint32_t rank, double drift)
{
    tutti_fault skew = tutti_fault_new(TUTTI_FAULT_SKEW);
    skew.rank = rank;
    skew.drift = drift;
    if (!tutti_faults_skew(self->faults, rank))
        add(self, &skew);
}

/* The rank that the silenced one relies on forgets it, and is back at once. */
static void restart_its_peer(const plot *self, const tutti_fault *silence, uint32_t peer)
{
    tutti_fault restart = tutti_fault_new(TUTTI_FAULT_RESTART);
    restart.rank = peer;
    restart.at_ps = silence->at_ps;
    restart.for_ps = tutti_random_below(self->random, self->tolerance.span_ps / 16 + 1);
    add(self, &restart);
}

/* A rank is not heard for longer than the protocol's span, so others take over while it still acts.
 * Most times a twist makes one side misjudge how long that is. */
static void silence_a_rank(const plot *self)
{
    const uint64_t span_ps = self->tolerance.span_ps;
    tutti_moment moment = tutti_ground_moment(self->ground, self->random);
    if (moment.rank < self->tolerance.vital_ranks)
        moment = (tutti_moment){moment.at_ps, moment.peer, moment.rank};
    tutti_fault silence = tutti_fault_new(TUTTI_FAULT_DROP);
    silence.rank = moment.rank;
    silence.at_ps = moment.at_ps + tutti_random_below(self->random, span_ps);
    silence.for_ps = span_ps + tutti_random_below(self->random, span_ps);
    add(self, &silence);
    const uint32_t peer = self->tolerance.vital_ranks > 0 ? 0 : moment.peer;
    const uint64_t twist = tutti_random_below(self->random, 8);
    if (twist < 3) {
        delay_its_news(self, &silence);
    } else if (twist < 5) {
        skew_clock(self, moment.rank, -self->tolerance.drift);
        skew_clock(self, peer, self->tolerance.drift);
    } else if (twist < 7) {
        restart_its_peer(self, &silence, peer);
    }
}

/* Every letter of the run comes again, when what it spoke of has changed. */
static void echo_every_letter(const plot *self)
{
    tutti_fault echo = tutti_fault_new(TUTTI_FAULT_DUPLICATE);
    echo.for_ps = tutti_rig_time_ps(self->ground->rig);
    echo.jitter_ps = self->tolerance.span_ps << tutti_random_below(self->random, 3);
    add(self, &echo);
}

void tutti_plots_draw(const tutti_ground *ground, uint32_t kinds, tutti_random *random,
                      GArray *faults)
{
    const plot self = {ground, tutti_rig_tolerance(ground->rig), kinds, random, faults};
    if (tutti_one_in(random, 2))
        silence_a_rank(&self);
    else if (tutti_one_in(random, 4))
        echo_every_letter(&self);
}
