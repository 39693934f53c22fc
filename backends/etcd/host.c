#include "backends/etcd/host.h"

#include "backends/etcd/bell.h"
#include "ref/uid/lease/asker.h"

#include <unistd.h>

/* Between two looks at a full grid, however long the lease time is. */
#define LOOK_NS_MAX TUTTI_NS_PER_S

/* A renewal that hangs leaves time to try another member, or else one more connection. */
enum {
    RENEWAL_TRIES_PER_TTL = 4,
    LONE_RENEWAL_TRIES_PER_TTL = 2,
};

static uint64_t claimer_ps(const tutti_etcd_host *host, uint64_t time_ns)
{
    return (time_ns - host->start_ns) * TUTTI_PS_PER_NS;
}

static void send_letter(tutti_etcd_host *host, const tutti_lease_message *request, uint64_t now_ns)
{
    tutti_claim_state *state = &host->state;
    /* If one key was deleted, the others stay taken for as long as was promised. */
    if (state->lost_ns != 0 && now_ns < state->valid_until_ns)
        return;
    if (request->kind != TUTTI_LEASE_RENEW) {
        state->awaits_revoke = request->kind == TUTTI_LEASE_REVOKE;
        tutti_courier_ask(host->working, request, 0);
    } else if (!host->renews_by_call || host->calls > 0) {
        tutti_courier_ask(host->renewing, request, state->held->len);
    }
}

static uint64_t due_ns_of(const tutti_action *action, uint64_t now_ns)
{
    g_assert(action->timer < TUTTI_CLAIMER_TIMERS);
    if (action->delay_ps == TUTTI_NEVER)
        return UINT64_MAX;
    const uint64_t delay_ns = action->delay_ps / TUTTI_PS_PER_NS + 1;
    return now_ns + (action->timer == TUTTI_ASKER_TIMER ? MIN(delay_ns, LOOK_NS_MAX) : delay_ns);
}

static void take_note(tutti_etcd_host *host, const tutti_note *note, uint64_t now_ns)
{
    tutti_claim_state *state = &host->state;
    if (note->kind == TUTTI_CLAIM_HOLDS)
        g_array_append_vals(state->held, &(tutti_won_uid){note->values[0], note->values[1]}, 1);
    if (note->kind == TUTTI_CLAIM_HOLDS || note->kind == TUTTI_CLAIM_RENEWED)
        state->valid_until_ns = now_ns + note->lasts_ps / TUTTI_PS_PER_NS;
    state->renewals += note->kind == TUTTI_CLAIM_RENEWED;
    state->is_complete |= note->kind == TUTTI_CLAIM_COMPLETE;
    state->is_full |= note->kind == TUTTI_CLAIM_FULL;
    if (note->kind == TUTTI_CLAIM_LOST) {
        state->lost_ns = now_ns;
        tutti_bell_ring(host->loss_bell);
    }
}

/* False once the claimer waits. */
static bool act(tutti_etcd_host *host, const tutti_action *action, uint64_t now_ns)
{
    switch (action->kind) {
    case TUTTI_ACTION_SEND:
        send_letter(host, action->letter->bytes, now_ns);
        return true;
    case TUTTI_ACTION_SET_TIMER:
        host->timers_ns.due[action->timer] = due_ns_of(action, now_ns);
        return true;
    case TUTTI_ACTION_NOTE:
        take_note(host, action->note, now_ns);
        return true;
    default:
        host->state.is_finished = action->kind == TUTTI_ACTION_FINISH;
        return false;
    }
}

static void step(tutti_etcd_host *host, tutti_event event, uint64_t now_ns)
{
    if (host->state.is_finished)
        return;
    event.now_ps = claimer_ps(host, now_ns);
    for (;; event = (tutti_event){TUTTI_EVENT_DONE, event.now_ps}) {
        const tutti_action action = host->claimer->step(host->claimer, &event, NULL);
        if (!act(host, &action, now_ns))
            break;
    }
    tutti_bell_ring(host->timer_bell);
    tutti_bell_ring(host->news_bell);
}

void tutti_etcd_host_tell(tutti_etcd_host *host, void (*order)(tutti_program *, uint64_t now_ps))
{
    if (host->state.is_finished || host->state.lost_ns != 0)
        return;
    const uint64_t now_ns = tutti_lease_now_ns();
    order(host->claimer, claimer_ps(host, now_ns));
    step(host, (tutti_event){TUTTI_EVENT_DONE}, now_ns);
}

static void deliver(void *context, tutti_lease_message *reply, uint64_t asked_ns,
                    G_GNUC_UNUSED const GError *failure)
{
    tutti_etcd_host *host = context;
    if (reply == NULL)
        return;
    /* The courier has tried again in the claimer's place. */
    reply->sent_ps = claimer_ps(host, asked_ns);
    const tutti_letter letter = tutti_letter_of(0, reply, tutti_lease_message_bytes(reply));
    TUTTI_LOCK_SCOPE(&host->lock);
    host->state.grants += reply->kind == TUTTI_LEASE_GRANT;
    host->state.awaits_revoke &= reply->kind != TUTTI_LEASE_REVOKE;
    tutti_bell_ring(host->news_bell);
    step(host, (tutti_event){TUTTI_EVENT_LETTER, .letter = &letter}, tutti_lease_now_ns());
}

static void end_work(void *context, tutti_lease_message *reply, uint64_t asked_ns,
                     const GError *failure)
{
    tutti_etcd_host *host = context;
    if (reply != NULL) {
        deliver(host, reply, asked_ns, NULL);
        return;
    }
    TUTTI_LOCK_SCOPE(&host->lock);
    g_clear_error(&host->state.failure);
    host->state.failure = g_error_copy(failure);
    tutti_bell_ring(host->news_bell);
}

static void *keep_time(void *data)
{
    tutti_etcd_host *host = data;
    g_mutex_lock(&host->lock);
    while (!host->state.is_finished) {
        const uint32_t timer = tutti_timers_first(&host->timers_ns);
        const uint64_t due_ns = host->timers_ns.due[timer], now_ns = tutti_lease_now_ns();
        if (due_ns <= now_ns) {
            host->timers_ns.due[timer] = UINT64_MAX;
            step(host, (tutti_event){TUTTI_EVENT_TIMER, .timer = timer}, now_ns);
            continue;
        }
        tutti_bell_hush(host->timer_bell);
        g_mutex_unlock(&host->lock);
        tutti_bell_wait(host->timer_bell, due_ns);
        g_mutex_lock(&host->lock);
    }
    g_mutex_unlock(&host->lock);
    return NULL;
}

static bool start_couriers(tutti_etcd_host *host, const tutti_claimer_setup *setup,
                           const char *holder, GError **error)
{
    tutti_etcd_store store = {.tenure = &host->tenure, .pattern = setup->pattern, .holder = holder};
    if (!tutti_etcd_line_open(&store.line, host->etcd, error))
        return false;
    host->working = tutti_courier_new(store, end_work, host, error);
    if (host->working == NULL || !tutti_etcd_line_open(&store.line, host->etcd, error))
        return false;
    /* Renewals go on for as long as the lease does. */
    store.line.timeout_ns = UINT64_MAX;
    const uint64_t tries = tutti_etcd_member_count(host->etcd) > 1 ? RENEWAL_TRIES_PER_TTL
                                                                   : LONE_RENEWAL_TRIES_PER_TTL;
    store.line.patience_ns = MIN(store.line.patience_ns, setup->ttl_ps / TUTTI_PS_PER_NS / tries);
    host->renewing = tutti_courier_new(store, deliver, host, error);
    return host->renewing != NULL;
}

tutti_etcd_host *tutti_etcd_host_new(tutti_etcd *etcd, const tutti_claimer_setup *setup,
                                     const char *holder, GError **error)
{
    tutti_etcd_host *host = g_new0(tutti_etcd_host, 1);
    *host = (tutti_etcd_host){
        .etcd = etcd,
        .claimer = tutti_claimer_new(setup),
        .start_ns = tutti_lease_now_ns(),
        .timer_bell = -1,
        .news_bell = -1,
        .loss_bell = -1,
        .state.held = g_array_new(FALSE, FALSE, sizeof(tutti_won_uid)),
    };
    g_mutex_init(&host->lock);
    g_mutex_init(&host->tenure.lock);
    tutti_timers_cancel(&host->timers_ns);
    if (tutti_bell_open(&host->timer_bell, error) && tutti_bell_open(&host->news_bell, error) &&
        tutti_bell_open(&host->loss_bell, error) && start_couriers(host, setup, holder, error))
        host->timer_thread = tutti_quiet_thread_new(keep_time, host, error);
    if (host->timer_thread == NULL) {
        tutti_etcd_host_free(host);
        return NULL;
    }
    TUTTI_LOCK_SCOPE(&host->lock);
    step(host, (tutti_event){TUTTI_EVENT_START}, tutti_lease_now_ns());
    return host;
}

void tutti_etcd_host_free(tutti_etcd_host *host)
{
    g_mutex_lock(&host->lock);
    host->state.is_finished = true;
    g_mutex_unlock(&host->lock);
    if (host->timer_thread != NULL) {
        tutti_bell_ring(host->timer_bell);
        g_thread_join(host->timer_thread);
    }
    g_clear_pointer(&host->working, tutti_courier_free);
    g_clear_pointer(&host->renewing, tutti_courier_free);

    close(host->timer_bell);
    close(host->news_bell);
    close(host->loss_bell);
    g_mutex_clear(&host->lock);
    g_mutex_clear(&host->tenure.lock);
    g_array_unref(host->state.held);
    g_clear_error(&host->state.failure);
    tutti_program_free(host->claimer);
    g_free(host);
}
