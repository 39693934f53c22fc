#include "ref/uid/lease/rank.h"

#include "base/random.h"
#include "ref/programs/machine.h"
#include "ref/uid/lease/claimer.h"
#include "ref/uid/lease/store.h"
#include "ref/uid/lease/term.h"

enum {
    WORK_TIMER = TUTTI_CLAIMER_TIMERS, /* starts each claim, and paces its hold */
    WRITES_A_HOLD = 4,
    UIDS_A_WRITE = 4,
    LEASES_A_HOLD = 2, /* by default */
};

typedef struct {
    uint64_t uid, fence;
} held_uid;

typedef struct {
    tutti_machine machine;
    const tutti_protocol_setup *setup;
    uint32_t rank;
    uint64_t now_ps;
    tutti_lease_saved saved;

    tutti_program *claimer;
    GArray *held;
    tutti_term term;
    uint64_t rounds_done, next_to_write;
    uint32_t writes; /* of this hold */

    tutti_lease_store *store;
    GHashTable *highest_fences; /* that each uid's resource has accepted */
    uint64_t lowest_fence;      /* they forget in a crash, and then refuse all earlier numbers */
} lease_rank;

uint64_t tutti_lease_hold_ps(const tutti_claim_settings *settings)
{
    return settings->hold_ps == UINT64_MAX ? LEASES_A_HOLD * settings->ttl_ps : settings->hold_ps;
}

static void save(lease_rank *self)
{
    tutti_machine_save(&self->machine, &self->saved, sizeof self->saved);
}

static void guard(lease_rank *self, const tutti_lease_message *write, uint32_t writer)
{
    for (uint32_t index = 0; index < write->count; index++) {
        const uint64_t uid = write->values[index];
        const uint64_t fence = write->values[write->count + index];
        const uint64_t highest =
            GPOINTER_TO_SIZE(g_hash_table_lookup(self->highest_fences, GSIZE_TO_POINTER(uid)));
        const bool is_stale = fence < MAX(highest, self->lowest_fence);
        if (!is_stale)
            g_hash_table_insert(self->highest_fences, GSIZE_TO_POINTER(uid),
                                GSIZE_TO_POINTER(fence));
        tutti_machine_note(&self->machine,
                           (tutti_note){is_stale ? TUTTI_CLAIM_FENCED : TUTTI_CLAIM_WRITTEN,
                                        {uid, fence, writer, write->claim}});
    }
}

static void serve(lease_rank *self, const tutti_lease_message *request, uint32_t client)
{
    const tutti_lease_message *reply = tutti_lease_store_answer(self->store, request, self->now_ps);
    if (self->saved.ceiling != tutti_lease_store_ceiling(self->store)) {
        self->saved.ceiling = tutti_lease_store_ceiling(self->store);
        save(self);
    }
    if (reply != NULL)
        tutti_machine_send(&self->machine, client, reply, tutti_lease_message_bytes(reply));
}

static bool holds_uids(const lease_rank *self)
{
    return self->held->len > 0 && tutti_term_left_ps(self->term, self->now_ps) > 0;
}

/* Writes to the next few uids in turn. */
static void use_uids(lease_rank *self)
{
    const uint32_t count = MIN(self->held->len, UIDS_A_WRITE);
    if (holds_uids(self)) {
        tutti_lease_room room;
        tutti_lease_message *write = &room.message;
        *write =
            (tutti_lease_message){TUTTI_LEASE_WRITE, .count = count, .claim = self->saved.claims};
        for (uint32_t index = 0; index < count; index++) {
            const held_uid next =
                g_array_index(self->held, held_uid, self->next_to_write++ % self->held->len);
            write->values[index] = next.uid;
            write->values[count + index] = next.fence;
        }
        tutti_machine_send(&self->machine, TUTTI_STORE_RANK, write,
                           tutti_lease_message_bytes(write));
    }
    self->writes++;
    tutti_machine_set_timer(&self->machine, WORK_TIMER,
                            tutti_lease_hold_ps(&self->setup->claim) / WRITES_A_HOLD);
}

static void hear(lease_rank *self, const tutti_note *note)
{
    tutti_machine_note(&self->machine, *note);
    if (note->kind == TUTTI_CLAIM_HOLDS) {
        const held_uid won = {note->values[0], note->values[1]};
        g_array_append_val(self->held, won);
    }
    if (note->kind == TUTTI_CLAIM_HOLDS || note->kind == TUTTI_CLAIM_RENEWED) {
        self->term = (tutti_term){self->now_ps, note->lasts_ps};
    } else if (note->kind == TUTTI_CLAIM_COMPLETE || note->kind == TUTTI_CLAIM_FULL) {
        if (self->writes == 0)
            use_uids(self);
    } else if (note->kind == TUTTI_CLAIM_LOST || note->kind == TUTTI_CLAIM_RELEASED) {
        g_array_set_size(self->held, 0);
        self->writes = 0;
        tutti_machine_set_timer(&self->machine, WORK_TIMER, TUTTI_NEVER);
        self->machine.then = TUTTI_ACTION_WAIT;
    }
}

/* Makes the claimer's actions this rank's own. False once it has finished. */
static bool relay(lease_rank *self, const tutti_event *event)
{
    const tutti_event done = {TUTTI_EVENT_DONE, self->now_ps};
    for (;; event = &done) {
        const tutti_action action = self->claimer->step(self->claimer, event, NULL);
        if (action.kind == TUTTI_ACTION_SEND)
            tutti_machine_send(&self->machine, action.letter->peer, action.letter->bytes,
                               action.letter->length);
        else if (action.kind == TUTTI_ACTION_SET_TIMER)
            tutti_machine_set_timer(&self->machine, action.timer, action.delay_ps);
        else if (action.kind == TUTTI_ACTION_NOTE)
            hear(self, action.note);
        else
            return action.kind != TUTTI_ACTION_FINISH;
    }
}

static void begin_claim(lease_rank *self)
{
    const tutti_protocol_setup *setup = self->setup;
    const uint64_t name = ++self->saved.claims;
    save(self);
    self->claimer = tutti_claimer_new(&(tutti_claimer_setup){
        setup->pattern, setup->count, setup->claim.ttl_ps, setup->claim.drift,
        tutti_mix_in(tutti_mix_in(setup->seed, self->rank), name), name, TUTTI_STORE_RANK,
        .waits = true});
    relay(self, &(tutti_event){TUTTI_EVENT_START, self->now_ps});
}

static void claim_within(lease_rank *self, uint64_t time_ps)
{
    const tutti_random random =
        tutti_random_start(self->setup->seed, TUTTI_STREAM_CLAIMS, self->rank);
    tutti_random own = {tutti_random_at(random, self->saved.claims)};
    tutti_machine_set_timer(&self->machine, WORK_TIMER, tutti_random_below(&own, time_ps));
}

/* A rank idles between claims, or it would take its uids back before a waiting one had asked. */
static void drive_claimer(lease_rank *self, const tutti_event *event)
{
    if (self->claimer == NULL || relay(self, event))
        return;
    g_clear_pointer(&self->claimer, tutti_program_free);
    claim_within(self, tutti_lease_hold_ps(&self->setup->claim) / WRITES_A_HOLD);
}

/* After its last round a rank keeps its uids, and has work again only if it loses them. */
static void end_round(lease_rank *self)
{
    /* After a pause this timer may come before the claimer's. */
    const bool has_lapsed = self->held->len > 0 && !holds_uids(self);
    if (++self->rounds_done >= self->setup->claim.rounds && !has_lapsed) {
        self->machine.then = TUTTI_ACTION_REST;
        return;
    }
    tutti_claimer_release(self->claimer, self->now_ps);
    drive_claimer(self, &(tutti_event){TUTTI_EVENT_DONE, self->now_ps});
}

static void work(lease_rank *self)
{
    if (self->claimer == NULL)
        begin_claim(self);
    else if (self->writes < WRITES_A_HOLD)
        use_uids(self);
    else
        end_round(self);
}

static void start(lease_rank *self, const tutti_letter *saved)
{
    const tutti_protocol_setup *setup = self->setup;
    if (saved != NULL && saved->length == sizeof self->saved)
        self->saved = *(const tutti_lease_saved *)saved->bytes;
    if (self->rank == TUTTI_STORE_RANK) {
        self->store = tutti_lease_store_new(setup->pattern->size, setup->claim.ttl_ps,
                                            self->saved.ceiling, self->now_ps);
        self->highest_fences = g_hash_table_new(NULL, NULL);
        self->lowest_fence = self->saved.ceiling;
    }
    claim_within(self, setup->claim.spread_ps);
}

static void take_letter(lease_rank *self, const tutti_event *event)
{
    const tutti_lease_message *message =
        tutti_lease_message_read(event->letter, self->setup->pattern->size);
    if (message == NULL)
        return;
    if (message->is_reply)
        drive_claimer(self, event);
    else if (self->store != NULL && message->kind == TUTTI_LEASE_WRITE)
        guard(self, message, event->letter->peer);
    else if (self->store != NULL)
        serve(self, message, event->letter->peer);
}

static bool handle(tutti_machine *machine, const tutti_event *event, GError **error)
{
    (void)error;
    lease_rank *self = (lease_rank *)machine;
    self->now_ps = event->now_ps;
    if (event->kind == TUTTI_EVENT_START)
        start(self, event->letter);
    else if (event->kind == TUTTI_EVENT_LETTER)
        take_letter(self, event);
    else if (event->timer == WORK_TIMER)
        work(self);
    else
        drive_claimer(self, event);
    return true;
}

static void rank_free(tutti_program *program)
{
    lease_rank *self = (lease_rank *)program;
    g_clear_pointer(&self->claimer, tutti_program_free);
    g_clear_pointer(&self->store, tutti_lease_store_free);
    g_clear_pointer(&self->highest_fences, g_hash_table_unref);
    g_array_unref(self->held);
    tutti_machine_clear(&self->machine);
    g_free(self);
}

tutti_program *tutti_lease_rank_new(const tutti_protocol_setup *setup, uint32_t rank)
{
    lease_rank *self = g_new(lease_rank, 1);
    *self = (lease_rank){tutti_machine_start(handle, rank_free), setup, rank,
                         .held = g_array_new(false, false, sizeof(held_uid))};
    return &self->machine.program;
}
