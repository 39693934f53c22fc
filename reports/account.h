/* A short, readable account of a run: its faults, and the last things that its ranks did. */
#pragma once

#include "model/fault.h"
#include "ref/programs/protocol.h"

typedef struct tutti_account tutti_account;

/* What it points to must outlive the account. */
typedef struct {
    const tutti_protocol *protocol; /* null for a run of collectives */
    const tutti_protocol_setup *setup;
    tutti_faults faults; /* may be none, and the topology then null */
    const tutti_topology *topology;
} tutti_account_subject;

/* Its memory does not grow with the run. */
tutti_account *tutti_account_new(const tutti_account_subject *subject);
void tutti_account_free(tutti_account *account);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_account, tutti_account_free)

tutti_observer *tutti_account_observer(tutti_account *account);

/* Indented lines, each with a time, of what it has seen so far. */
char *tutti_account_text(const tutti_account *account);
