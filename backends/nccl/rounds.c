#include "backends/nccl/rounds.h"

#include "base/limits.h"
#include "model/injection.h"

#include <stdlib.h>

typedef struct {
    const tutti_gpu_mirror *mirror;
    tutti_nccl_script *script;
    const tutti_step **steps; /* each lane's current one */
    GSequence *waiting;       /* entries of `steps` that have a message, by round */
    GArray *ending;           /* the lanes whose steps the open round completes */
    uint64_t buffers_bytes;   /* the rest of the memory is for one round's staged messages */
    uint64_t round, step_count;
} player;

/* NCCL matches the messages of two ranks in the order in which they are given. */
static int compare_messages(const void *left, const void *right)
{
    const tutti_nccl_message *first = left;
    const tutti_nccl_message *second = right;
    return (first->channel > second->channel) - (first->channel < second->channel);
}

void tutti_nccl_close_round(tutti_nccl_script *script, tutti_gpu_table *table, uint64_t number)
{
    tutti_nccl_round round = {number, .batch = tutti_gpu_table_close_batch(table),
                              script->delay_ps};
    script->delay_ps = 0;
    if (script->rounds->len > 0) {
        const tutti_nccl_round *last =
            &g_array_index(script->rounds, tutti_nccl_round, script->rounds->len - 1);
        round.first_message = last->first_message + last->message_count;
    }
    round.message_count = script->messages->len - round.first_message;
    if (round.message_count > 0)
        qsort(&g_array_index(script->messages, tutti_nccl_message, round.first_message),
              round.message_count, sizeof(tutti_nccl_message), compare_messages);
    if (round.message_count > 0 || round.batch.fold_count > 0)
        g_array_append_val(script->rounds, round);
}

static int compare_rounds(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
    const uint64_t first = (*(const tutti_step *const *)left)->round;
    const uint64_t second = (*(const tutti_step *const *)right)->round;
    return (first > second) - (first < second);
}

/* NCCL would not make an empty message wait for its other end, so that one carries a byte. */
static void add_message(player *self, tutti_nccl_message message)
{
    if (message.bytes == 0) {
        message.address = tutti_gpu_take(self->mirror->table->device, 0, 1);
        message.bytes = 1;
    }
    g_array_append_val(self->script->messages, message);
}

static void add_step(player *self, uint32_t lane)
{
    const tutti_gpu_mirror *mirror = self->mirror;
    const tutti_step *step = self->steps[lane];
    const uint32_t element_bytes = mirror->call->element_bytes;
    if (step->send_to != TUTTI_NOBODY)
        add_message(self, (tutti_nccl_message){tutti_gpu_mirror_address(mirror, step->sent.start),
                                               step->sent.count * element_bytes, step->send_to,
                                               step->channel, .sends = true});
    uint8_t *landing = NULL;
    if (step->receive_from != TUTTI_NOBODY) {
        landing = tutti_gpu_mirror_landing(mirror, step);
        add_message(self, (tutti_nccl_message){landing, step->destination.count * element_bytes,
                                               step->receive_from, step->channel});
    }
    tutti_gpu_mirror_fold(mirror, step, landing);
    self->script->delay_ps =
        MIN(self->script->delay_ps + tutti_step_delay_ps(mirror->call, step), TUTTI_TIME_PS_MAX);
    g_array_append_val(self->ending, lane);
}

/* Those without a message go into the open round at once. */
static void start_ready_steps(player *self)
{
    uint32_t lane = 0;
    for (const tutti_step *step;
         (step = tutti_cursor_next(self->mirror->call->cursor, &lane)) != NULL;) {
        self->steps[lane] = step;
        if (tutti_step_has_message(step))
            g_sequence_insert_sorted(self->waiting, (void *)&self->steps[lane], compare_rounds,
                                     NULL);
        else
            add_step(self, lane);
    }
}

static void add_lowest_round(player *self)
{
    while (!g_sequence_is_empty(self->waiting)) {
        GSequenceIter *first = g_sequence_get_begin_iter(self->waiting);
        const tutti_step **entry = (const tutti_step **)g_sequence_get(first);
        if (self->ending->len > 0 && (*entry)->round != self->round)
            return;
        self->round = (*entry)->round;
        g_sequence_remove(first);
        add_step(self, (uint32_t)(entry - self->steps));
    }
}

static void end_round(player *self)
{
    tutti_nccl_close_round(self->script, self->mirror->table, self->round);
    self->mirror->table->device->taken_bytes = self->buffers_bytes;
    for (uint32_t index = 0; index < self->ending->len; index++)
        tutti_cursor_complete(self->mirror->call->cursor,
                              g_array_index(self->ending, uint32_t, index));
    self->step_count += self->ending->len;
    g_array_set_size(self->ending, 0);
}

bool tutti_nccl_sort_into_rounds(const tutti_gpu_mirror *mirror, tutti_nccl_script *script,
                                 GError **error)
{
    tutti_cursor *cursor = mirror->call->cursor;
    g_autofree const tutti_step **steps = g_new(const tutti_step *, tutti_cursor_lanes(cursor));
    g_autoptr(GSequence) waiting = g_sequence_new(NULL);
    g_autoptr(GArray) ending = g_array_new(false, false, sizeof(uint32_t));
    player self = {mirror, script, steps, waiting, ending, mirror->table->device->taken_bytes};

    tutti_cursor_begin(cursor);
    while (!tutti_cursor_done(cursor)) {
        start_ready_steps(&self);
        if (ending->len == 0)
            add_lowest_round(&self);
        g_assert(ending->len > 0);
        end_round(&self);
        if (!tutti_gpu_check_steps(self.step_count, error))
            return false;
    }
    return true;
}
