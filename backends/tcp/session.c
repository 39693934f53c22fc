#include "backends/tcp/session.h"

#include "backends/tcp/clock.h"

#include <string.h>

typedef enum {
    WORD_LETTER,
    WORD_HERE, /* these three to rank 0: it is ready to start, or holds still */
    WORD_RESTS,
    WORD_WORKS,
    WORD_START, /* these three from rank 0 */
    WORD_HOLD,
    WORD_GO_ON,
    WORD_GOODBYE,
} word;

/* A rank that waits for a timer wakes so often in each timeout, and so is not taken for stalled. */
enum {
    BEATS_PER_TIMEOUT = 4
};

static void say(tutti_session *self, uint32_t rank, word said)
{
    const tutti_envelope envelope = {said, .time = self->origin_ns};
    tutti_tcp_transport_mail(self->transport, rank, g_memdup2(&envelope, sizeof envelope),
                             sizeof envelope);
}

static void tell_all(tutti_session *self, word said)
{
    for (uint32_t rank = 0; rank < self->ranks; rank++)
        if (rank != self->rank)
            say(self, rank, said);
}

/* Rank 0 waits for all others, and they for rank 0; but at the end each waits for all. */
static void enter(tutti_session *self, tutti_session_phase phase)
{
    const bool awaits_all = self->rank == 0 || phase == TUTTI_SESSION_CLOSING;
    self->phase = phase;
    self->words_owed = 0;
    for (uint32_t rank = 0; rank < self->ranks; rank++) {
        self->owes_word[rank] =
            phase != TUTTI_SESSION_RUNNING && rank != self->rank && (awaits_all || rank == 0);
        self->words_owed += self->owes_word[rank];
    }
}

void tutti_session_close(tutti_session *session)
{
    if (session->phase >= TUTTI_SESSION_CLOSING)
        return;
    tell_all(session, WORD_GOODBYE);
    enter(session, session->ranks == 1 ? TUTTI_SESSION_CLOSED : TUTTI_SESSION_CLOSING);
}

/* Rank 0's decisions. */
static void preside(tutti_session *self)
{
    if (self->phase == TUTTI_SESSION_GATHERING && self->words_owed == 0) {
        self->origin_ns = tutti_now_ns();
        tell_all(self, WORD_START);
        enter(self, TUTTI_SESSION_RUNNING);
    }
    if (self->phase == TUTTI_SESSION_RUNNING && self->resting == self->ranks) {
        tell_all(self, WORD_HOLD);
        enter(self, TUTTI_SESSION_HELD);
    }
    if (self->phase != TUTTI_SESSION_HELD || self->words_owed > 0)
        return;
    if (self->resting == self->ranks) {
        tutti_session_close(self);
    } else {
        tell_all(self, WORD_GO_ON);
        enter(self, TUTTI_SESSION_RUNNING);
    }
}

tutti_session tutti_session_open(tutti_tcp_rank *mesh)
{
    const uint32_t ranks = tutti_tcp_rank_seat(mesh)->identity.ranks;
    tutti_session self = {mesh,
                          tutti_tcp_rank_transport(mesh),
                          tutti_tcp_rank_number(mesh),
                          ranks,
                          .origin_ns = tutti_now_ns(),
                          .owes_word = g_new0(bool, ranks),
                          .rests = g_new0(bool, ranks)};
    tutti_tcp_transport_begin_mail(self.transport);
    enter(&self, TUTTI_SESSION_GATHERING);
    if (self.rank == 0)
        preside(&self);
    else
        say(&self, 0, WORD_HERE);
    return self;
}

void tutti_session_clear(tutti_session *session)
{
    g_free(session->owes_word);
    g_free(session->rests);
}

uint64_t tutti_session_now_ps(const tutti_session *session)
{
    return session->phase == TUTTI_SESSION_GATHERING
               ? 0
               : (tutti_now_ns() - session->origin_ns) * TUTTI_PS_PER_NS;
}

static void mark(tutti_session *self, uint32_t rank, bool rests)
{
    self->resting = self->resting - self->rests[rank] + rests;
    self->rests[rank] = rests;
}

void tutti_session_report(tutti_session *session, bool rests)
{
    if (session->phase != TUTTI_SESSION_RUNNING || rests == session->rests[session->rank])
        return;
    mark(session, session->rank, rests);
    if (session->rank == 0)
        preside(session);
    else
        say(session, 0, rests ? WORD_RESTS : WORD_WORKS);
}

tutti_tcp_mail *tutti_session_post(tutti_session *session, const tutti_letter *letter,
                                   uint64_t serial, uint64_t now_ps)
{
    const tutti_envelope envelope = {WORD_LETTER, serial, letter->checksum, now_ps};
    const uint32_t length = sizeof envelope + letter->length;
    tutti_tcp_mail *own =
        letter->peer == session->rank ? tutti_tcp_mail_new(session->rank, length) : NULL;
    tutti_envelope *bytes = own != NULL ? (tutti_envelope *)own->words : g_malloc(length);
    *bytes = envelope;
    if (letter->length > 0)
        memcpy(bytes + 1, letter->bytes, letter->length);
    if (own == NULL)
        tutti_tcp_transport_mail(session->transport, letter->peer, bytes, length);
    return own;
}

static bool take_owed_word(tutti_session *self, uint32_t rank)
{
    const bool was_owed = self->owes_word[rank];
    self->owes_word[rank] = false;
    self->words_owed -= was_owed;
    return was_owed;
}

/* Rank 0 started between this rank's word and now. If its reading fits there, the two share a
 * clock, or as good as. */
static void start(tutti_session *self, uint64_t first_ns)
{
    const uint64_t now_ns = tutti_now_ns();
    self->origin_ns = self->origin_ns <= first_ns && first_ns <= now_ns ? first_ns : now_ns;
}

static bool hear_rank(tutti_session *self, uint32_t rank, uint64_t said)
{
    if (said == WORD_RESTS || said == WORD_WORKS)
        mark(self, rank, said == WORD_RESTS);
    else if (said != WORD_HERE || !take_owed_word(self, rank))
        return false;
    preside(self);
    return true;
}

static bool hear_first_rank(tutti_session *self, const tutti_envelope *envelope)
{
    static const word expected[] = {[TUTTI_SESSION_GATHERING] = WORD_START,
                                    [TUTTI_SESSION_RUNNING] = WORD_HOLD,
                                    [TUTTI_SESSION_HELD] = WORD_GO_ON};
    if (envelope->word != expected[self->phase])
        return false;
    if (envelope->word == WORD_START)
        start(self, envelope->time);
    if (envelope->word == WORD_HOLD)
        say(self, 0, WORD_HERE);
    enter(self, envelope->word == WORD_HOLD ? TUTTI_SESSION_HELD : TUTTI_SESSION_RUNNING);
    return true;
}

/* False for a word that is out of place. */
static bool hear(tutti_session *self, uint32_t rank, const tutti_envelope *envelope)
{
    if (envelope->word == WORD_GOODBYE) {
        tutti_session_close(self);
        const bool was_owed = take_owed_word(self, rank);
        if (self->words_owed == 0)
            self->phase = TUTTI_SESSION_CLOSED;
        return was_owed;
    }
    if (self->phase == TUTTI_SESSION_CLOSING)
        return true;
    return self->rank == 0 ? hear_rank(self, rank, envelope->word)
                           : rank == 0 && hear_first_rank(self, envelope);
}

/* Sleeps for good, so that the command sees a stall, and can tell whose word is missing. */
static bool await_word(tutti_session *self, tutti_tcp_mail **mail, GError **error)
{
    tutti_tcp_waits waits = {0};
    for (uint32_t rank = 0; rank < self->ranks; rank++)
        if (self->owes_word[rank])
            tutti_tcp_waits_add(&waits, (tutti_tcp_wait){rank});
    tutti_tcp_rank_waits(self->mesh, waits.list, waits.count);
    const bool is_sound = tutti_tcp_transport_collect(self->transport, UINT64_MAX, mail, error);
    tutti_tcp_rank_waits(self->mesh, NULL, 0);
    return is_sound;
}

static bool collect(tutti_session *self, uint64_t until_ps, tutti_tcp_mail **mail, GError **error)
{
    const uint64_t timeout_ns = tutti_tcp_rank_seat(self->mesh)->timeout_ps / TUTTI_PS_PER_NS;
    const uint64_t beat_ns = tutti_now_ns() + timeout_ns / BEATS_PER_TIMEOUT;
    const bool runs = self->phase == TUTTI_SESSION_RUNNING;
    const uint64_t until_ns = runs ? tutti_ns_after(self->origin_ns, until_ps) : UINT64_MAX;
    return tutti_tcp_transport_collect(self->transport, MIN(until_ns, beat_ns), mail, error) &&
           (runs || *mail != NULL || await_word(self, mail, error));
}

bool tutti_session_listen(tutti_session *session, uint64_t until_ps, tutti_tcp_mail **letter,
                          GError **error)
{
    *letter = NULL;
    g_autofree tutti_tcp_mail *mail = NULL;
    if (!collect(session, until_ps, &mail, error))
        return false;
    if (mail == NULL)
        return true;
    const tutti_envelope *envelope = (const tutti_envelope *)mail->words;
    const bool fits = mail->length >= sizeof *envelope &&
                      mail->length - sizeof *envelope <= TUTTI_LETTER_BYTES_MAX;
    if (fits && envelope->word == WORD_LETTER) {
        *letter = g_steal_pointer(&mail);
        return true;
    }
    return (fits && hear(session, mail->peer, envelope)) ||
           tutti_fail(error, TUTTI_ERROR_FAILED, "rank %u sends a malformed letter", mail->peer);
}
