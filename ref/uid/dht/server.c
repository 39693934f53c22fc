/* It draws candidates, looks each round of them up, and then declares those that nobody had.
 * Nothing stops another server from doing the same in between, and neither ever learns of it. */
#include "ref/uid/dht/server.h"

#include "ref/uid/dht/message.h"
#include "ref/uid/dht/node.h"

enum {
    PHASE_TIMER = TUTTI_DHT_TIMER + 1,
};

/* Each lasts until the phase's timer rings, or until the node's batch ends. */
typedef enum {
    UNSTARTED,
    CHECKING,
    STARTING_UP,
    DECLARING,
    SERVING,
    REDECLARING,
} phase;

typedef struct {
    tutti_machine machine;
    const tutti_protocol_setup *setup;
    uint32_t rank;
    phase phase;
    tutti_dht_node *node;
    tutti_uid_sampler *sampler;
    tutti_uid_round round;
} server;

static tutti_uid_request request_of(const tutti_protocol_setup *setup, uint32_t rank)
{
    return (tutti_uid_request){setup->pattern, setup->count, setup->seed + ((uint64_t)rank << 32),
                               setup->claim.attempts};
}

static void note(server *self, uint32_t kind, uint64_t value)
{
    tutti_machine_note(&self->machine, (tutti_note){kind, {value}});
}

static void wait_in(server *self, phase next, uint64_t delay_ps)
{
    self->phase = next;
    tutti_machine_set_timer(&self->machine, PHASE_TIMER, delay_ps);
}

static bool check_next_round(server *self, GError **error)
{
    if (!tutti_uid_sampler_next(self->sampler, &self->round, error))
        return false;
    self->phase = CHECKING;
    if (self->round.candidates.count > 0)
        tutti_dht_node_look_up(self->node, self->round);
    else
        wait_in(self, STARTING_UP, self->setup->claim.startup_ps);
    return true;
}

static void note_round(server *self)
{
    const tutti_uid_places asked = self->round.candidates;
    tutti_note looked_up = {TUTTI_DHT_LOOKED_UP, {asked.places[0], asked.count}};
    for (uint64_t index = 0; index < asked.count; index++)
        looked_up.values[2] += self->round.taken[index];
    tutti_machine_note(&self->machine, looked_up);
}

/* A server serves its uids for good, whether or not the DHT still names it. */
static void begin_serving(server *self)
{
    const tutti_uid_places found = tutti_uid_sampler_found(self->sampler);
    for (uint64_t index = 0; index < found.count; index++)
        tutti_machine_note(&self->machine,
                           (tutti_note){TUTTI_CLAIM_HOLDS, {found.places[index]}, TUTTI_NEVER});
    note(self, found.count == self->setup->count ? TUTTI_CLAIM_COMPLETE : TUTTI_CLAIM_GAVE_UP,
         found.count);
    self->machine.then = TUTTI_ACTION_REST;
}

static bool end_batch(server *self, GError **error)
{
    if (self->phase == CHECKING) {
        note_round(self);
        return check_next_round(self, error);
    }
    if (self->phase == DECLARING)
        begin_serving(self);
    const bool has_uids = tutti_uid_sampler_found(self->sampler).count > 0;
    wait_in(self, SERVING, has_uids ? self->setup->claim.ttl_ps / 2 : TUTTI_NEVER);
    return true;
}

static bool end_wait(server *self, GError **error)
{
    if (self->phase == UNSTARTED) {
        const tutti_uid_request request = request_of(self->setup, self->rank);
        note(self, TUTTI_CLAIM_BEGUN, request.count);
        self->sampler = tutti_uid_sampler_new(&request, error);
        return self->sampler != NULL && check_next_round(self, error);
    }
    self->phase = self->phase == STARTING_UP ? DECLARING : REDECLARING;
    tutti_dht_node_declare(self->node, tutti_uid_sampler_found(self->sampler));
    return true;
}

static bool has_batch(const server *self)
{
    return self->phase == CHECKING || self->phase == DECLARING || self->phase == REDECLARING;
}

static bool handle(tutti_machine *machine, const tutti_event *event, GError **error)
{
    server *self = (server *)machine;
    tutti_dht_node_handle(self->node, event);
    if (event->kind == TUTTI_EVENT_START) {
        tutti_random random =
            tutti_random_start(self->setup->seed, TUTTI_STREAM_CLAIMS, self->rank);
        wait_in(self, UNSTARTED, tutti_random_below(&random, self->setup->claim.spread_ps));
    }
    if (event->kind == TUTTI_EVENT_TIMER && event->timer == PHASE_TIMER && !end_wait(self, error))
        return false;
    while (has_batch(self) && tutti_dht_node_is_idle(self->node))
        if (!end_batch(self, error))
            return false;
    return true;
}

static void server_free(tutti_program *program)
{
    server *self = (server *)program;
    tutti_machine_clear(&self->machine);
    tutti_dht_node_free(self->node);
    tutti_uid_sampler_free(self->sampler);
    g_free(self);
}

tutti_program *tutti_dht_server_new(const tutti_protocol_setup *setup, uint32_t rank)
{
    server *self = g_new(server, 1);
    *self = (server){tutti_machine_start(handle, server_free), setup, rank};
    self->node = tutti_dht_node_new(&self->machine, setup, rank);
    return &self->machine.program;
}

uint64_t tutti_dht_server_bytes(const tutti_protocol_setup *setup)
{
    const tutti_uid_request request = request_of(setup, 0);
    return tutti_dht_node_bytes(setup) + tutti_uid_sampler_bytes(&request);
}
