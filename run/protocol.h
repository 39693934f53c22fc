/* The protocols that scenarios can name, and a simulation of one before its referee. */
#pragma once

#include "ref/programs/protocol.h"
#include "sim/host.h"

/* Adds one to those that scenarios can name. Call it before any thread starts. */
void tutti_protocol_register(const tutti_protocol *protocol);

const tutti_protocol *tutti_protocol_find(const char *name, GError **error);

/* The promise that a run breaks if it stalls, or is not done in time once the faults have ended. */
#define TUTTI_BROKEN_PROGRESS "no progress"
/* And if a program fails. */
#define TUTTI_BROKEN_PROGRAM "a rank failed"

/* When every rank that lives must be done. */
uint64_t tutti_protocol_deadline_ps(const tutti_tolerance *tolerance, const tutti_faults *faults);

/* Whether a fault that lasts for good may rightly keep ranks from being done. */
bool tutti_faults_bar_progress(const tutti_faults *faults, const tutti_tolerance *tolerance);

/* Whether the ruling is that there was no progress, and such a fault explains it. */
bool tutti_ruling_is_excused(const tutti_ruling *ruling, const tutti_protocol *protocol,
                             const tutti_protocol_setup *setup, const tutti_faults *faults);

/* Breaks the promise of progress for the ranks that end with an error. */
void tutti_rule_late(const tutti_end *ends, uint32_t ranks, uint64_t deadline_ps,
                     tutti_ruling *ruling);

typedef struct {
    tutti_sim_setup sim; /* but for its deadline and respawning; its observer sees the run too */
    bool stops_at_breach;
    bool reports; /* the ruling gets a summary and figures */
} tutti_match;

/* Simulates the protocol before its referee. Only a passed limit is an error: whatever the protocol
 * does wrong is in the ruling, which the caller clears. */
bool tutti_protocol_simulate(const tutti_protocol *protocol, const tutti_protocol_setup *setup,
                             const tutti_match *match, tutti_sim_result *result,
                             tutti_ruling *ruling, GError **error);
