/* The peers nearest to one key that a search has heard of, nearest first. */
#pragma once

#include "ref/uid/dht/overlay.h"

typedef enum {
    TUTTI_CONTACT_NEW,
    TUTTI_CONTACT_ASKED,
    TUTTI_CONTACT_ANSWERED,
    TUTTI_CONTACT_STORING,
    TUTTI_CONTACT_STORED,
    TUTTI_CONTACT_SILENT,
} tutti_contact_state;

typedef struct {
    uint32_t peer;
    tutti_contact_state state;
} tutti_contact;

typedef struct {
    uint64_t key;
    uint32_t count;
    tutti_contact *contacts; /* with room for a bucket */
} tutti_beam;

/* A full beam drops its farthest, so a peer that has left never returns. */
static inline void tutti_beam_add(tutti_beam *beam, const tutti_overlay *overlay, uint32_t peer)
{
    const uint64_t distance = tutti_overlay_distance(overlay, peer, beam->key);
    tutti_contact *contacts = beam->contacts;
    uint32_t at = beam->count;
    while (at > 0 && tutti_overlay_distance(overlay, contacts[at - 1].peer, beam->key) > distance)
        at--;
    if (at == overlay->bucket_size || (at > 0 && contacts[at - 1].peer == peer))
        return;
    beam->count += beam->count < overlay->bucket_size;
    for (uint32_t index = beam->count - 1; index > at; index--)
        contacts[index] = contacts[index - 1];
    contacts[at] = (tutti_contact){peer, TUTTI_CONTACT_NEW};
}

/* The nearest in that state, or null. */
static inline tutti_contact *tutti_beam_first(const tutti_beam *beam, tutti_contact_state state)
{
    for (uint32_t index = 0; index < beam->count; index++)
        if (beam->contacts[index].state == state)
            return &beam->contacts[index];
    return NULL;
}

static inline uint32_t tutti_beam_count(const tutti_beam *beam, tutti_contact_state state)
{
    uint32_t count = 0;
    for (uint32_t index = 0; index < beam->count; index++)
        count += beam->contacts[index].state == state;
    return count;
}
