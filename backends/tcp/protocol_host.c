#include "backends/tcp/protocol_host.h"

#include "backends/tcp/pace.h"
#include "backends/tcp/session.h"
#include "backends/tcp/tray.h"
#include "base/sum.h"
#include "model/diary.h"
#include "model/fate.h"
#include "ref/programs/actor.h"
#include "ref/programs/timers.h"

#include <inttypes.h>

typedef struct {
    tutti_actor actor;
    const tutti_faults *faults;
    uint64_t deadline_ps;
    tutti_session session;
    tutti_tray tray;
    GArray *diary;
    tutti_pace pace;

    uint64_t now_ps;          /* of this turn */
    uint64_t clock_origin_ps; /* the rank's clock at its last start */
    tutti_timers timers_ps;
    tutti_rank_fate fate;
} host;

static void write_down(host *self, tutti_entry entry)
{
    entry.at_ps = self->now_ps;
    if (entry.kind != TUTTI_HAPPENING_NOTED)
        entry.sent = self->actor.sent;
    g_array_append_val(self->diary, entry);
}

/* Every letter travels, and meets its fate here. */
static void admit(host *self, tutti_tcp_mail *mail)
{
    const tutti_envelope *envelope = (const tutti_envelope *)mail->words;
    const uint32_t rank = self->actor.rank;
    const uint64_t bits = MAX(8 * (mail->length - sizeof *envelope), 1);
    const tutti_message_fate fate =
        tutti_fate_of_message(self->faults, mail->peer, rank, envelope->serial, envelope->time);
    const bool is_lost =
        fate.is_dropped || tutti_fate_parts(self->faults, mail->peer, rank, envelope->time);
    const uint64_t due_ps = tutti_saturated_sum(self->now_ps, is_lost ? 0 : fate.delay_ps);
    if (fate.is_duplicated && !is_lost)
        tutti_tray_add(&self->tray,
                       (tutti_delivery){tutti_saturated_sum(due_ps, fate.copy_delay_ps),
                                        .flipped_bit = TUTTI_UNDAMAGED,
                                        .mail = g_memdup2(mail, sizeof *mail + mail->length)});
    tutti_tray_add(&self->tray,
                   (tutti_delivery){due_ps, 0, is_lost,
                                    fate.is_corrupted ? fate.corrupted_bit % bits : TUTTI_UNDAMAGED,
                                    mail});
}

static uint64_t by_own_clock(const host *self, uint64_t delay_ps)
{
    return delay_ps == TUTTI_NEVER
               ? TUTTI_NEVER
               : tutti_clock_after(self->faults, self->actor.rank, self->now_ps, delay_ps);
}

static void act(tutti_actor *actor, const tutti_action *action)
{
    host *self = (host *)actor;
    if (action->kind == TUTTI_ACTION_SET_TIMER) {
        self->timers_ps.due[action->timer] = by_own_clock(self, action->delay_ps);
    } else if (action->kind == TUTTI_ACTION_NOTE) {
        write_down(self, (tutti_entry){TUTTI_HAPPENING_NOTED, .note = *action->note,
                                       .until_ps = by_own_clock(self, action->note->lasts_ps)});
    } else {
        tutti_tcp_mail *own =
            tutti_session_post(&self->session, action->letter, actor->sent, self->now_ps);
        if (own != NULL)
            admit(self, own);
    }
}

/* Why a program fails comes out again in the replay. */
static void feed(host *self, tutti_entry entry, tutti_event event)
{
    const uint64_t clock_ps = tutti_clock_at(self->faults, self->actor.rank, self->now_ps);
    if (event.kind == TUTTI_EVENT_START)
        self->clock_origin_ps = clock_ps;
    entry.clock_ps = event.now_ps = clock_ps - self->clock_origin_ps;
    const uint32_t place = self->diary->len;
    write_down(self, entry);

    g_autoptr(GError) failure = NULL;
    if (!tutti_actor_feed(&self->actor, event, &failure))
        tutti_session_close(&self->session);
    if (!tutti_actor_takes_events(&self->actor)) {
        tutti_timers_cancel(&self->timers_ps);
        self->fate.change_ps = TUTTI_NEVER; /* no fault reaches a program that has ended */
    }
    g_array_index(self->diary, tutti_entry, place).sent = self->actor.sent;
    g_array_index(self->diary, tutti_entry, place).digest = self->actor.digest;
}

static void deliver(host *self)
{
    g_auto(tutti_delivery) next = tutti_tray_take(&self->tray);
    tutti_envelope *envelope = (tutti_envelope *)next.mail->words;
    tutti_letter letter = {next.mail->peer, next.mail->length - sizeof *envelope, envelope + 1,
                           envelope->checksum};
    if (next.is_lost || !tutti_actor_takes_events(&self->actor) ||
        tutti_fate_parts(self->faults, letter.peer, self->actor.rank, next.due_ps)) {
        write_down(self, (tutti_entry){TUTTI_HAPPENING_LOST, letter.peer,
                                       .serial = envelope->serial, .flipped_bit = TUTTI_UNDAMAGED});
        return;
    }
    if (next.flipped_bit != TUTTI_UNDAMAGED)
        tutti_letter_damage(&letter, envelope + 1, next.flipped_bit);
    feed(self,
         (tutti_entry){TUTTI_HAPPENING_RECEIVED, letter.peer, .serial = envelope->serial,
                       .flipped_bit = next.flipped_bit},
         (tutti_event){TUTTI_EVENT_LETTER, .letter = &letter});
}

static void meet_fate(host *self)
{
    const tutti_rank_fate before = self->fate;
    self->fate = tutti_fate_of_rank(self->faults, self->actor.rank, self->now_ps);
    const bool has_crashed = self->fate.crashes != before.crashes && before.state < TUTTI_RANK_DOWN;
    const bool was_paused = before.state == TUTTI_RANK_PAUSED && !has_crashed;
    if (has_crashed) {
        tutti_actor_crash(&self->actor);
        tutti_timers_cancel(&self->timers_ps);
        write_down(self, (tutti_entry){TUTTI_HAPPENING_CRASHED});
    }
    if (self->fate.state == TUTTI_RANK_PAUSED && !was_paused)
        write_down(self, (tutti_entry){TUTTI_HAPPENING_PAUSED});
    if (self->fate.state != TUTTI_RANK_UP)
        return;
    if (was_paused)
        write_down(self, (tutti_entry){TUTTI_HAPPENING_RESUMED});
    if (self->actor.program == NULL)
        feed(self, (tutti_entry){TUTTI_HAPPENING_STARTED}, (tutti_event){TUTTI_EVENT_START});
}

static uint64_t next_event_ps(const host *self)
{
    return self->fate.state == TUTTI_RANK_PAUSED
               ? TUTTI_NEVER
               : MIN(self->timers_ps.due[tutti_timers_first(&self->timers_ps)],
                     tutti_tray_due_ps(&self->tray));
}

static void give_next_event(host *self)
{
    const uint32_t timer = tutti_timers_first(&self->timers_ps);
    if (tutti_tray_due_ps(&self->tray) <= self->timers_ps.due[timer]) {
        deliver(self);
        return;
    }
    self->timers_ps.due[timer] = TUTTI_NEVER;
    feed(self, (tutti_entry){TUTTI_HAPPENING_TIMER, timer},
         (tutti_event){TUTTI_EVENT_TIMER, .timer = timer});
}

static void take_turn(host *self)
{
    if (self->now_ps >= self->deadline_ps)
        tutti_session_close(&self->session);
    else if (self->now_ps >= self->fate.change_ps)
        meet_fate(self);
    else if (self->now_ps >= next_event_ps(self))
        give_next_event(self);
    tutti_pace_work(&self->pace, self->now_ps);
    tutti_session_report(&self->session, self->fate.state == TUTTI_RANK_DEAD ||
                                             !tutti_actor_has_work(&self->actor));
}

static bool check_limits(const host *self, GError **error)
{
    const uint64_t entries_max = tutti_diary_entries_max(self->actor.rank, self->session.ranks);
    if (self->diary->len > entries_max)
        return tutti_refuse(error, "its events and notes pass the limit of %" PRIu64, entries_max);
    return self->tray.bytes <= TUTTI_TCP_BACKLOG_BYTES_MAX ||
           tutti_refuse(error, "the letters that wait for it pass the limit of %u MiB",
                        TUTTI_TCP_BACKLOG_BYTES_MAX >> 20);
}

static bool run_session(host *self, GError **error)
{
    tutti_session *session = &self->session;
    while (session->phase != TUTTI_SESSION_CLOSED) {
        const uint64_t until_ps =
            MIN(MIN(self->fate.change_ps, self->deadline_ps), next_event_ps(self));
        tutti_tcp_mail *letter = NULL;
        if (!tutti_session_listen(session, until_ps, &letter, error))
            return false;
        self->now_ps = tutti_session_now_ps(session);
        if (letter != NULL)
            admit(self, letter);
        if (session->phase == TUTTI_SESSION_RUNNING)
            take_turn(self);
        if (!check_limits(self, error))
            return false;
    }
    return tutti_tcp_transport_end_mail(session->transport, error);
}

GBytes *tutti_tcp_host_protocol(tutti_tcp_rank *mesh, const tutti_protocol *protocol,
                                const tutti_protocol_setup *setup, const tutti_faults *faults,
                                uint64_t deadline_ps, GError **error)
{
    host self = {
        {protocol, setup, tutti_tcp_rank_number(mesh), act},
        faults,
        deadline_ps,
        tutti_session_open(mesh),
        tutti_tray_start(),
        g_array_new(FALSE, FALSE, sizeof(tutti_entry)),
        {faults, tutti_tcp_rank_number(mesh)},
    };
    tutti_timers_cancel(&self.timers_ps);
    const bool has_ended = run_session(&self, error);
    tutti_actor_clear(&self.actor);
    tutti_tray_clear(&self.tray);
    tutti_session_clear(&self.session);
    g_autoptr(GBytes) diary = tutti_diary_take(self.diary);
    return has_ended ? g_steal_pointer(&diary) : NULL;
}
