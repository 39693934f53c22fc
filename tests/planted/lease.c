/* Leases with one flaw each, before the real lease's referee. None shows without a fault. */
#include "base/random.h"
#include "ref/uid/lease/protocol.h"
#include "run/protocol.h"
#include "tests/planted/lease_wrapper.h"

/* The resource takes every write for the newest holder's. */
static void ignore_fences(G_GNUC_UNUSED wrapper *self, tutti_lease_message *message)
{
    for (uint32_t index = 0; message->kind == TUTTI_LEASE_WRITE && index < message->count; index++)
        message->values[message->count + index] = UINT32_MAX;
}

/* To a store that has restarted, a lease time seems to pass at once. */
static void skip_the_wait(wrapper *self, tutti_event *event)
{
    if (self->has_restarted && event->kind != TUTTI_EVENT_START)
        event->now_ps += self->setup.claim.ttl_ps;
}

static void shorten_the_wait(wrapper *self, tutti_event *event)
{
    if (self->has_restarted && event->kind != TUTTI_EVENT_START)
        event->now_ps += self->setup.claim.ttl_ps / 2;
}

/* The store knows that it has restarted, but counts from 1 again. */
static void forget_the_ceiling(wrapper *self, tutti_event *event)
{
    if (event->kind != TUTTI_EVENT_START || event->letter == NULL)
        return;
    tutti_lease_saved *saved = wrapper_copy_letter(self, event);
    saved->ceiling = MIN(saved->ceiling, 1);
}

static void count_from_the_reply(wrapper *self, tutti_lease_message *message)
{
    if (message->is_reply)
        message->sent_ps = self->now_ps;
}

static void trust_the_clocks(tutti_protocol_setup *setup)
{
    setup->claim.drift = 0;
}

static bool is_repeat(wrapper *self, const tutti_lease_message *message, uint32_t peer)
{
    const uint64_t request = tutti_mix_in(tutti_mix_in(peer, message->claim), message->serial);
    return wrapper_count(self, request) > 0;
}

/* A plain create-if-absent: asked again, the store says that the uids are taken. */
static bool disown_repeats(wrapper *self, tutti_lease_message *message, uint32_t receiver)
{
    if (message->kind == TUTTI_LEASE_TAKE && message->is_reply &&
        is_repeat(self, message, receiver))
        for (uint32_t index = 0; index < message->count; index++)
            message->values[message->count + index] = 0;
    return true;
}

static bool ask_once(wrapper *self, tutti_lease_message *message, uint32_t receiver)
{
    return message->kind != TUTTI_LEASE_GRANT || message->is_reply ||
           !is_repeat(self, message, receiver);
}

/* Every copy of a request for uids acts, however late it is. */
static void ignore_turns(wrapper *self, tutti_lease_message *message)
{
    if (message->kind == TUTTI_LEASE_TAKE && !message->is_reply)
        message->turn = wrapper_count(self, message->lease);
}

static void accept_damage(wrapper *self, tutti_event *event)
{
    if (event->kind == TUTTI_EVENT_LETTER)
        wrapper_copy_letter(self, event);
}

/* For the store, time stands still. */
static void stop_the_clock(wrapper *self, tutti_event *event)
{
    if (event->kind == TUTTI_EVENT_LETTER && !self->has_restarted &&
        !((const tutti_lease_message *)event->letter->bytes)->is_reply)
        event->now_ps = 0;
}

#define PLANT(id, machine_name, ...) \
    static tutti_program *id##_new(const tutti_protocol_setup *setup, uint32_t rank) \
    { \
        static const lease_flaw flaw = {__VA_ARGS__}; \
        return wrapper_new(&flaw, setup, rank); \
    } \
    __attribute__((constructor)) static void id##_register(void) \
    { \
        static tutti_protocol protocol; \
        protocol = tutti_lease_protocol; \
        protocol.name = machine_name; \
        protocol.program_new = id##_new; \
        tutti_protocol_register(&protocol); \
    }

PLANT(unfenced, "lease-without-fencing", .on_arrival = ignore_fences)
PLANT(hasty, "lease-grants-after-restart", .on_event = skip_the_wait)
PLANT(impatient, "lease-waits-half-a-ttl", .on_event = shorten_the_wait)
PLANT(forgetful, "lease-reuses-fences", .on_event = forget_the_ceiling)
PLANT(hopeful, "lease-counts-from-reply", .on_arrival = count_from_the_reply)
PLANT(trusting, "lease-ignores-drift", .on_setup = trust_the_clocks)
PLANT(leaky, "lease-leaks-on-retry", .on_departure = disown_repeats)
PLANT(silent, "lease-never-retries", .on_departure = ask_once)
PLANT(late, "lease-obeys-late-copies", .on_arrival = ignore_turns)
PLANT(unchecked, "lease-without-checksum", .on_event = accept_damage)
PLANT(endless, "lease-never-expires", .on_event = stop_the_clock)
