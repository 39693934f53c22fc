#include "ref/uid/lease/claimer.h"

#include "ref/uid/lease/asker.h"
#include "ref/uid/lease/search.h"
#include "ref/uid/lease/term.h"

enum {
    LEASE_TIMER = TUTTI_ASKER_TIMER + 1,
    RENEWALS_A_TERM = 4,
    RETRIES_A_TERM = 16,
    REVOKE_SENDS_MAX = 4, /* the lease runs out anyway */
};
G_STATIC_ASSERT(LEASE_TIMER < TUTTI_CLAIMER_TIMERS);

typedef struct {
    tutti_machine machine;
    tutti_claimer_setup setup;
    tutti_search search;
    uint64_t now_ps;

    uint64_t lease; /* 0 without one */
    tutti_term term;
    uint64_t turn, held;
    uint32_t empty_offers; /* in a row */
    bool is_ending;

    tutti_asker asker; /* with no request open, its timer resumes the search */
} claimer;

static uint64_t left_ps(const claimer *self)
{
    return tutti_term_left_ps(self->term, self->now_ps);
}

static void tell(claimer *self, tutti_claim_note kind)
{
    tutti_machine_note(&self->machine, (tutti_note){kind, {self->held, self->lease}});
}

static void ask(claimer *self, tutti_lease_message *head)
{
    head->lease = self->lease;
    tutti_asker_open(&self->asker, head, self->now_ps);
}

static void ask_for_lease(claimer *self)
{
    ask(self, &(tutti_lease_message){TUTTI_LEASE_GRANT, .ttl_ps = self->setup.ttl_ps});
}

static void ask_for_uids(claimer *self)
{
    const uint64_t wanted = self->setup.count - self->held;
    const uint32_t count =
        tutti_search_next(&self->search, wanted, self->asker.request.message.values);
    if (count > 0)
        ask(self, &(tutti_lease_message){TUTTI_LEASE_TAKE, .count = count, .turn = self->turn});
    else
        ask(self, &(tutti_lease_message){TUTTI_LEASE_FIND, .skip = tutti_search_skip(&self->search),
                                         .wanted = MIN(wanted, TUTTI_FIND_MAX)});
}

static void finish(claimer *self)
{
    tutti_asker_close(&self->asker, TUTTI_NEVER);
    tutti_machine_set_timer(&self->machine, LEASE_TIMER, TUTTI_NEVER);
    self->lease = 0;
    self->machine.then = TUTTI_ACTION_FINISH;
}

static void after_revoking(claimer *self)
{
    if (self->is_ending)
        finish(self);
    else
        ask_for_lease(self);
}

/* A claimer that has nothing to lose goes on under a new lease. */
static void drop_lease(claimer *self, tutti_claim_note reason)
{
    self->is_ending |= self->held > 0;
    if (self->is_ending)
        tell(self, reason);
    tutti_machine_set_timer(&self->machine, LEASE_TIMER, TUTTI_NEVER);
    ask(self, &(tutti_lease_message){TUTTI_LEASE_REVOKE});
    self->lease = self->turn = 0;
}

/* Comes before all else, since the process may have been paused. */
static bool drop_if_lapsed(claimer *self, uint64_t now_ps)
{
    self->now_ps = now_ps;
    const bool has_lapsed = self->lease != 0 && left_ps(self) == 0;
    if (has_lapsed)
        drop_lease(self, TUTTI_CLAIM_LOST);
    return has_lapsed;
}

/* Sooner once a renewal has gone unanswered, and at the term's end at the latest. */
static void plan_renewal(claimer *self)
{
    const uint64_t length_ps = self->term.length_ps;
    const bool is_overdue = left_ps(self) < length_ps / 8 * 5;
    const uint64_t wait_ps = length_ps / (is_overdue ? RETRIES_A_TERM : RENEWALS_A_TERM) + 1;
    tutti_machine_set_timer(&self->machine, LEASE_TIMER, MIN(wait_ps, left_ps(self)));
}

/* False if the reply came too late to add anything. */
static bool extend(claimer *self, const tutti_lease_message *reply)
{
    const tutti_term term = tutti_term_of(reply->sent_ps, reply->ttl_ps, self->setup.drift);
    if (tutti_term_left_ps(term, self->now_ps) <= (self->lease != 0 ? left_ps(self) : 0))
        return false;
    self->term = term;
    return true;
}

static void take_grant(claimer *self, const tutti_lease_message *reply)
{
    if (reply->lease == 0 || !extend(self, reply))
        return;
    self->lease = reply->lease;
    plan_renewal(self);
    ask_for_uids(self);
}

static void back_off(claimer *self, uint64_t trips, uint64_t trip_ps)
{
    const uint64_t most_ps = self->setup.ttl_ps / RENEWALS_A_TERM;
    const uint64_t step_ps = MAX(trip_ps, TUTTI_PS_PER_US);
    const uint64_t window_ps = step_ps < most_ps / trips ? trips * step_ps : most_ps;
    tutti_asker_close(&self->asker, tutti_random_below(&self->search.chance, window_ps));
}

static void take_uids(claimer *self, const tutti_lease_message *reply)
{
    const uint32_t tried = reply->count;
    uint32_t won = 0;
    for (uint32_t index = 0; index < tried; index++) {
        const uint64_t fence = reply->values[tried + index];
        const tutti_note note = {
            TUTTI_CLAIM_HOLDS, {reply->values[index], fence, self->lease}, left_ps(self)};
        if (fence != 0)
            tutti_machine_note(&self->machine, note);
        won += fence != 0;
    }
    self->held += won;
    self->turn++;
    const uint64_t trips = tutti_search_judge(&self->search, tried, won);
    if (self->held == self->setup.count) {
        tell(self, TUTTI_CLAIM_COMPLETE);
        tutti_asker_close(&self->asker, TUTTI_NEVER);
    } else if (trips == 0) {
        ask_for_uids(self);
    } else {
        back_off(self, trips, self->now_ps - reply->sent_ps);
    }
}

static void take_offer(claimer *self, const tutti_lease_message *reply)
{
    if (reply->count > 0) {
        self->empty_offers = 0;
        tutti_search_accept(&self->search, reply->values, reply->count);
        ask_for_uids(self);
        return;
    }
    if (self->empty_offers == 0)
        tell(self, TUTTI_CLAIM_FULL);
    const uint64_t wait_ps = tutti_asker_patience_ps(&self->asker, ++self->empty_offers);
    const uint64_t jitter_ps = tutti_random_below(&self->search.chance, wait_ps / 2);
    tutti_asker_close(&self->asker, self->setup.waits ? wait_ps - jitter_ps : TUTTI_NEVER);
}

static void take_answer(claimer *self, const tutti_lease_message *reply)
{
    if (reply->kind == TUTTI_LEASE_GRANT)
        take_grant(self, reply);
    else if (reply->kind == TUTTI_LEASE_TAKE)
        take_uids(self, reply);
    else if (reply->kind == TUTTI_LEASE_FIND)
        take_offer(self, reply);
    else if (reply->kind == TUTTI_LEASE_REVOKE)
        after_revoking(self);
    else
        finish(self); /* only the last renewal is an open request */
}

static void take_letter(claimer *self, const tutti_letter *letter)
{
    const tutti_lease_message *reply = tutti_asker_read(&self->asker, letter);
    if (reply == NULL)
        return;
    const bool is_of_lease = self->lease != 0 && reply->lease == self->lease;
    if (is_of_lease && reply->is_gone) {
        drop_lease(self, TUTTI_CLAIM_LOST);
        return;
    }
    if (is_of_lease && reply->kind == TUTTI_LEASE_RENEW && extend(self, reply))
        tutti_machine_note(&self->machine,
                           (tutti_note){TUTTI_CLAIM_RENEWED, .lasts_ps = left_ps(self)});
    if (tutti_asker_is_answered(&self->asker, reply))
        take_answer(self, reply);
}

static void renew(claimer *self)
{
    tutti_lease_message request = {TUTTI_LEASE_RENEW, .lease = self->lease};
    tutti_asker_post(&self->asker, &request, self->now_ps);
    plan_renewal(self);
}

static void take_timer(claimer *self, uint32_t timer)
{
    if (timer == LEASE_TIMER) {
        renew(self);
    } else if (!self->asker.is_open) {
        ask_for_uids(self);
    } else if (self->asker.request.message.kind == TUTTI_LEASE_REVOKE &&
               self->asker.sends == REVOKE_SENDS_MAX) {
        after_revoking(self);
    } else {
        tutti_asker_send_again(&self->asker, self->now_ps);
    }
}

static bool handle(tutti_machine *machine, const tutti_event *event, GError **error)
{
    (void)error;
    claimer *self = (claimer *)machine;
    if (drop_if_lapsed(self, event->now_ps))
        return true;
    if (event->kind == TUTTI_EVENT_START) {
        tutti_machine_note(machine,
                           (tutti_note){TUTTI_CLAIM_BEGUN, {self->setup.count, self->setup.name}});
        ask_for_lease(self);
    } else if (event->kind == TUTTI_EVENT_TIMER) {
        take_timer(self, event->timer);
    } else {
        take_letter(self, event->letter);
    }
    return true;
}

void tutti_claimer_renew(tutti_program *program, uint64_t now_ps)
{
    claimer *self = (claimer *)program;
    if (!drop_if_lapsed(self, now_ps) && self->lease != 0)
        renew(self);
}

/* False if there is no lease left to end. */
static bool begin_to_end(claimer *self, uint64_t now_ps)
{
    if (self->is_ending)
        return false;
    self->is_ending = true;
    if (self->lease != 0)
        return !drop_if_lapsed(self, now_ps);
    tell(self, TUTTI_CLAIM_RELEASED);
    finish(self);
    return false;
}

void tutti_claimer_release(tutti_program *program, uint64_t now_ps)
{
    if (begin_to_end((claimer *)program, now_ps))
        drop_lease((claimer *)program, TUTTI_CLAIM_RELEASED);
}

void tutti_claimer_leave(tutti_program *program, uint64_t now_ps)
{
    if (begin_to_end((claimer *)program, now_ps))
        ask((claimer *)program, &(tutti_lease_message){TUTTI_LEASE_RENEW});
}

static void claimer_free(tutti_program *program)
{
    claimer *self = (claimer *)program;
    tutti_search_clear(&self->search);
    tutti_machine_clear(&self->machine);
    g_free(self);
}

tutti_program *tutti_claimer_new(const tutti_claimer_setup *setup)
{
    g_assert(setup->count > 0 && setup->ttl_ps <= TUTTI_LEASE_TTL_PS_MAX);
    g_assert(setup->drift >= 0 && setup->drift <= TUTTI_DRIFT_MAX);
    claimer *self = g_new0(claimer, 1);
    self->machine = tutti_machine_start(handle, claimer_free);
    self->setup = *setup;
    self->asker = (tutti_asker){&self->machine, &self->setup};
    self->search = tutti_search_start(setup->pattern, setup->seed);
    return &self->machine.program;
}
