/* As in hivemind, a search asks one peer at a time, always the nearest to its key that it has not
 * asked, until none is left in its beam. A lookup stops at the first peer that has the uid. A
 * declaration then stores it on the nearest that answered, and on the next for each that is silent.
 */
#include "ref/uid/dht/node.h"

#include "ref/uid/dht/beam.h"
#include "ref/uid/dht/message.h"

enum {
    SEARCHES_MAX = 256,
    RECORD_BYTES = 64, /* with its share of the hash table */
    NODE_BYTES = 4096, /* with its machine's queue */
};

typedef struct {
    uint64_t uid; /* first, as the key of the hash table */
    uint64_t stored_ps;
} record;

typedef struct {
    bool is_active;
    uint64_t item; /* of the batch */
    uint64_t asked_ps;
    tutti_beam beam;
} search;

struct tutti_dht_node {
    tutti_machine *machine;
    const tutti_claim_settings *settings;
    tutti_overlay overlay;
    uint32_t peer;
    uint64_t now_ps;
    GHashTable *records;
    bool is_timer_set;

    uint32_t batch;
    tutti_uid_round items; /* without flags, they are to be declared */
    uint64_t started, ended;
    uint32_t search_count;
    search searches[]; /* and then their contacts */
};

static size_t search_bytes(const tutti_protocol_setup *setup)
{
    return MIN(setup->count, SEARCHES_MAX) *
           (sizeof(search) + setup->claim.bucket_size * sizeof(tutti_contact));
}

uint64_t tutti_dht_node_bytes(const tutti_protocol_setup *setup)
{
    return NODE_BYTES + 2 * search_bytes(setup) +
           setup->count * setup->claim.replicas * RECORD_BYTES;
}

tutti_dht_node *tutti_dht_node_new(tutti_machine *machine, const tutti_protocol_setup *setup,
                                   uint32_t rank)
{
    tutti_dht_node *self = g_malloc0(sizeof *self + search_bytes(setup));
    self->machine = machine;
    self->settings = &setup->claim;
    self->overlay = tutti_overlay_of(setup->ranks, (uint32_t)setup->claim.bucket_size, setup->seed);
    self->peer = tutti_overlay_peer(&self->overlay, rank);
    self->records = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    self->search_count = (uint32_t)MIN(setup->count, SEARCHES_MAX);
    tutti_contact *contacts = (tutti_contact *)&self->searches[self->search_count];
    for (uint32_t index = 0; index < self->search_count; index++)
        self->searches[index].beam.contacts = contacts + index * setup->claim.bucket_size;
    return self;
}

void tutti_dht_node_free(tutti_dht_node *node)
{
    g_hash_table_unref(node->records);
    g_free(node);
}

/* Whether this peer is among the `replicas` nearest to the uid, as the reply's peers show. */
static bool is_replica(const tutti_dht_node *self, const tutti_dht_message *reply, uint64_t key)
{
    const uint64_t own = tutti_overlay_distance(&self->overlay, self->peer, key);
    uint32_t nearer = 0;
    for (uint32_t index = 0; index < reply->peer_count; index++)
        nearer += tutti_overlay_distance(&self->overlay, reply->peers[index], key) < own;
    return nearer < self->settings->replicas;
}

static void answer(tutti_dht_node *self, const tutti_dht_message *request, tutti_dht_message *reply)
{
    *reply = (tutti_dht_message){request->uid, request->batch, request->search, TUTTI_DHT_FOUND};
    if (request->kind == TUTTI_DHT_STORE) {
        reply->kind = TUTTI_DHT_STORED;
        g_hash_table_add(self->records,
                         g_memdup2(&(record){request->uid, self->now_ps}, sizeof(record)));
        return;
    }
    const uint64_t key = tutti_overlay_key(&self->overlay, request->uid);
    const record *kept = g_hash_table_lookup(self->records, &request->uid);
    reply->peer_count = tutti_overlay_nearest(&self->overlay, self->peer, key, reply->peers);
    reply->is_declared =
        (kept != NULL && self->now_ps - kept->stored_ps < self->settings->ttl_ps) ||
        (request->uid < self->settings->taken && is_replica(self, reply, key));
}

static uint64_t uid_of(const tutti_dht_node *self, const search *own)
{
    return self->items.candidates.places[own->item];
}

/* Passes over a reply that is late or repeated. */
static void hear(tutti_dht_node *self, search *own, uint32_t peer, const tutti_dht_message *reply)
{
    const bool is_find = reply->kind == TUTTI_DHT_FOUND;
    const tutti_contact_state awaited = is_find ? TUTTI_CONTACT_ASKED : TUTTI_CONTACT_STORING;
    for (uint32_t index = 0; index < own->beam.count; index++) {
        tutti_contact *contact = &own->beam.contacts[index];
        if (contact->peer != peer || contact->state != awaited)
            continue;
        contact->state = is_find ? TUTTI_CONTACT_ANSWERED : TUTTI_CONTACT_STORED;
        if (reply->is_declared && self->items.taken != NULL)
            self->items.taken[own->item] = true;
        for (uint32_t named = 0; named < reply->peer_count; named++)
            if (reply->peers[named] < self->overlay.peers)
                tutti_beam_add(&own->beam, &self->overlay, reply->peers[named]);
        return;
    }
}

static void ask(tutti_dht_node *self, search *own, tutti_contact *contact, tutti_dht_kind kind)
{
    const tutti_dht_message request = {uid_of(self, own), self->batch, own - self->searches, kind};
    contact->state = kind == TUTTI_DHT_FIND ? TUTTI_CONTACT_ASKED : TUTTI_CONTACT_STORING;
    if (contact->peer == self->peer) {
        tutti_dht_message reply;
        answer(self, &request, &reply);
        hear(self, own, self->peer, &reply);
        return;
    }
    tutti_machine_send(self->machine, tutti_overlay_rank(&self->overlay, contact->peer), &request,
                       tutti_dht_message_bytes(&request));
    own->asked_ps = self->now_ps;
    if (!self->is_timer_set)
        tutti_machine_set_timer(self->machine, TUTTI_DHT_TIMER, self->settings->reply_timeout_ps);
    self->is_timer_set = true;
}

/* Sends what is due. False once the search has ended. */
static bool advance(tutti_dht_node *self, search *own)
{
    const tutti_beam *beam = &own->beam;
    const bool is_lookup = self->items.taken != NULL;
    while (tutti_beam_first(beam, TUTTI_CONTACT_ASKED) == NULL) {
        if (is_lookup && self->items.taken[own->item])
            return false;
        tutti_contact *next = tutti_beam_first(beam, TUTTI_CONTACT_NEW);
        if (next != NULL) {
            ask(self, own, next, TUTTI_DHT_FIND);
            continue;
        }
        const uint32_t storing = tutti_beam_count(beam, TUTTI_CONTACT_STORING);
        next = tutti_beam_first(beam, TUTTI_CONTACT_ANSWERED);
        if (is_lookup || next == NULL ||
            storing + tutti_beam_count(beam, TUTTI_CONTACT_STORED) == self->settings->replicas)
            return storing > 0;
        ask(self, own, next, TUTTI_DHT_STORE);
    }
    return true;
}

/* Goes on to the batch's next item whenever one ends. */
static void work(tutti_dht_node *self, search *own)
{
    while (!own->is_active || !advance(self, own)) {
        self->ended += own->is_active;
        own->is_active = self->started < self->items.candidates.count;
        if (!own->is_active)
            return;
        own->item = self->started++;
        own->beam.key = tutti_overlay_key(&self->overlay, uid_of(self, own));
        own->beam.count = 0;
        tutti_beam_add(&own->beam, &self->overlay, self->peer);
    }
}

static void receive(tutti_dht_node *self, const tutti_letter *letter)
{
    const tutti_dht_message *message = tutti_dht_message_in(letter);
    if (message == NULL)
        return;
    if (message->kind == TUTTI_DHT_FIND || message->kind == TUTTI_DHT_STORE) {
        tutti_dht_message reply;
        answer(self, message, &reply);
        tutti_machine_send(self->machine, letter->peer, &reply, tutti_dht_message_bytes(&reply));
    } else if (message->batch == self->batch && message->search < self->search_count) {
        search *own = &self->searches[message->search];
        if (!own->is_active || uid_of(self, own) != message->uid)
            return;
        hear(self, own, tutti_overlay_peer(&self->overlay, letter->peer), message);
        work(self, own);
    }
}

static void stop_waiting(tutti_dht_node *self, search *own)
{
    for (uint32_t index = 0; index < own->beam.count; index++) {
        tutti_contact *contact = &own->beam.contacts[index];
        if (contact->state != TUTTI_CONTACT_ASKED && contact->state != TUTTI_CONTACT_STORING)
            continue;
        contact->state = TUTTI_CONTACT_SILENT;
        const uint32_t rank = tutti_overlay_rank(&self->overlay, contact->peer);
        tutti_machine_note(self->machine,
                           (tutti_note){TUTTI_DHT_TIMED_OUT, {uid_of(self, own), rank}});
    }
    work(self, own);
}

/* One timer serves all searches, and is not moved when a reply comes. */
static void expire(tutti_dht_node *self)
{
    const uint64_t timeout_ps = self->settings->reply_timeout_ps;
    uint64_t delay_ps = TUTTI_NEVER;
    for (search *own = self->searches; own < self->searches + self->search_count; own++) {
        if (own->is_active && self->now_ps - own->asked_ps >= timeout_ps)
            stop_waiting(self, own);
        if (own->is_active)
            delay_ps = MIN(delay_ps, timeout_ps - (self->now_ps - own->asked_ps));
    }
    self->is_timer_set = delay_ps != TUTTI_NEVER;
    if (self->is_timer_set)
        tutti_machine_set_timer(self->machine, TUTTI_DHT_TIMER, delay_ps);
}

void tutti_dht_node_handle(tutti_dht_node *node, const tutti_event *event)
{
    node->now_ps = event->now_ps;
    if (event->kind == TUTTI_EVENT_LETTER)
        receive(node, event->letter);
    else if (event->kind == TUTTI_EVENT_TIMER && event->timer == TUTTI_DHT_TIMER)
        expire(node);
}

bool tutti_dht_node_is_idle(const tutti_dht_node *node)
{
    return node->ended == node->items.candidates.count;
}

void tutti_dht_node_look_up(tutti_dht_node *node, tutti_uid_round round)
{
    g_assert(tutti_dht_node_is_idle(node));
    node->batch++;
    node->items = round;
    node->started = node->ended = 0;
    for (uint32_t index = 0; index < MIN(node->search_count, round.candidates.count); index++)
        work(node, &node->searches[index]);
}

void tutti_dht_node_declare(tutti_dht_node *node, tutti_uid_places uids)
{
    tutti_dht_node_look_up(node, (tutti_uid_round){uids, NULL});
}
