/* Runs fresh programs through the events of a real run's diaries. */
#pragma once

#include "model/breakdown.h"
#include "model/diary.h"
#include "ref/programs/protocol.h"

typedef struct {
    tutti_end *ends; /* the caller's, by rank. A rank that still had work ends with an error */
    char *failure;   /* of the first program that failed, or null; the caller frees it */
    uint64_t lag_ps; /* the most by which a timer fired late */
} tutti_replay_result;

/* The observer sees all that a simulation would show, and cannot end it. Fails at the first event
 * that cannot have happened, or that a program answers otherwise than its diary says. */
bool tutti_replay(const tutti_protocol *protocol, const tutti_protocol_setup *setup,
                  const GPtrArray *diaries, tutti_observer *observer, tutti_replay_result *result,
                  GError **error);

/* Shows what needs no program: all but the letters. It stops where the diaries have no order. */
void tutti_replay_notes(const GPtrArray *diaries, tutti_observer *observer);
