/* A claimer's letters to its store. One request is open at a time, and is sent again until it is
 * answered. */
#pragma once

#include "ref/programs/machine.h"
#include "ref/uid/lease/claimer.h"
#include "ref/uid/lease/message.h"

#define TUTTI_ASKER_TIMER 0U

typedef struct {
    tutti_machine *machine;
    const tutti_claimer_setup *setup;
    bool is_open;
    uint32_t sends;
    tutti_lease_room request;
} tutti_asker;

/* Sends a message once, beside the open request. */
void tutti_asker_post(const tutti_asker *asker, tutti_lease_message *message, uint64_t now_ps);

/* Replaces the open request. Its values are in place already. */
void tutti_asker_open(tutti_asker *asker, const tutti_lease_message *head, uint64_t now_ps);
void tutti_asker_send_again(tutti_asker *asker, uint64_t now_ps);

/* The timer is then the claimer's, and is set to `wake_ps`. */
void tutti_asker_close(tutti_asker *asker, uint64_t wake_ps);

/* Null unless the letter is the store's reply to this claimer. */
const tutti_lease_message *tutti_asker_read(const tutti_asker *asker, const tutti_letter *letter);

bool tutti_asker_is_answered(const tutti_asker *asker, const tutti_lease_message *reply);

/* Doubles from a sixteenth of the lease time, or a second if that is less, up to a quarter. */
uint64_t tutti_asker_patience_ps(const tutti_asker *asker, uint32_t earlier_tries);
