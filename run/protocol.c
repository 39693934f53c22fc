#include "run/protocol.h"

#include "base/units.h"
#include "ref/pages/protocol.h"
#include "ref/uid/dht/protocol.h"
#include "ref/uid/lease/protocol.h"
#include "run/cast.h"

enum {
    PROTOCOLS_MAX = 64,
    NAMED_RANKS_MAX = 8,
};

static const tutti_protocol *protocols[PROTOCOLS_MAX + 1] = {
    &tutti_lease_protocol,
    &tutti_check_then_declare_protocol,
    &tutti_page_protocol,
    NULL,
};

void tutti_protocol_register(const tutti_protocol *protocol)
{
    uint32_t count = 0;
    while (protocols[count] != NULL)
        count++;
    g_assert(count < PROTOCOLS_MAX);
    protocols[count] = protocol;
}

const tutti_protocol *tutti_protocol_find(const char *name, GError **error)
{
    const char *known[PROTOCOLS_MAX + 1] = {NULL};
    for (uint32_t index = 0; protocols[index] != NULL; index++) {
        if (tutti_name_equal(protocols[index]->name, name))
            return protocols[index];
        known[index] = protocols[index]->name;
    }
    tutti_name_unknown("protocol", name, known, error);
    return NULL;
}

uint64_t tutti_protocol_deadline_ps(const tutti_tolerance *tolerance, const tutti_faults *faults)
{
    return MIN(tutti_faults_calm_ps(faults) + MIN(tolerance->recovery_ps, TUTTI_TIME_PS_MAX),
               TUTTI_TIME_PS_MAX);
}

bool tutti_faults_bar_progress(const tutti_faults *faults, const tutti_tolerance *tolerance)
{
    for (uint32_t index = 0; index < faults->count; index++) {
        const tutti_fault *fault = &faults->list[index];
        if (fault->kind == TUTTI_FAULT_CRASH
                ? fault->rank < tolerance->vital_ranks || !tolerance->survives_crashes
                : fault->for_ps == TUTTI_UNSET &&
                      (fault->kind == TUTTI_FAULT_PAUSE || tutti_fault_loses_messages(fault)))
            return true;
    }
    return false;
}

bool tutti_ruling_is_excused(const tutti_ruling *ruling, const tutti_protocol *protocol,
                             const tutti_protocol_setup *setup, const tutti_faults *faults)
{
    const tutti_tolerance tolerance = protocol->tolerance(setup);
    return g_strcmp0(ruling->broken, TUTTI_BROKEN_PROGRESS) == 0 &&
           tutti_faults_bar_progress(faults, &tolerance);
}

typedef struct {
    bool has_written;
    uint32_t peer;
    uint64_t at_ps;
} last_letter;

typedef struct {
    tutti_observer observer;
    const tutti_protocol *protocol;
    const tutti_protocol_setup *setup;
    const tutti_match *match;
    tutti_referee *referee;
    tutti_ruling *ruling;
    last_letter *last_letters; /* by rank */
    bool has_stopped;
} court;

static bool see(tutti_observer *observer, const tutti_happening *happening)
{
    court *self = (court *)observer;
    tutti_observer *guest = self->match->sim.observer;
    if (happening->kind == TUTTI_HAPPENING_SENT)
        self->last_letters[happening->rank] =
            (last_letter){true, happening->letter->peer, happening->at_ps};
    self->referee->see(self->referee, happening, self->ruling);
    self->has_stopped = (guest != NULL && !guest->see(guest, happening)) ||
                        (self->match->stops_at_breach && self->ruling->count > 0);
    return !self->has_stopped;
}

static tutti_program *spawn(const void *context, uint32_t rank)
{
    const court *self = context;
    return self->protocol->program_new(self->setup, rank);
}

void tutti_rule_late(const tutti_end *ends, uint32_t ranks, uint64_t deadline_ps,
                     tutti_ruling *ruling)
{
    g_autoptr(GString) late = g_string_new(NULL);
    uint32_t count = 0;
    for (uint32_t rank = 0; rank < ranks; rank++)
        if (ends[rank] == TUTTI_END_ERROR && count++ < NAMED_RANKS_MAX)
            g_string_append_printf(late, "%s%u", count > 1 ? ", " : "", rank);
    if (count > NAMED_RANKS_MAX)
        g_string_append_printf(late, " and %u more", count - NAMED_RANKS_MAX);
    g_autofree char *deadline = tutti_describe_time(deadline_ps);
    tutti_ruling_breach(ruling, TUTTI_BROKEN_PROGRESS, "%s %s %s not done at %s",
                        count == 1 ? "rank" : "ranks", late->str, count == 1 ? "is" : "are",
                        deadline);
}

/* A rank that is not done most likely waits for whom it wrote to last. */
static void add_waits(const court *self, const tutti_end *ends)
{
    GString *how = g_string_new(self->ruling->how);
    for (uint32_t rank = 0, named = 0; rank < self->setup->ranks && named < NAMED_RANKS_MAX;
         rank++) {
        const last_letter *last = &self->last_letters[rank];
        if (ends[rank] != TUTTI_END_ERROR || !last->has_written)
            continue;
        named++;
        g_autofree char *time = tutti_describe_time(last->at_ps);
        g_string_append_printf(how, "\n  rank %u last wrote to rank %u, at %s", rank, last->peer,
                               time);
    }
    g_free(self->ruling->how);
    self->ruling->how = g_string_free(how, FALSE);
}

static bool play(court *self, tutti_sim_result *result, GError **error)
{
    const uint32_t ranks = self->setup->ranks;
    const tutti_tolerance tolerance = self->protocol->tolerance(self->setup);
    g_autofree tutti_end *ends = g_new(tutti_end, ranks);
    tutti_sim_setup sim = self->match->sim;
    const uint64_t deadline_ps = tutti_protocol_deadline_ps(&tolerance, &sim.faults);
    /* Running out of simulated time is a passed limit, and no fault of the protocol's. */
    sim.deadline_ps = deadline_ps == TUTTI_TIME_PS_MAX ? 0 : deadline_ps;
    sim.observer = &self->observer;
    sim.ends = sim.ends == NULL ? ends : sim.ends;
    sim.respawn = spawn;
    sim.respawn_context = self;

    g_autoptr(GPtrArray) programs = tutti_programs_new();
    for (uint32_t rank = 0; rank < ranks; rank++)
        g_ptr_array_add(programs, spawn(self, rank));
    g_autoptr(GError) failure = NULL;
    if (!tutti_sim_run(&sim, (tutti_program **)programs->pdata, ranks, result, &failure)) {
        if (failure->code == TUTTI_ERROR_INPUT) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        tutti_ruling_breach(self->ruling,
                            result->has_stalled ? TUTTI_BROKEN_PROGRESS : TUTTI_BROKEN_PROGRAM,
                            "%s", failure->message);
    } else if (!result->gave_up) {
        self->referee->conclude(self->referee, self->match->reports, self->ruling);
    } else if (!self->has_stopped) {
        result->time_ps = deadline_ps;
        tutti_rule_late(sim.ends, ranks, deadline_ps, self->ruling);
    }
    if (g_strcmp0(self->ruling->broken, TUTTI_BROKEN_PROGRESS) == 0)
        add_waits(self, sim.ends);
    return true;
}

bool tutti_protocol_simulate(const tutti_protocol *protocol, const tutti_protocol_setup *setup,
                             const tutti_match *match, tutti_sim_result *result,
                             tutti_ruling *ruling, GError **error)
{
    *ruling = (tutti_ruling){0};
    g_autofree last_letter *last_letters = g_new0(last_letter, setup->ranks);
    court self = {{see},  protocol,    setup, match, protocol->referee_new(setup),
                  ruling, last_letters};
    const bool has_played = play(&self, result, error);
    self.referee->free(self.referee);
    return has_played;
}
