/* A baton goes round the ranks for `count` hops. A rank has work only from getting it until the
 * next has acknowledged it, so ranks rest and take up work all the time, and a host that ends the
 * run too early is caught. `ttl` is its time to recover.
 *
 * tests/recordings holds a run of the sound machine, so what that does must not change. */
#include "base/limits.h"
#include "ref/programs/machine.h"
#include "run/protocol.h"

#include <inttypes.h>
#include <unistd.h>

#define RESEND_PS (20000 * TUTTI_PS_PER_US)

enum {
    FLAWED_HOP = 2,
    HEAVY_HOP = 7, /* its letter is as long as one may be */
};

typedef enum {
    SOUND,
    FAILS,
    STALLS,
    HANGS,
    DIES,
} flaw;

typedef struct {
    uint64_t hop, is_receipt;
} message;

typedef struct {
    tutti_machine machine;
    const tutti_protocol_setup *setup;
    uint32_t rank;
    flaw flaw;
    struct {
        uint64_t hop;     /* the last that it took */
        uint64_t passing; /* the one that it waits to have acknowledged, or 0 */
    } state;
} runner;

static void pass_on(runner *self)
{
    self->machine.then = self->state.passing == 0 ? TUTTI_ACTION_REST : TUTTI_ACTION_WAIT;
    tutti_machine_set_timer(&self->machine, 0, self->state.passing == 0 ? TUTTI_NEVER : RESEND_PS);
    if (self->state.passing == 0)
        return;
    const uint32_t length =
        self->state.passing == HEAVY_HOP ? TUTTI_LETTER_BYTES_MAX : sizeof(message);
    g_autofree message *baton = g_malloc0(length);
    baton->hop = self->state.passing;
    tutti_machine_send(&self->machine, (self->rank + 1) % self->setup->ranks, baton, length);
}

static bool stumble(runner *self, GError **error)
{
    self->machine.then = TUTTI_ACTION_WAIT;
    if (self->flaw == DIES)
        _exit(7);
    while (self->flaw == HANGS)
        pause();
    return self->flaw != FAILS || tutti_fail(error, TUTTI_ERROR_FAILED, "it drops the baton");
}

static bool take(runner *self, uint64_t hop, GError **error)
{
    if (self->flaw != SOUND && hop == FLAWED_HOP)
        return stumble(self, error);
    tutti_machine_note(&self->machine, (tutti_note){.values = {hop}});
    self->state.hop = hop;
    self->state.passing = hop < self->setup->count ? hop + 1 : 0;
    tutti_machine_save(&self->machine, &self->state, sizeof self->state);
    pass_on(self);
    return true;
}

static bool read_letter(runner *self, const tutti_letter *letter, GError **error)
{
    const message *got = letter->bytes;
    if (!got->is_receipt) {
        tutti_machine_send(&self->machine, letter->peer, &(message){got->hop, true}, sizeof *got);
        return got->hop <= self->state.hop || take(self, got->hop, error);
    }
    if (got->hop == self->state.passing) {
        self->state.passing = 0;
        pass_on(self);
    }
    return true;
}

static bool handle(tutti_machine *machine, const tutti_event *event, GError **error)
{
    runner *self = (runner *)machine;
    if (event->kind == TUTTI_EVENT_LETTER)
        return read_letter(self, event->letter, error);
    if (event->letter != NULL)
        memcpy(&self->state, event->letter->bytes, sizeof self->state);
    if (self->rank == 0 && self->state.hop == 0)
        return take(self, 1, error);
    pass_on(self);
    return true;
}

static void runner_free(tutti_program *program)
{
    tutti_machine_clear((tutti_machine *)program);
    g_free(program);
}

static tutti_program *runner_new(const tutti_protocol_setup *setup, uint32_t rank, flaw planted)
{
    runner *self = g_new(runner, 1);
    *self = (runner){tutti_machine_start(handle, runner_free), setup, rank, planted};
    return &self->machine.program;
}

typedef struct {
    tutti_referee referee;
    uint64_t hops, wanted;
} judge;

static void see(tutti_referee *referee, const tutti_happening *happening, tutti_ruling *ruling)
{
    judge *self = (judge *)referee;
    if (happening->kind == TUTTI_HAPPENING_NOTED && happening->note->values[0] != ++self->hops)
        tutti_ruling_breach(ruling, "out of turn",
                            "rank %u takes hop %" PRIu64 " as the %" PRIu64 "th", happening->rank,
                            happening->note->values[0], self->hops);
}

static void conclude(tutti_referee *referee, bool reports, tutti_ruling *ruling)
{
    const judge *self = (judge *)referee;
    if (self->hops != self->wanted)
        tutti_ruling_breach(ruling, "ended early", "after %" PRIu64 " hops", self->hops);
    if (reports)
        ruling->summary = g_strdup_printf("%" PRIu64 " hops", self->hops);
}

static void judge_free(tutti_referee *referee)
{
    g_free(referee);
}

static tutti_referee *referee_new(const tutti_protocol_setup *setup)
{
    judge *self = g_new(judge, 1);
    *self = (judge){{see, conclude, judge_free}, 0, setup->count};
    return &self->referee;
}

static bool check(const tutti_protocol_setup *setup, GError **error)
{
    return setup->count > 0 || tutti_refuse(error, "count: expected at least one hop");
}

static uint64_t bytes(G_GNUC_UNUSED const tutti_protocol_setup *setup)
{
    return UINT64_C(4) * TUTTI_LETTER_BYTES_MAX;
}

static tutti_tolerance tolerance(const tutti_protocol_setup *setup)
{
    return (tutti_tolerance){RESEND_PS, setup->claim.ttl_ps, 0.5, true, true, setup->ranks};
}

static void describe_letter(G_GNUC_UNUSED const tutti_protocol_setup *setup,
                            const tutti_letter *letter, GString *text)
{
    const message *said = letter->bytes;
    g_string_append_printf(text, "the %s for hop %" PRIu64, said->is_receipt ? "receipt" : "baton",
                           said->hop);
}

static void describe_note(G_GNUC_UNUSED const tutti_protocol_setup *setup, const tutti_note *note,
                          GString *text)
{
    g_string_append_printf(text, "takes hop %" PRIu64, note->values[0]);
}

#define RELAY(planted, name) \
    static tutti_program *new_##planted(const tutti_protocol_setup *setup, uint32_t rank) \
    { \
        return runner_new(setup, rank, planted); \
    } \
    __attribute__((constructor)) static void register_##planted(void) \
    { \
        static const tutti_protocol relay = { \
            name,          check,       bytes,           tolerance, \
            new_##planted, referee_new, describe_letter, describe_note}; \
        tutti_protocol_register(&relay); \
    }

RELAY(SOUND, "relay")
RELAY(FAILS, "relay-that-fails")
RELAY(STALLS, "relay-that-stalls")
RELAY(HANGS, "relay-that-hangs")
RELAY(DIES, "relay-that-dies")
