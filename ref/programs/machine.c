#include "ref/programs/machine.h"

#include <string.h>

enum {
    FIRST_ROOM_WORDS = 64
};

/* A queued action. Its bytes follow it. */
typedef struct {
    tutti_action_kind kind;
    uint32_t length;
    uint32_t target; /* a rank or a timer */
    uint64_t delay_ps;
} entry;

static uint32_t words_of(const entry *queued)
{
    return (sizeof *queued + queued->length + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

static void enqueue(tutti_machine *machine, entry queued, const void *bytes)
{
    g_assert(queued.length <= TUTTI_LETTER_BYTES_MAX && machine->queued_words < UINT32_MAX / 4);
    const uint32_t end = machine->queued_words + words_of(&queued);
    if (end > machine->room_words) {
        machine->room_words = MAX(2 * end, FIRST_ROOM_WORDS);
        machine->queue = g_renew(uint64_t, machine->queue, machine->room_words);
    }
    entry *place = (entry *)&machine->queue[machine->queued_words];
    *place = queued;
    if (queued.length > 0)
        memcpy(place + 1, bytes, queued.length);
    machine->queued_words = end;
}

static tutti_action dequeue(tutti_machine *machine)
{
    if (machine->taken_words == machine->queued_words) {
        machine->taken_words = machine->queued_words = 0;
        return (tutti_action){machine->then};
    }
    const entry *next = (const entry *)&machine->queue[machine->taken_words];
    machine->taken_words += words_of(next);
    if (next->kind == TUTTI_ACTION_SET_TIMER)
        return (tutti_action){next->kind, .timer = next->target, .delay_ps = next->delay_ps};
    if (next->kind == TUTTI_ACTION_NOTE)
        return (tutti_action){next->kind, .note = (const tutti_note *)(next + 1)};
    machine->letter = tutti_letter_of(next->target, next + 1, next->length);
    return (tutti_action){next->kind, .letter = &machine->letter};
}

static tutti_action machine_step(tutti_program *program, const tutti_event *event, GError **error)
{
    tutti_machine *machine = (tutti_machine *)program;
    const bool is_news = event->kind == TUTTI_EVENT_LETTER ? tutti_letter_is_whole(event->letter)
                                                           : event->kind != TUTTI_EVENT_DONE;
    if (is_news && !machine->handle(machine, event, error))
        return (tutti_action){TUTTI_ACTION_FAIL};
    return dequeue(machine);
}

tutti_machine tutti_machine_start(tutti_handler handle, void (*free)(tutti_program *))
{
    return (tutti_machine){{machine_step, free}, handle, TUTTI_ACTION_WAIT};
}

void tutti_machine_clear(tutti_machine *machine)
{
    g_clear_pointer(&machine->queue, g_free);
}

void tutti_machine_send(tutti_machine *machine, uint32_t rank, const void *bytes, uint32_t length)
{
    enqueue(machine, (entry){TUTTI_ACTION_SEND, length, rank}, bytes);
}

void tutti_machine_set_timer(tutti_machine *machine, uint32_t timer, uint64_t delay_ps)
{
    g_assert(timer < TUTTI_TIMERS_MAX);
    enqueue(machine, (entry){TUTTI_ACTION_SET_TIMER, 0, timer, delay_ps}, NULL);
}

void tutti_machine_save(tutti_machine *machine, const void *bytes, uint32_t length)
{
    enqueue(machine, (entry){TUTTI_ACTION_SAVE, length}, bytes);
}

void tutti_machine_note(tutti_machine *machine, tutti_note note)
{
    enqueue(machine, (entry){TUTTI_ACTION_NOTE, sizeof note}, &note);
}
