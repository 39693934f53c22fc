#include "ref/uid/lease/protocol.h"

#include "base/units.h"
#include "ref/uid/holders.h"
#include "ref/uid/lease/fences.h"
#include "ref/uid/lease/ledger.h"
#include "ref/uid/lease/message.h"
#include "ref/uid/lease/rank.h"

#include <inttypes.h>

enum {
    BYTES_A_RANK = 8192,
    BYTES_A_HELD_UID = 200,  /* in the rank, the store and the ledger */
    BYTES_A_TAKEN_UID = 250, /* in the referee, which remembers every holder */
    /* A lease that lapses, a store that waits after its restart, and retries on both sides. */
    TERMS_TO_RECOVER = 8,
};

typedef struct {
    tutti_referee referee;
    const tutti_protocol_setup *setup;
    tutti_holders *holders;
    tutti_fences fences;
    tutti_ledger ledger;
} lease_referee;

static void see(tutti_referee *referee, const tutti_happening *happening, tutti_ruling *ruling)
{
    lease_referee *self = (lease_referee *)referee;
    tutti_holders_see(self->holders, happening, ruling);
    if (happening->kind == TUTTI_HAPPENING_NOTED)
        tutti_fences_see(&self->fences, happening, ruling);
    tutti_ledger_see(&self->ledger, happening, ruling);
}

static char *summarise(const lease_referee *self, const tutti_holdings *totals)
{
    g_autofree char *mean = tutti_describe_time((uint64_t)totals->claim_ps_mean);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" PRIu64 " uid%s held, %" PRIu64 " requests, %s a claim", totals->held,
                    totals->held == 1 ? "" : "s", self->ledger.requests, mean);
    if (totals->short_ranks > 0)
        g_string_append_printf(text, ", grid full for %" PRIu64 " of %u ranks", totals->short_ranks,
                               self->setup->ranks);
    if (totals->losses > 0)
        g_string_append_printf(text, ", %" PRIu64 " lease%s lost", totals->losses,
                               totals->losses == 1 ? "" : "s");
    return g_string_free(text, false);
}

static void conclude(tutti_referee *referee, bool reports, tutti_ruling *ruling)
{
    const lease_referee *self = (lease_referee *)referee;
    const tutti_holdings totals = tutti_holders_conclude(self->holders, ruling);
    if (!reports)
        return;
    const tutti_figure figures[TUTTI_FIGURES_MAX] = {
        {"uids", (double)totals.held},
        {"collisions", (double)totals.collisions},
        {"requests", (double)self->ledger.requests},
        {"claim_us_mean", tutti_in_us((uint64_t)totals.claim_ps_mean)},
        {"claim_us_max", tutti_in_us(totals.claim_ps_max)},
        {"full_ranks", (double)totals.short_ranks},
        {"leases_lost", (double)totals.losses},
        {"writes_refused", (double)self->fences.refused_writes},
    };
    for (uint32_t index = 0; index < TUTTI_FIGURES_MAX; index++)
        ruling->figures[index] = figures[index];
    ruling->summary = summarise(self, &totals);
}

static void referee_free(tutti_referee *referee)
{
    lease_referee *self = (lease_referee *)referee;
    tutti_holders_free(self->holders);
    tutti_fences_clear(&self->fences);
    tutti_ledger_clear(&self->ledger);
    g_free(self);
}

static tutti_referee *referee_new(const tutti_protocol_setup *setup)
{
    lease_referee *self = g_new(lease_referee, 1);
    *self = (lease_referee){{see, conclude, referee_free},
                            setup,
                            tutti_holders_new(setup),
                            tutti_fences_start(setup),
                            tutti_ledger_start(setup)};
    return &self->referee;
}

/* That are held at one time. */
static double uids_of(const tutti_protocol_setup *setup)
{
    return MIN((double)setup->count * setup->ranks, (double)setup->pattern->size);
}

static double work_ps(const tutti_claim_settings *claim)
{
    return (double)claim->spread_ps + (double)claim->rounds * (double)tutti_lease_hold_ps(claim);
}

static bool check(const tutti_protocol_setup *setup, GError **error)
{
    const tutti_claim_settings *claim = &setup->claim;
    if (setup->count == 0)
        return tutti_refuse(error, "each rank must claim at least one uid");
    if (uids_of(setup) * (double)claim->rounds > (double)TUTTI_LEASE_UIDS_MAX)
        return tutti_refuse(error,
                            "the ranks would claim more than %" PRIu64 " uids over all rounds",
                            TUTTI_LEASE_UIDS_MAX);
    if (work_ps(claim) > (double)TUTTI_TIME_PS_MAX / 2 ||
        work_ps(claim) > (double)claim->ttl_ps * TUTTI_LEASE_TERMS_MAX)
        return tutti_refuse(error,
                            "spread + rounds x hold must not pass 500000s, nor %u times the ttl",
                            TUTTI_LEASE_TERMS_MAX);
    return true;
}

static uint64_t bytes(const tutti_protocol_setup *setup)
{
    return (uint64_t)setup->ranks * BYTES_A_RANK +
           (uint64_t)uids_of(setup) * (BYTES_A_HELD_UID + setup->claim.rounds * BYTES_A_TAKEN_UID);
}

/* The work counts twice, for the idling between claims. A round trip takes far less than a lease
 * time, or no lease could be held. */
static tutti_tolerance tolerance(const tutti_protocol_setup *setup)
{
    const tutti_claim_settings *claim = &setup->claim;
    const double trips = uids_of(setup) / TUTTI_TAKE_MAX + setup->ranks;
    const double terms = TERMS_TO_RECOVER + (double)claim->rounds * trips;
    const double recovery_ps =
        (2 * work_ps(claim) + terms * (double)claim->ttl_ps) / (1 - claim->drift);
    return (tutti_tolerance){.span_ps = claim->ttl_ps,
                             .recovery_ps = (uint64_t)MIN(recovery_ps, 2.0 * TUTTI_TIME_PS_MAX),
                             .drift = claim->drift,
                             .survives_loss = true,
                             .survives_crashes = true,
                             .vital_ranks = TUTTI_STORE_RANK + 1};
}

static void describe_letter(const tutti_protocol_setup *setup, const tutti_letter *letter,
                            GString *text)
{
    const tutti_lease_message *message = tutti_lease_message_read(letter, setup->pattern->size);
    if (message == NULL)
        g_string_append(text, "a malformed letter");
    else
        tutti_lease_message_describe(message, setup->pattern, text);
}

static void describe_note(const tutti_protocol_setup *setup, const tutti_note *note, GString *text)
{
    tutti_claim_describe(setup->pattern, note, text);
}

const tutti_protocol tutti_lease_protocol = {
    "lease",     check,           bytes,        tolerance, tutti_lease_rank_new,
    referee_new, describe_letter, describe_note};
