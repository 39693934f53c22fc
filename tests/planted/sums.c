/* A centralised all-reduce of floats, in letters: rank 0 collects every tensor and hands out the
 * sum. One machine is sound, and each of the others has a flaw for the explorer to find. */
#include "base/limits.h"
#include "ref/arithmetic/generate.h"
#include "ref/programs/machine.h"
#include "run/protocol.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    CENTRE = 0,
    COUNT_MAX = 4096,
};

typedef enum {
    SOUND,
    ADDS_ON_ARRIVAL,
    READS_A_GLOBAL,
} flaw;

typedef struct {
    tutti_machine machine;
    const tutti_protocol_setup *setup;
    uint32_t rank, arrived;
    flaw flaw;
    float *sum;
    float **tensors; /* by rank, at the centre */
} summer;

static uint32_t tensor_bytes(const tutti_protocol_setup *setup)
{
    return (uint32_t)(setup->count * sizeof(float));
}

static float *tensor_of(const tutti_protocol_setup *setup, uint32_t rank)
{
    float *tensor = g_new(float, setup->count);
    tutti_generate((tutti_reduction){TUTTI_FLOAT32, TUTTI_SUM}, setup->seed, rank, 0, setup->count,
                   tensor);
    return tensor;
}

static void add(const tutti_protocol_setup *setup, float *sum, const float *tensor)
{
    for (uint64_t index = 0; index < setup->count; index++)
        sum[index] += tensor[index];
}

static void finish(summer *self, const void *sum)
{
    tutti_machine_note(&self->machine,
                       (tutti_note){.values = {XXH3_64bits(sum, tensor_bytes(self->setup))}});
    self->machine.then = TUTTI_ACTION_FINISH;
}

static void hand_out_if_whole(summer *self)
{
    const tutti_protocol_setup *setup = self->setup;
    if (self->arrived + 1 < setup->ranks)
        return;
    for (uint32_t rank = 1; self->flaw != ADDS_ON_ARRIVAL && rank < setup->ranks; rank++)
        add(setup, self->sum, self->tensors[rank]);
    for (uint32_t rank = 1; rank < setup->ranks; rank++)
        tutti_machine_send(&self->machine, rank, self->sum, tensor_bytes(setup));
    finish(self, self->sum);
}

static void collect(summer *self, const tutti_letter *letter)
{
    if (self->tensors[letter->peer] != NULL)
        return;
    self->tensors[letter->peer] = g_memdup2(letter->bytes, letter->length);
    self->arrived++;
    if (self->flaw == ADDS_ON_ARRIVAL)
        add(self->setup, self->sum, letter->bytes);
    hand_out_if_whole(self);
}

static bool handle(tutti_machine *machine, const tutti_event *event, G_GNUC_UNUSED GError **error)
{
    static _Thread_local uint32_t starts;
    summer *self = (summer *)machine;
    if (event->kind == TUTTI_EVENT_START)
        tutti_machine_set_timer(machine, 0, self->flaw == READS_A_GLOBAL ? ++starts : 0);
    else if (event->kind == TUTTI_EVENT_LETTER && self->rank == CENTRE)
        collect(self, event->letter);
    else if (event->kind == TUTTI_EVENT_LETTER)
        finish(self, event->letter->bytes);
    else if (self->rank == CENTRE)
        hand_out_if_whole(self);
    else
        tutti_machine_send(machine, CENTRE, self->sum, tensor_bytes(self->setup));
    return true;
}

static void summer_free(tutti_program *program)
{
    summer *self = (summer *)program;
    for (uint32_t rank = 0; self->rank == CENTRE && rank < self->setup->ranks; rank++)
        g_free(self->tensors[rank]);
    tutti_machine_clear(&self->machine);
    g_free(self->tensors);
    g_free(self->sum);
    g_free(self);
}

static tutti_program *summer_new(const tutti_protocol_setup *setup, uint32_t rank, flaw planted)
{
    summer *self = g_new(summer, 1);
    *self = (summer){tutti_machine_start(handle, summer_free),
                     setup,
                     rank,
                     .flaw = planted,
                     .sum = tensor_of(setup, rank),
                     .tensors = rank == CENTRE ? g_new0(float *, setup->ranks) : NULL};
    return &self->machine.program;
}

static tutti_program *sound_new(const tutti_protocol_setup *setup, uint32_t rank)
{
    return summer_new(setup, rank, SOUND);
}

static tutti_program *on_arrival_new(const tutti_protocol_setup *setup, uint32_t rank)
{
    return summer_new(setup, rank, ADDS_ON_ARRIVAL);
}

static tutti_program *reading_a_global_new(const tutti_protocol_setup *setup, uint32_t rank)
{
    return summer_new(setup, rank, READS_A_GLOBAL);
}

typedef struct {
    tutti_referee referee;
    uint64_t digest; /* of the sum in rank order */
} judge;

static void see(tutti_referee *referee, const tutti_happening *happening, tutti_ruling *ruling)
{
    if (happening->kind == TUTTI_HAPPENING_NOTED &&
        happening->note->values[0] != ((judge *)referee)->digest)
        tutti_ruling_breach(ruling, "wrong sum",
                            "rank %u's sum has other bits than the one in rank order",
                            happening->rank);
}

static void conclude(G_GNUC_UNUSED tutti_referee *referee, bool reports, tutti_ruling *ruling)
{
    if (reports)
        ruling->summary = g_strdup("every rank has a sum");
}

static void judge_free(tutti_referee *referee)
{
    g_free(referee);
}

static tutti_referee *referee_new(const tutti_protocol_setup *setup)
{
    g_autofree float *sum = tensor_of(setup, 0);
    for (uint32_t rank = 1; rank < setup->ranks; rank++) {
        g_autofree float *tensor = tensor_of(setup, rank);
        add(setup, sum, tensor);
    }
    judge *self = g_new(judge, 1);
    *self = (judge){{see, conclude, judge_free}, XXH3_64bits(sum, tensor_bytes(setup))};
    return &self->referee;
}

static bool check(const tutti_protocol_setup *setup, GError **error)
{
    return (setup->count > 0 && setup->count <= COUNT_MAX) ||
           tutti_refuse(error, "count: expected 1 to %d floats", COUNT_MAX);
}

static uint64_t bytes(const tutti_protocol_setup *setup)
{
    return UINT64_C(3) * setup->ranks * tensor_bytes(setup);
}

static tutti_tolerance tolerance(G_GNUC_UNUSED const tutti_protocol_setup *setup)
{
    return (tutti_tolerance){10 * TUTTI_PS_PER_US, TUTTI_PS_PER_S};
}

/* Which is untrue, since nothing is ever sent again. */
static tutti_tolerance tolerance_of_loss(const tutti_protocol_setup *setup)
{
    tutti_tolerance boast = tolerance(setup);
    boast.survives_loss = true;
    return boast;
}

static void describe_letter(G_GNUC_UNUSED const tutti_protocol_setup *setup,
                            const tutti_letter *letter, GString *text)
{
    g_string_append_printf(text, "a tensor that begins with %.9g", *(const float *)letter->bytes);
}

static void describe_note(G_GNUC_UNUSED const tutti_protocol_setup *setup, const tutti_note *note,
                          GString *text)
{
    g_string_append_printf(text, "has a sum with the digest %016" PRIx64, note->values[0]);
}

/* Stands for a run of hours. It tells whoever reads the pipe `stuck` that it has begun. */
static tutti_program *never_returning_new(G_GNUC_UNUSED const tutti_protocol_setup *setup,
                                          G_GNUC_UNUSED uint32_t rank)
{
    close(open("stuck", O_WRONLY | O_CLOEXEC));
    for (;;)
        pause();
    return NULL;
}

#define SUM(name, tolerance, program_new) \
    {name, check, bytes, tolerance, program_new, referee_new, describe_letter, describe_note}

__attribute__((constructor)) static void register_sums(void)
{
    static const tutti_protocol sums[] = {
        SUM("rank-order-sum", tolerance, sound_new),
        SUM("arrival-order-sum", tolerance, on_arrival_new),
        SUM("sum-without-resending", tolerance_of_loss, sound_new),
        SUM("sum-with-a-global", tolerance, reading_a_global_new),
        SUM("sum-that-never-returns", tolerance, never_returning_new),
    };
    for (size_t index = 0; index < G_N_ELEMENTS(sums); index++)
        tutti_protocol_register(&sums[index]);
}
