/* A program that talks in letters, written as one function that may do many things an event. */
#pragma once

#include "ref/programs/program.h"

typedef struct tutti_machine tutti_machine;

/* Gets START, TIMER, and each LETTER that arrives whole. False fails the run. */
typedef bool (*tutti_handler)(tutti_machine *machine, const tutti_event *event, GError **error);

/* The first member of such a program's own struct. */
struct tutti_machine {
    tutti_program program;
    tutti_handler handle;
    /* What it does after this event's actions: WAIT at first, and REST or FINISH once it sets so.
     */
    tutti_action_kind then;

    /* Private: the actions that the host has yet to take. */
    uint64_t *queue;
    uint32_t queued_words, taken_words, room_words;
    tutti_letter letter;
};

/* `free` calls tutti_machine_clear. */
tutti_machine tutti_machine_start(tutti_handler handle, void (*free)(tutti_program *));
void tutti_machine_clear(tutti_machine *machine);

/* The host takes these in order. Bytes are copied, and hold no padding that is not zeroed. */
void tutti_machine_send(tutti_machine *machine, uint32_t rank, const void *bytes, uint32_t length);
void tutti_machine_set_timer(tutti_machine *machine, uint32_t timer, uint64_t delay_ps);
void tutti_machine_save(tutti_machine *machine, const void *bytes, uint32_t length);
void tutti_machine_note(tutti_machine *machine, tutti_note note);
