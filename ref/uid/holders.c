#include "ref/uid/holders.h"

#include "base/units.h"

#include <inttypes.h>

/* One rank's hold on one uid. The links are places in the list of all, from 1; 0 is none. */
typedef struct {
    uint64_t uid, until_ps;
    uint64_t renewals; /* its rank's, when it began */
    uint32_t rank;
    uint32_t earlier_of_uid, earlier_of_rank;
    bool is_over;
} tenure;

typedef struct {
    bool lives, is_settled, is_short;
    uint32_t newest;
    uint64_t held, wanted, begun_ps;
    uint64_t renewals, renewed_until_ps;
    uint64_t first_lapse_ps; /* of its tenures */
} holder;

struct tutti_holders {
    const tutti_protocol_setup *setup;
    GArray *tenures;
    GHashTable *newest_of_uid;
    tutti_holdings totals;
    double claim_ps_sum;
    holder ranks[];
};

static tenure *tenure_at(const tutti_holders *holders, uint32_t place)
{
    return place == 0 ? NULL : &g_array_index(holders->tenures, tenure, place - 1);
}

static uint64_t end_of(const tutti_holders *holders, const tenure *held)
{
    const holder *rank = &holders->ranks[held->rank];
    return held->renewals == rank->renewals ? held->until_ps : rank->renewed_until_ps;
}

/* The first from `place` on that is not over. Those passed are unlinked, so none is passed twice.
 */
static tenure *next_of_uid(const tutti_holders *holders, uint32_t *place)
{
    tenure *found = tenure_at(holders, *place);
    for (; found != NULL && found->is_over; found = tenure_at(holders, *place))
        *place = found->earlier_of_uid;
    return found;
}

static uint32_t newest_of_uid(const tutti_holders *holders, uint64_t uid)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(holders->newest_of_uid, GSIZE_TO_POINTER(uid)));
}

static void check_alone(tutti_holders *holders, uint64_t uid, const tutti_happening *happening,
                        tutti_ruling *ruling)
{
    uint32_t newest = newest_of_uid(holders, uid);
    tenure *other = next_of_uid(holders, &newest);
    while (other != NULL &&
           (other->rank == happening->rank || end_of(holders, other) <= happening->at_ps))
        other = next_of_uid(holders, &other->earlier_of_uid);
    if (other == NULL)
        return;
    holders->totals.collisions++;
    g_autofree char *name = tutti_claim_uid_text(holders->setup->pattern, uid);
    g_autofree char *now = tutti_describe_time(happening->at_ps);
    const uint64_t end_ps = end_of(holders, other);
    g_autofree char *end =
        end_ps == TUTTI_NEVER ? g_strdup("the end") : tutti_describe_time(end_ps);
    tutti_ruling_breach(ruling, TUTTI_BROKEN_TWO_HOLDERS,
                        "rank %u holds %s at %s, but rank %u holds it until %s", happening->rank,
                        name, now, other->rank, end);
}

static void begin_tenure(tutti_holders *holders, const tutti_happening *happening,
                         tutti_ruling *ruling)
{
    holder *rank = &holders->ranks[happening->rank];
    const uint64_t uid = happening->note->values[0];
    check_alone(holders, uid, happening, ruling);
    const tenure begun = {uid,
                          happening->until_ps,
                          rank->renewals,
                          happening->rank,
                          newest_of_uid(holders, uid),
                          rank->newest};
    g_array_append_val(holders->tenures, begun);
    rank->newest = holders->tenures->len;
    g_hash_table_insert(holders->newest_of_uid, GSIZE_TO_POINTER(uid),
                        GUINT_TO_POINTER(rank->newest));
    rank->first_lapse_ps = MIN(rank->first_lapse_ps, happening->until_ps);
    rank->held++;
    holders->totals.taken++;
}

/* A renewal after a lapse takes the uids up again, and another rank may have them by now. */
static void renew(tutti_holders *holders, const tutti_happening *happening, tutti_ruling *ruling)
{
    holder *rank = &holders->ranks[happening->rank];
    if (rank->first_lapse_ps <= happening->at_ps)
        for (const tenure *held = tenure_at(holders, rank->newest); held != NULL;
             held = tenure_at(holders, held->earlier_of_rank))
            if (end_of(holders, held) <= happening->at_ps)
                check_alone(holders, held->uid, happening, ruling);
    rank->renewals++;
    rank->first_lapse_ps = rank->renewed_until_ps = happening->until_ps;
}

static void end_tenures(tutti_holders *holders, holder *rank, bool lives)
{
    for (tenure *held = tenure_at(holders, rank->newest); held != NULL;
         held = tenure_at(holders, held->earlier_of_rank))
        held->is_over = true;
    *rank = (holder){.lives = lives, .first_lapse_ps = TUTTI_NEVER};
}

static void settle(tutti_holders *holders, const tutti_happening *happening, tutti_ruling *ruling)
{
    holder *rank = &holders->ranks[happening->rank];
    if (!rank->is_settled) {
        const uint64_t took_ps = happening->at_ps - rank->begun_ps;
        holders->totals.claims++;
        holders->totals.claim_ps_max = MAX(holders->totals.claim_ps_max, took_ps);
        holders->claim_ps_sum += (double)took_ps;
    }
    rank->is_settled = true;
    rank->is_short = happening->note->kind != TUTTI_CLAIM_COMPLETE;
    if (!rank->is_short && rank->held != rank->wanted)
        tutti_ruling_breach(ruling, TUTTI_BROKEN_UNSETTLED,
                            "rank %u calls its claim complete with %" PRIu64 " of %" PRIu64 " uids",
                            happening->rank, rank->held, rank->wanted);
}

static void see_note(tutti_holders *holders, const tutti_happening *happening, tutti_ruling *ruling)
{
    holder *rank = &holders->ranks[happening->rank];
    switch (happening->note->kind) {
    case TUTTI_CLAIM_BEGUN:
        rank->is_settled = false;
        rank->wanted = rank->held + happening->note->values[0];
        rank->begun_ps = happening->at_ps;
        break;
    case TUTTI_CLAIM_HOLDS:
        begin_tenure(holders, happening, ruling);
        break;
    case TUTTI_CLAIM_RENEWED:
        renew(holders, happening, ruling);
        break;
    case TUTTI_CLAIM_COMPLETE:
    case TUTTI_CLAIM_FULL:
    case TUTTI_CLAIM_GAVE_UP:
        settle(holders, happening, ruling);
        break;
    case TUTTI_CLAIM_LOST:
    case TUTTI_CLAIM_RELEASED:
        holders->totals.losses += happening->note->kind == TUTTI_CLAIM_LOST;
        end_tenures(holders, rank, true);
        break;
    default:
        break;
    }
}

void tutti_holders_see(tutti_holders *holders, const tutti_happening *happening,
                       tutti_ruling *ruling)
{
    if (happening->kind == TUTTI_HAPPENING_NOTED)
        see_note(holders, happening, ruling);
    else if (happening->kind == TUTTI_HAPPENING_STARTED ||
             happening->kind == TUTTI_HAPPENING_CRASHED)
        end_tenures(holders, &holders->ranks[happening->rank],
                    happening->kind == TUTTI_HAPPENING_STARTED);
}

tutti_holdings tutti_holders_conclude(const tutti_holders *holders, tutti_ruling *ruling)
{
    tutti_holdings totals = holders->totals;
    totals.claim_ps_mean = holders->claim_ps_sum / (double)MAX(totals.claims, 1);
    for (uint32_t index = 0; index < holders->setup->ranks; index++) {
        const holder *rank = &holders->ranks[index];
        totals.held += rank->held;
        totals.short_ranks += rank->is_short;
        if (rank->lives && !rank->is_settled)
            tutti_ruling_breach(ruling, TUTTI_BROKEN_UNSETTLED,
                                "rank %u ends with neither its uids nor a reason", index);
    }
    return totals;
}

tutti_holders *tutti_holders_new(const tutti_protocol_setup *setup)
{
    tutti_holders *holders = g_malloc0(sizeof *holders + setup->ranks * sizeof(holder));
    holders->setup = setup;
    holders->tenures = g_array_new(false, false, sizeof(tenure));
    holders->newest_of_uid = g_hash_table_new(NULL, NULL);
    return holders;
}

void tutti_holders_free(tutti_holders *holders)
{
    g_array_unref(holders->tenures);
    g_hash_table_unref(holders->newest_of_uid);
    g_free(holders);
}
