/* Carries programs' letters over the network, and keeps what they save. */
#include "sim/job.h"

#include <string.h>

enum {
    ROOM_BITS_MIN = 6
};
G_STATIC_ASSERT(TUTTI_LETTER_BYTES_MAX >> TUTTI_ENVELOPE_SIZES == 0);

struct tutti_envelope {
    tutti_message message;
    tutti_timer arrival; /* for a paused rank to hold */
    tutti_envelope *next_spare;
    tutti_letter letter; /* as it arrives */
    uint32_t to, room_bits;
    uint64_t words[];
};

static void discard(tutti_sim_job *job, tutti_envelope *envelope)
{
    envelope->next_spare = job->spare_envelopes[envelope->room_bits];
    job->spare_envelopes[envelope->room_bits] = envelope;
}

static tutti_envelope *envelope_of(tutti_sim_job *job, uint32_t from, const tutti_letter *letter)
{
    g_assert(letter->length <= TUTTI_LETTER_BYTES_MAX);
    const uint32_t room_bits = g_bit_storage(MAX(letter->length, 1U << ROOM_BITS_MIN) - 1);
    tutti_envelope *envelope = job->spare_envelopes[room_bits];
    if (envelope == NULL)
        envelope = tutti_arena_take(&job->engine->arena, sizeof *envelope + (1U << room_bits));
    job->spare_envelopes[room_bits] = envelope->next_spare;
    envelope->letter = (tutti_letter){from, letter->length, envelope->words, letter->checksum};
    envelope->to = letter->peer;
    envelope->room_bits = room_bits;
    if (letter->length > 0)
        memcpy(envelope->words, letter->bytes, letter->length);
    return envelope;
}

static void lose(tutti_sim_job *job, tutti_envelope *envelope)
{
    tutti_letter letter = envelope->letter;
    letter.peer = envelope->to;
    tutti_sim_show(
        job, (tutti_happening){TUTTI_HAPPENING_LOST, envelope->letter.peer, .letter = &letter});
    discard(job, envelope);
}

static void arrive(void *context, tutti_timer *timer)
{
    tutti_sim_job *job = context;
    tutti_envelope *envelope = TUTTI_CONTAINER_OF(timer, tutti_envelope, arrival);
    const tutti_sim_rank *receiver = &job->ranks[envelope->to];
    if (tutti_sim_hold(job, envelope->to, timer))
        return;
    if (receiver->state != TUTTI_RANK_UP || receiver->finished) {
        lose(job, envelope);
        return;
    }
    const tutti_letter *letter = &envelope->letter;
    const uint64_t ends = (uint64_t)letter->peer << 32 | envelope->to;
    job->result.messages++;
    job->result.timeline = tutti_mix_in(
        job->result.timeline, (job->engine->now_ps + letter->checksum) * TUTTI_GOLDEN_GAMMA + ends);
    tutti_sim_show(job,
                   (tutti_happening){TUTTI_HAPPENING_RECEIVED, envelope->to, .letter = letter});
    tutti_sim_tell(job, envelope->to, (tutti_event){TUTTI_EVENT_LETTER, .letter = letter});
    discard(job, envelope);
}

void tutti_sim_deliver_letter(tutti_sim_job *job, tutti_message *message)
{
    arrive(job, &TUTTI_CONTAINER_OF(message, tutti_envelope, message)->arrival);
}

void tutti_sim_lose_letter(tutti_sim_job *job, tutti_message *message)
{
    lose(job, TUTTI_CONTAINER_OF(message, tutti_envelope, message));
}

static void post(tutti_sim_job *job, tutti_envelope *envelope, uint64_t delay_ps)
{
    envelope->arrival = (tutti_timer){arrive, job};
    envelope->message.bytes = envelope->letter.length;
    envelope->message.is_lossy = true;
    /* Time must pass, or two programs could keep one instant going for ever. */
    tutti_network_send(job->network, &envelope->message, envelope->letter.peer, envelope->to,
                       MAX(delay_ps, 1));
}

static void do_nothing(G_GNUC_UNUSED void *context, G_GNUC_UNUSED tutti_timer *timer)
{
}

void tutti_sim_send_letter(tutti_sim_job *job, uint32_t rank, const tutti_letter *letter)
{
    g_assert(letter->peer < job->rank_count);
    job->is_plain = false;
    /* The network moves after an instant's timers, and ranks start before the first. */
    if (job->first_timer.fire == NULL) {
        job->first_timer.fire = do_nothing;
        tutti_timer_set(job->engine, &job->first_timer, job->engine->now_ps);
    }
    tutti_sim_show(job, (tutti_happening){TUTTI_HAPPENING_SENT, rank, .letter = letter});

    const tutti_message_fate fate =
        tutti_fate_of_message(&job->message_faults, rank, letter->peer,
                              job->ranks[rank].sent_count++, job->engine->now_ps);
    tutti_envelope *envelope = envelope_of(job, rank, letter);
    if (fate.is_dropped) {
        lose(job, envelope);
        return;
    }
    if (fate.is_corrupted)
        tutti_letter_damage(&envelope->letter, envelope->words, fate.corrupted_bit);
    const uint64_t delay_ps =
        tutti_time_add(tutti_sim_slowed_ps(job, rank, job->message_ps), fate.delay_ps);
    post(job, envelope, delay_ps);
    if (fate.is_duplicated)
        post(job, envelope_of(job, rank, letter), tutti_time_add(delay_ps, fate.copy_delay_ps));
}

/* The program may still be reading what it started with. */
void tutti_sim_save(tutti_sim_job *job, uint32_t rank, const tutti_letter *letter)
{
    tutti_sim_rank *own = &job->ranks[rank];
    if (own->saved != NULL && own->saved != own->started_with)
        discard(job, own->saved);
    own->saved = envelope_of(job, rank, letter);
}

const tutti_letter *tutti_sim_saved(tutti_sim_job *job, uint32_t rank)
{
    tutti_sim_rank *own = &job->ranks[rank];
    own->started_with = own->saved;
    return own->saved == NULL ? NULL : &own->saved->letter;
}
