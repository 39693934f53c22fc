/* A rank's program that talks in letters, through all its starts. A real host and the replay of its
 * run drive it alike, and so come to the same digests. */
#pragma once

#include "ref/programs/protocol.h"

typedef struct tutti_actor tutti_actor;

/* The first member of its host's own struct. */
struct tutti_actor {
    const tutti_protocol *protocol;
    const tutti_protocol_setup *setup;
    uint32_t rank;
    /* Takes each SEND, SET_TIMER and NOTE. A letter's serial is `sent`. */
    void (*act)(tutti_actor *actor, const tutti_action *action);

    tutti_program *program; /* null while the rank is down */
    tutti_action_kind then; /* WAIT, REST, FINISH or FAIL */
    uint64_t sent;
    uint64_t digest; /* of the last event's actions. Recordings hold it, so it never changes */
    GBytes *saved;
};

/* Runs the program until it next waits. START makes a fresh one, and brings what was saved. False
 * if the program fails, or does what it may not. */
bool tutti_actor_feed(tutti_actor *actor, tutti_event event, GError **error);

static inline bool tutti_actor_takes_events(const tutti_actor *actor)
{
    return actor->program != NULL &&
           (actor->then == TUTTI_ACTION_WAIT || actor->then == TUTTI_ACTION_REST);
}

/* Also while it is down. */
static inline bool tutti_actor_has_work(const tutti_actor *actor)
{
    return actor->program == NULL || actor->then == TUTTI_ACTION_WAIT;
}

void tutti_actor_crash(tutti_actor *actor);
void tutti_actor_clear(tutti_actor *actor);
