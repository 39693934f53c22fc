#include "ref/uid/lease/ledger.h"

#include "base/units.h"
#include "ref/uid/lease/message.h"
#include "ref/uid/lease/rank.h"

#include <inttypes.h>

typedef struct {
    GList link;
    uint64_t number, ends_ps;
    GArray *uids;   /* that the store has put under it; null while there are none */
    uint64_t known; /* how many of them its holder knows of */
    bool is_complete;
} lease;

static lease *lease_of(const tutti_ledger *ledger, uint64_t number)
{
    return g_hash_table_lookup(ledger->leases, GSIZE_TO_POINTER(number));
}

static uint64_t granted(const lease *held)
{
    return held->uids == NULL ? 0 : held->uids->len;
}

static uint64_t free_uids(const tutti_ledger *ledger)
{
    return ledger->setup->pattern->size - g_hash_table_size(ledger->owners);
}

static void end_lease(tutti_ledger *ledger, lease *ended, uint64_t at_ps)
{
    if (free_uids(ledger) == 0)
        ledger->full_below_ps = at_ps + 1;
    for (uint64_t index = 0; index < granted(ended); index++) {
        gpointer uid = GSIZE_TO_POINTER(g_array_index(ended->uids, uint64_t, index));
        if (g_hash_table_lookup(ledger->owners, uid) == ended)
            g_hash_table_remove(ledger->owners, uid);
    }
    g_queue_unlink(&ledger->by_renewal, &ended->link);
    g_hash_table_remove(ledger->leases, GSIZE_TO_POINTER(ended->number));
    g_clear_pointer(&ended->uids, g_array_unref);
    g_free(ended);
}

static void end_leases_due(tutti_ledger *ledger, uint64_t due_ps, uint64_t now_ps)
{
    for (lease *oldest = g_queue_peek_head(&ledger->by_renewal);
         oldest != NULL && oldest->ends_ps <= due_ps;
         oldest = g_queue_peek_head(&ledger->by_renewal))
        end_lease(ledger, oldest, MIN(oldest->ends_ps, now_ps));
}

static void renew(tutti_ledger *ledger, uint64_t number, uint64_t now_ps)
{
    lease *held = lease_of(ledger, number);
    if (held == NULL) {
        held = g_new(lease, 1);
        *held = (lease){{held}, number};
        g_hash_table_insert(ledger->leases, GSIZE_TO_POINTER(number), held);
    } else {
        g_queue_unlink(&ledger->by_renewal, &held->link);
    }
    held->ends_ps = now_ps + ledger->lease_ps;
    g_queue_push_tail_link(&ledger->by_renewal, &held->link);
}

static void check_known(const lease *held, uint32_t rank, tutti_ruling *ruling)
{
    if (granted(held) > held->known)
        tutti_ruling_breach(ruling, TUTTI_BROKEN_LEAK,
                            "rank %u knows of %" PRIu64 " of the %" PRIu64
                            " uids under its lease %" PRIu64 ", so nobody can use the rest",
                            rank, held->known, granted(held), held->number);
}

static void see_uids(tutti_ledger *ledger, lease *held, const tutti_lease_message *reply)
{
    for (uint32_t index = 0; index < reply->count; index++) {
        gpointer uid = GSIZE_TO_POINTER(reply->values[index]);
        if (reply->values[reply->count + index] == 0 ||
            g_hash_table_lookup(ledger->owners, uid) == held)
            continue;
        g_hash_table_insert(ledger->owners, uid, held);
        if (held->uids == NULL)
            held->uids = g_array_new(false, false, sizeof(uint64_t));
        g_array_append_val(held->uids, reply->values[index]);
    }
}

static void see_letter(tutti_ledger *ledger, const tutti_happening *happening, tutti_ruling *ruling)
{
    const tutti_lease_message *message =
        tutti_lease_message_read(happening->letter, ledger->setup->pattern->size);
    if (message == NULL)
        return;
    ledger->requests += !message->is_reply && message->kind != TUTTI_LEASE_WRITE;
    if (!message->is_reply || message->is_gone)
        return;
    if (message->kind == TUTTI_LEASE_GRANT || message->kind == TUTTI_LEASE_RENEW) {
        renew(ledger, message->lease, happening->at_ps);
        return;
    }
    lease *held = lease_of(ledger, message->lease);
    if (held != NULL && message->kind == TUTTI_LEASE_REVOKE) {
        end_lease(ledger, held, happening->at_ps);
    } else if (held != NULL && message->kind == TUTTI_LEASE_TAKE) {
        see_uids(ledger, held, message);
        if (held->is_complete)
            check_known(held, happening->letter->peer, ruling);
    }
}

static void check_full(const tutti_ledger *ledger, uint32_t rank, tutti_ruling *ruling)
{
    /* Without requests, it is being shown the notes of a recording and none of its letters. */
    if (ledger->requests == 0 || free_uids(ledger) == 0 ||
        ledger->full_below_ps > ledger->searched_ps[rank])
        return;
    g_autofree char *since = tutti_describe_time(ledger->searched_ps[rank]);
    tutti_ruling_breach(ruling, TUTTI_BROKEN_FULL,
                        "rank %u reports a full grid, but a uid has been free ever since it began "
                        "to look at %s",
                        rank, since);
}

static void see_note(tutti_ledger *ledger, const tutti_happening *happening, tutti_ruling *ruling)
{
    const tutti_note *note = happening->note;
    lease *held = NULL;
    switch (note->kind) {
    case TUTTI_CLAIM_BEGUN:
        break;
    case TUTTI_CLAIM_HOLDS:
        held = lease_of(ledger, note->values[2]);
        if (held != NULL)
            held->known++;
        break;
    case TUTTI_CLAIM_FULL:
    case TUTTI_CLAIM_COMPLETE:
        if (note->kind == TUTTI_CLAIM_FULL)
            check_full(ledger, happening->rank, ruling);
        held = lease_of(ledger, note->values[1]);
        if (held != NULL) {
            held->is_complete = note->kind == TUTTI_CLAIM_COMPLETE;
            check_known(held, happening->rank, ruling);
        }
        break;
    default:
        return;
    }
    ledger->searched_ps[happening->rank] = happening->at_ps;
}

void tutti_ledger_see(tutti_ledger *ledger, const tutti_happening *happening, tutti_ruling *ruling)
{
    const bool store_crashes =
        happening->kind == TUTTI_HAPPENING_CRASHED && happening->rank == TUTTI_STORE_RANK;
    if (happening->kind != TUTTI_HAPPENING_SENT && happening->kind != TUTTI_HAPPENING_NOTED &&
        !store_crashes)
        return;
    end_leases_due(ledger, store_crashes ? TUTTI_NEVER : happening->at_ps, happening->at_ps);
    if (happening->kind == TUTTI_HAPPENING_SENT)
        see_letter(ledger, happening, ruling);
    else if (happening->kind == TUTTI_HAPPENING_NOTED)
        see_note(ledger, happening, ruling);
}

tutti_ledger tutti_ledger_start(const tutti_protocol_setup *setup)
{
    /* By the slowest clock that the store may have, and a millionth for the rounding. */
    const double stretch = 1 / (1 - setup->claim.drift) + 1e-6;
    return (tutti_ledger){setup, (uint64_t)((double)setup->claim.ttl_ps * stretch),
                          g_hash_table_new(NULL, NULL), .owners = g_hash_table_new(NULL, NULL),
                          .searched_ps = g_new0(uint64_t, setup->ranks)};
}

void tutti_ledger_clear(tutti_ledger *ledger)
{
    end_leases_due(ledger, TUTTI_NEVER, 0);
    g_hash_table_unref(ledger->leases);
    g_hash_table_unref(ledger->owners);
    g_free(ledger->searched_ps);
}
