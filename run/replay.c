#include "run/replay.h"

#include "base/sum.h"
#include "ref/programs/actor.h"
#include "ref/programs/timers.h"
#include "run/chronicle.h"

#include <inttypes.h>
#include <string.h>

/* A letter that a diary mentions. It is kept from its sending to its last mention. */
typedef struct {
    uint64_t mentions;
    tutti_letter letter; /* as it was sent */
} awaited;

typedef struct replay replay;

typedef struct {
    tutti_actor actor;
    replay *owner;
    const tutti_entry *entries;
    size_t count;
    size_t next_note;
    bool notes_differ, has_crashed;
    uint64_t clock_ps;
    tutti_timers timers_ps; /* by that clock */
} player;

struct replay {
    uint32_t ranks;
    player *players;
    GHashTable *letters;
    tutti_observer *observer;
    tutti_replay_result *result;
    uint64_t now_ps;
};

static void *key_of(const replay *self, uint32_t sender, uint64_t serial)
{
    return GSIZE_TO_POINTER(serial * self->ranks + sender);
}

static void awaited_free(void *data)
{
    g_free((void *)((awaited *)data)->letter.bytes);
    g_free(data);
}

static void count_mentions(replay *self, const player *own)
{
    for (const tutti_entry *entry = own->entries; entry < own->entries + own->count; entry++) {
        if (!tutti_entry_has_letter(entry))
            continue;
        void *key = key_of(self, entry->subject, entry->serial);
        awaited *found = g_hash_table_lookup(self->letters, key);
        if (found == NULL)
            g_hash_table_insert(self->letters, key, found = g_new0(awaited, 1));
        found->mentions++;
    }
}

static void show(const replay *self, tutti_happening happening)
{
    happening.at_ps = self->now_ps;
    self->observer->see(self->observer, &happening);
}

/* The end of a note's time is never moved later, as its start may be. So clocks that disagree can
 * shorten what a rank seems to hold, but never make two ranks seem to hold it together. */
static tutti_happening happening_of(const tutti_entry *entry, uint32_t rank, uint64_t at_ps)
{
    tutti_happening happening = {entry->kind, rank, at_ps};
    if (entry->kind == TUTTI_HAPPENING_TIMER)
        happening.timer = entry->subject;
    if (entry->kind == TUTTI_HAPPENING_NOTED) {
        happening.note = &entry->note;
        happening.until_ps = MAX(entry->until_ps, at_ps);
    }
    return happening;
}

static const tutti_entry *next_note_of(const player *own)
{
    return own->next_note < own->count && own->entries[own->next_note].kind == TUTTI_HAPPENING_NOTED
               ? &own->entries[own->next_note]
               : NULL;
}

static void match_note(player *own, const tutti_note *note)
{
    const tutti_entry *entry = next_note_of(own);
    own->notes_differ |= entry == NULL || entry->note.kind != note->kind ||
                         entry->note.lasts_ps != note->lasts_ps ||
                         memcmp(entry->note.values, note->values, sizeof note->values) != 0;
    if (own->notes_differ)
        return;
    own->next_note++;
    show(own->owner, happening_of(entry, own->actor.rank, own->owner->now_ps));
}

static void keep_letter(replay *self, const tutti_actor *sender, const tutti_letter *letter)
{
    awaited *kept = g_hash_table_lookup(self->letters, key_of(self, sender->rank, sender->sent));
    if (kept != NULL) {
        kept->letter = *letter;
        kept->letter.bytes = g_memdup2(letter->bytes, letter->length);
    }
    show(self, (tutti_happening){TUTTI_HAPPENING_SENT, sender->rank, .letter = letter});
}

static void act(tutti_actor *actor, const tutti_action *action)
{
    player *own = (player *)actor;
    if (action->kind == TUTTI_ACTION_SET_TIMER)
        own->timers_ps.due[action->timer] = tutti_saturated_sum(own->clock_ps, action->delay_ps);
    else if (action->kind == TUTTI_ACTION_NOTE)
        match_note(own, action->note);
    else
        keep_letter(own->owner, actor, action->letter);
}

static bool feed(player *own, const tutti_entry *entry, tutti_event event, GError **error)
{
    tutti_actor *actor = &own->actor;
    if (event.kind != TUTTI_EVENT_START && !tutti_actor_takes_events(actor))
        return tutti_fail(error, TUTTI_ERROR_FAILED, "its program is not running");
    if (entry->clock_ps < own->clock_ps)
        return tutti_fail(error, TUTTI_ERROR_FAILED, "its clock runs backwards");
    own->clock_ps = event.now_ps = entry->clock_ps;
    own->next_note = (size_t)(entry - own->entries) + 1;

    const bool had_work = tutti_actor_has_work(actor);
    g_autoptr(GError) failure = NULL;
    if (!tutti_actor_feed(actor, event, &failure) && own->owner->result->failure == NULL)
        own->owner->result->failure = g_strdup_printf("rank %u: %s", actor->rank, failure->message);
    if (own->notes_differ || next_note_of(own) != NULL)
        return tutti_fail(error, TUTTI_ERROR_FAILED, "its program makes other notes");
    if (actor->digest != entry->digest)
        return tutti_fail(error, TUTTI_ERROR_FAILED, "its program takes other actions");
    if (failure == NULL && had_work && !tutti_actor_has_work(actor))
        show(own->owner, (tutti_happening){TUTTI_HAPPENING_FINISHED, actor->rank});
    return true;
}

static bool receive(player *own, const tutti_entry *entry, tutti_letter letter, GError **error)
{
    g_autofree void *damaged = NULL;
    letter.peer = entry->subject;
    if (entry->flipped_bit != TUTTI_UNDAMAGED) {
        letter.bytes = damaged = g_memdup2(letter.bytes, letter.length);
        tutti_letter_damage(&letter, damaged, entry->flipped_bit);
    }
    show(own->owner, (tutti_happening){entry->kind, own->actor.rank, .letter = &letter});
    return feed(own, entry, (tutti_event){TUTTI_EVENT_LETTER, .letter = &letter}, error);
}

/* The walk has waited until the sender's diary counts the letter, and that count has been checked.
 */
static bool deliver(player *own, const tutti_entry *entry, GError **error)
{
    replay *self = own->owner;
    void *key = key_of(self, entry->subject, entry->serial);
    awaited *kept = g_hash_table_lookup(self->letters, key);
    if (kept->letter.peer != own->actor.rank)
        return tutti_fail(error, TUTTI_ERROR_FAILED,
                          "it gets letter %" PRIu64 " of rank %u, which was sent to rank %u",
                          entry->serial, entry->subject, kept->letter.peer);
    if (entry->kind == TUTTI_HAPPENING_LOST)
        show(self, (tutti_happening){entry->kind, entry->subject, .letter = &kept->letter});
    else if (!receive(own, entry, kept->letter, error))
        return false;
    if (--kept->mentions == 0)
        g_hash_table_remove(self->letters, key);
    return true;
}

static bool start(player *own, const tutti_entry *entry, GError **error)
{
    if (own->actor.program != NULL)
        return tutti_fail(error, TUTTI_ERROR_FAILED, "it starts while it runs");
    own->has_crashed = false;
    own->clock_ps = 0;
    tutti_timers_cancel(&own->timers_ps);
    return feed(own, entry, (tutti_event){TUTTI_EVENT_START}, error);
}

static bool ring(player *own, const tutti_entry *entry, GError **error)
{
    const uint64_t due_ps = own->timers_ps.due[entry->subject];
    if (due_ps == TUTTI_NEVER || entry->clock_ps < due_ps)
        return tutti_fail(error, TUTTI_ERROR_FAILED, "timer %u is not due", entry->subject);
    own->timers_ps.due[entry->subject] = TUTTI_NEVER;
    /* The end of a pause is an entry, so that the pause does not count. */
    tutti_replay_result *result = own->owner->result;
    result->lag_ps =
        MAX(result->lag_ps, MIN(entry->clock_ps - due_ps, entry->at_ps - entry[-1].at_ps));
    return feed(own, entry, (tutti_event){TUTTI_EVENT_TIMER, .timer = entry->subject}, error);
}

static bool play_entry(player *own, const tutti_entry *entry, GError **error)
{
    if (tutti_entry_has_letter(entry))
        return deliver(own, entry, error);
    show(own->owner, happening_of(entry, own->actor.rank, own->owner->now_ps));
    if (entry->kind == TUTTI_HAPPENING_STARTED)
        return start(own, entry, error);
    if (entry->kind == TUTTI_HAPPENING_TIMER)
        return ring(own, entry, error);
    if (entry->kind == TUTTI_HAPPENING_CRASHED) {
        own->has_crashed = true;
        tutti_actor_crash(&own->actor);
    }
    return true;
}

static bool play(void *data, uint32_t rank, size_t index, uint64_t at_ps, GError **error)
{
    replay *self = data;
    player *own = &self->players[rank];
    const tutti_entry *entry = &own->entries[index];
    self->now_ps = at_ps;
    return play_entry(own, entry, error) &&
           (entry->sent == own->actor.sent ||
            tutti_fail(error, TUTTI_ERROR_FAILED,
                       "its program has sent %" PRIu64 " letters, not %" PRIu64, own->actor.sent,
                       entry->sent));
}

bool tutti_replay(const tutti_protocol *protocol, const tutti_protocol_setup *setup,
                  const GPtrArray *diaries, tutti_observer *observer, tutti_replay_result *result,
                  GError **error)
{
    g_assert(diaries->len == setup->ranks);
    g_autofree player *players = g_new0(player, setup->ranks);
    g_autoptr(GHashTable) letters = g_hash_table_new_full(NULL, NULL, NULL, awaited_free);
    replay self = {setup->ranks, players, letters, observer, result};
    for (uint32_t rank = 0; rank < setup->ranks; rank++) {
        players[rank] = (player){{protocol, setup, rank, act}, &self};
        players[rank].entries = tutti_diary_of(diaries, rank, &players[rank].count);
        tutti_timers_cancel(&players[rank].timers_ps);
        count_mentions(&self, &players[rank]);
    }
    const bool is_faithful = tutti_chronicle_walk(diaries, play, &self, error);
    for (player *own = players; own < players + setup->ranks; own++) {
        const bool is_done =
            !tutti_actor_has_work(&own->actor) && own->actor.then != TUTTI_ACTION_FAIL;
        result->ends[own->actor.rank] = is_done ? TUTTI_END_FINISHED : TUTTI_END_ERROR;
        if (own->has_crashed)
            result->ends[own->actor.rank] = TUTTI_END_CRASHED;
        tutti_actor_clear(&own->actor);
    }
    return is_faithful;
}

typedef struct {
    const GPtrArray *diaries;
    tutti_observer *observer;
} reading;

static bool read_out(void *data, uint32_t rank, size_t index, uint64_t at_ps,
                     G_GNUC_UNUSED GError **error)
{
    const reading *self = data;
    size_t count = 0;
    const tutti_entry *entries = tutti_diary_of(self->diaries, rank, &count);
    do {
        const tutti_happening happening = happening_of(&entries[index], rank, at_ps);
        if (!tutti_entry_has_letter(&entries[index]))
            self->observer->see(self->observer, &happening);
        index++;
    } while (index < count && entries[index].kind == TUTTI_HAPPENING_NOTED);
    return true;
}

void tutti_replay_notes(const GPtrArray *diaries, tutti_observer *observer)
{
    tutti_chronicle_walk(diaries, read_out, &(reading){diaries, observer}, NULL);
}
