/* Puts the diaries of a real run into one order of time, in which no letter comes before it is
 * sent.
 *
 * Each rank's times count from its own start, which on another host is a little after rank 0's, and
 * clocks drift. So where a letter seems to arrive before it was sent, all the receiver's times from
 * there on move later by just enough. On one machine nothing moves. */
#pragma once

#include "model/diary.h"

/* Gets each entry but the notes, which belong to their event. False ends the walk. */
typedef bool tutti_visit(void *data, uint32_t rank, size_t index, uint64_t at_ps, GError **error);

/* For diaries whose entries have passed tutti_entry_check. An error begins with the rank and the
 * event, which counts from 0, with the notes. */
bool tutti_chronicle_walk(const GPtrArray *diaries, tutti_visit *visit, void *data, GError **error);
