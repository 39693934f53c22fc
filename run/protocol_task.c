/* The tasks in which ranks talk in letters. */
#include "run/protocol_task.h"

#include "ref/pages/protocol.h"
#include "ref/uid/dht/protocol.h"
#include "run/task.h"

#include <string.h>

#define RANK_NOTE_BYTES_MAX (1U << 31)

/* A note as an output holds it. */
typedef struct {
    uint64_t kind, values[4], lasts_ps;
} entry;

static bool keep_note(tutti_observer *observer, const tutti_happening *happening)
{
    tutti_logbook *self = (tutti_logbook *)observer;
    if (happening->kind == TUTTI_HAPPENING_NOTED) {
        GByteArray *own = self->notes->pdata[happening->rank];
        self->is_full |=
            self->bytes_left < sizeof(entry) || own->len > RANK_NOTE_BYTES_MAX - sizeof(entry);
        if (self->is_full)
            return false;
        self->bytes_left -= sizeof(entry);
        entry kept = {happening->note->kind, .lasts_ps = happening->note->lasts_ps};
        memcpy(kept.values, happening->note->values, sizeof kept.values);
        g_byte_array_append(own, (uint8_t *)&kept, sizeof kept);
    }
    return self->guest == NULL || self->guest->see(self->guest, happening);
}

tutti_logbook tutti_logbook_start(uint32_t ranks, tutti_observer *guest)
{
    GPtrArray *notes = g_ptr_array_new_full(ranks, (GDestroyNotify)g_byte_array_unref);
    for (uint32_t rank = 0; rank < ranks; rank++)
        g_ptr_array_add(notes, g_byte_array_new());
    return (tutti_logbook){{keep_note}, guest, notes, UINT64_MAX};
}

void tutti_logbook_clear(tutti_logbook *logbook)
{
    g_clear_pointer(&logbook->notes, g_ptr_array_unref);
}

GBytes *tutti_logbook_take(tutti_logbook *logbook, uint32_t rank)
{
    return g_byte_array_free_to_bytes(g_byte_array_ref(logbook->notes->pdata[rank]));
}

void tutti_outcome_take_ruling(tutti_outcome *outcome, const tutti_plan *plan, tutti_ruling *ruling)
{
    outcome->summary = g_steal_pointer(&ruling->summary);
    memcpy(outcome->figures, ruling->figures, sizeof outcome->figures);
    if (ruling->count == 0)
        return;
    char *breach = g_strdup_printf("%s: %s", ruling->broken, ruling->how);
    if (tutti_ruling_is_excused(ruling, plan->protocol, &plan->protocol_setup, &plan->faults)) {
        outcome->breakdown = breach;
    } else {
        outcome->wrong = ruling->count;
        outcome->first_wrong = breach;
    }
}

static bool resolve(tutti_plan *plan, GError **error)
{
    const tutti_task *task = &plan->task;
    plan->has_data = true;
    plan->reduction.type = TUTTI_UINT8;
    plan->protocol = tutti_protocol_find(task->protocol, error);
    if (plan->protocol == NULL)
        return false;
    plan->pattern = tutti_uid_pattern_parse(task->pattern, error);
    if (plan->pattern == NULL)
        return false;
    /* The methods ignore each other's settings, but this one would change the question. */
    if (task->claim.taken > 0 && plan->protocol != &tutti_check_then_declare_protocol)
        return tutti_refuse(error, "'taken' is only for method=\"check-then-declare\"");
    plan->protocol_setup =
        (tutti_protocol_setup){plan->ranks,   plan->scenario->seed, task->per_rank,
                               plan->pattern, task->claim,          task->paging};
    if (task->kind == TUTTI_TASK_PAGES && plan->protocol->check != tutti_page_protocol.check)
        return tutti_refuse(error, "the machine '%s' fetches no pages", plan->protocol->name);
    return plan->protocol->check(&plan->protocol_setup, error);
}

static uint64_t bytes(const tutti_plan *plan, G_GNUC_UNUSED bool is_real)
{
    return plan->protocol->bytes(&plan->protocol_setup);
}

static bool dump(const tutti_plan *plan, const char *folder, uint32_t rank, GBytes *output,
                 GError **error)
{
    size_t length = 0;
    const entry *entries = g_bytes_get_data(output, &length);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t index = 0; index < length / sizeof *entries; index++) {
        tutti_note note = {(uint32_t)entries[index].kind, .lasts_ps = entries[index].lasts_ps};
        memcpy(note.values, entries[index].values, sizeof note.values);
        plan->protocol->describe_note(&plan->protocol_setup, &note, text);
        g_string_append_c(text, '\n');
    }
    return tutti_dump_text(plan, folder, rank, text->str, text->len, error);
}

static bool inspect(const tutti_plan *plan, tutti_backend *backend, const char *dump_folder,
                    tutti_outcome *outcome, GError **error)
{
    for (uint32_t rank = 0; rank < plan->ranks; rank++) {
        g_autoptr(GBytes) output = tutti_take_output(backend, rank, outcome, error);
        if (output == NULL ||
            (dump_folder != NULL && !dump(plan, dump_folder, rank, output, error)))
            return false;
    }
    return true;
}

/* Each backend hosts these in its own way, so they have no `perform`. */
const tutti_task_type tutti_protocol_task = {resolve, bytes, NULL, inspect, "txt"};
