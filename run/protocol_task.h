/* The outcome of a <claim> or a <protocol>, whether it is simulated or replayed. */
#pragma once

#include "run/plan.h"
#include "run/protocol.h"

/* Keeps each rank's notes, which are its output. */
typedef struct {
    tutti_observer observer;
    tutti_observer *guest; /* sees all that it sees; may be null */
    GPtrArray *notes;      /* a GByteArray a rank */
    uint64_t bytes_left;   /* for more of them; the caller may lower it */
    bool is_full;          /* and so it has stopped the run */
} tutti_logbook;

tutti_logbook tutti_logbook_start(uint32_t ranks, tutti_observer *guest);
void tutti_logbook_clear(tutti_logbook *logbook);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_logbook, tutti_logbook_clear)

/* Once for each rank. */
GBytes *tutti_logbook_take(tutti_logbook *logbook, uint32_t rank);

/* Moves the ruling's summary, figures and breaches into the outcome. */
void tutti_outcome_take_ruling(tutti_outcome *outcome, const tutti_plan *plan,
                               tutti_ruling *ruling);
