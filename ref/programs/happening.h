/* What a host sees its ranks go through, in true time. Referees and accounts read it. */
#pragma once

#include "ref/programs/program.h"

typedef enum {
    TUTTI_HAPPENING_STARTED, /* again after each restart */
    TUTTI_HAPPENING_SENT,
    TUTTI_HAPPENING_RECEIVED,
    TUTTI_HAPPENING_LOST, /* a letter; the rank is its sender */
    TUTTI_HAPPENING_TIMER,
    TUTTI_HAPPENING_NOTED,
    TUTTI_HAPPENING_MOVED, /* a collective's message has reached the rank; its letter has no bytes
                            */
    TUTTI_HAPPENING_PAUSED,
    TUTTI_HAPPENING_RESUMED,
    TUTTI_HAPPENING_CRASHED,
    TUTTI_HAPPENING_FINISHED, /* or has begun to rest */
} tutti_happening_kind;

typedef struct {
    tutti_happening_kind kind;
    uint32_t rank;
    uint64_t at_ps;
    const tutti_letter *letter;
    uint32_t timer;
    const tutti_note *note;
    uint64_t until_ps; /* when the rank's own clock says that the note's time is up */
} tutti_happening;

/* The first member of its own struct. Happenings come in order of time. */
typedef struct tutti_observer tutti_observer;
struct tutti_observer {
    /* False ends the run. */
    bool (*see)(tutti_observer *observer, const tutti_happening *happening);
};
