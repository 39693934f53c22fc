/* Letters, timers and restarts in the simulator, as traces that were worked out by hand. */
#include "base/limits.h"
#include "ref/programs/machine.h"
#include "run/protocol.h"
#include "tests/support.h"
#include "tests/topology_checks.h"

#include <inttypes.h>

#define US TUTTI_PS_PER_US

/* Rank 0 asks every 100 us until it has an answer, which is how often rank 1 has started. */
typedef struct {
    tutti_machine machine;
    uint32_t rank;
    uint8_t starts;
} talker;

static void ask(talker *self, const tutti_event *event)
{
    if (event->kind == TUTTI_EVENT_LETTER) {
        const uint8_t answer = *(const uint8_t *)event->letter->bytes;
        tutti_machine_note(&self->machine, (tutti_note){0, {answer, event->now_ps}, 50 * US});
        self->machine.then = TUTTI_ACTION_FINISH;
        return;
    }
    tutti_machine_send(&self->machine, 1, "?", 1);
    tutti_machine_set_timer(&self->machine, 0, 100 * US);
}

static bool talk(tutti_machine *machine, const tutti_event *event, G_GNUC_UNUSED GError **error)
{
    talker *self = (talker *)machine;
    if (self->rank == 0) {
        ask(self, event);
    } else if (event->kind == TUTTI_EVENT_START) {
        self->starts = 1 + (event->letter == NULL ? 0 : *(const uint8_t *)event->letter->bytes);
        tutti_machine_save(machine, &self->starts, 1);
        machine->then = TUTTI_ACTION_REST;
    } else {
        tutti_machine_send(machine, 0, &self->starts, 1);
    }
    return true;
}

static void talker_free(tutti_program *program)
{
    tutti_machine_clear((tutti_machine *)program);
    g_free(program);
}

static tutti_program *talker_new(G_GNUC_UNUSED const tutti_protocol_setup *setup, uint32_t rank)
{
    talker *self = g_new(talker, 1);
    *self = (talker){tutti_machine_start(talk, talker_free), rank};
    return &self->machine.program;
}

static GString *trace;

static uint64_t in_us(uint64_t time_ps)
{
    return (time_ps + US / 2) / US;
}

static void write_down(G_GNUC_UNUSED tutti_referee *referee, const tutti_happening *happening,
                       G_GNUC_UNUSED tutti_ruling *ruling)
{
    static const char *const words[TUTTI_HAPPENING_FINISHED + 1] = {
        [TUTTI_HAPPENING_RECEIVED] = "gets",   [TUTTI_HAPPENING_LOST] = "loses",
        [TUTTI_HAPPENING_TIMER] = "wakes",     [TUTTI_HAPPENING_NOTED] = "notes",
        [TUTTI_HAPPENING_CRASHED] = "crashes",
    };
    if (words[happening->kind] == NULL)
        return;
    g_string_append_printf(trace, "%s%" PRIu64 ": %u %s", trace->len > 0 ? ", " : "",
                           in_us(happening->at_ps), happening->rank, words[happening->kind]);
    if (happening->note != NULL)
        g_string_append_printf(trace, " %" PRIu64 " at its %" PRIu64 " until %" PRIu64,
                               happening->note->values[0], in_us(happening->note->values[1]),
                               in_us(happening->until_ps));
}

static void conclude(G_GNUC_UNUSED tutti_referee *referee, G_GNUC_UNUSED bool reports,
                     G_GNUC_UNUSED tutti_ruling *ruling)
{
    g_string_append_c(trace, '.');
}

static tutti_referee *referee_new(G_GNUC_UNUSED const tutti_protocol_setup *setup)
{
    const tutti_referee referee = {write_down, conclude, (void (*)(tutti_referee *))g_free};
    return g_memdup2(&referee, sizeof referee);
}

static tutti_tolerance tolerance(G_GNUC_UNUSED const tutti_protocol_setup *setup)
{
    return (tutti_tolerance){.recovery_ps = 250 * US};
}

static const tutti_protocol talking = {
    .tolerance = tolerance, .program_new = talker_new, .referee_new = referee_new};

/* A letter takes 5 us, as the overhead is only for collectives. */
static const struct {
    const char *faults, *trace, *breach;
} cases[] = {
    {"", "5: 1 gets, 10: 0 gets, 10: 0 notes 1 at its 10 until 60."},
    {"kind=drop,from=1,for=50us", "5: 1 gets, 5: 1 loses, 100: 0 wakes, 105: 1 gets, 110: 0 gets, "
                                  "110: 0 notes 1 at its 110 until 160."},
    {"kind=corrupt,to=1,for=50us", "5: 1 gets, 100: 0 wakes, 105: 1 gets, 110: 0 gets, "
                                   "110: 0 notes 1 at its 110 until 160."},
    {"kind=delay,from=0,delay=20us", "25: 1 gets, 30: 0 gets, 30: 0 notes 1 at its 30 until 80."},
    {"kind=duplicate,to=1,delay=2us",
     "5: 1 gets, 7: 1 gets, 10: 0 gets, 10: 0 notes 1 at its 10 until 60."},
    {"kind=slow,rank=1,speed=50%,delay=1us",
     "5: 1 gets, 14: 0 gets, 14: 0 notes 1 at its 14 until 64."},
    {"kind=pause,rank=1,at=1us,for=40us",
     "41: 1 gets, 46: 0 gets, 46: 0 notes 1 at its 46 until 96."},
    {"kind=pause,rank=0,at=1us,for=150us",
     "5: 1 gets, 151: 0 gets, 151: 0 notes 1 at its 151 until 201."},
    {"kind=pause,rank=0,at=1us,for=150us;kind=drop,for=1us",
     "0: 0 loses, 151: 0 wakes, 156: 1 gets, 161: 0 gets, 161: 0 notes 1 at its 161 until 211."},
    {"kind=restart,rank=1,at=1us",
     "1: 1 crashes, 5: 1 gets, 10: 0 gets, 10: 0 notes 2 at its 10 until 60."},
    {"kind=restart,rank=1,at=1us,for=20us", "1: 1 crashes, 5: 0 loses, 100: 0 wakes, 105: 1 gets, "
                                            "110: 0 gets, 110: 0 notes 2 at its 110 until 160."},
    {"kind=restart,rank=0,at=7us,for=20us", "5: 1 gets, 7: 0 crashes, 10: 1 loses, 32: 1 gets, "
                                            "37: 0 gets, 37: 0 notes 1 at its 10 until 87."},
    {"kind=pause,rank=1,at=1us,for=40us;kind=restart,rank=1,at=20us",
     "20: 1 crashes, 20: 0 loses, 100: 0 wakes, 105: 1 gets, 110: 0 gets, "
     "110: 0 notes 2 at its 110 until 160."},
    {"kind=skew,rank=0,drift=-50%;kind=drop,for=1us",
     "0: 0 loses, 200: 0 wakes, 205: 1 gets, 210: 0 gets, 210: 0 notes 1 at its 105 until 310."},
    {"kind=skew,rank=0,at=20us,jump=30us",
     "5: 1 gets, 10: 0 gets, 10: 0 notes 1 at its 10 until 30."},
    {"kind=partition,ranks=1,at=3us,for=50us",
     "3: 0 loses, 100: 0 wakes, 105: 1 gets, 110: 0 gets, "
     "110: 0 notes 1 at its 110 until 160."},
    {"kind=crash,rank=0,at=7us", "5: 1 gets, 7: 0 crashes."},
    {"kind=crash,rank=1,at=1us",
     "1: 1 crashes, 5: 0 loses, 100: 0 wakes, 105: 0 loses, 200: 0 wakes, 205: 0 loses",
     "rank 0 is not done at 251 us"},
    {"kind=pause,rank=0,at=1us", "5: 1 gets", "rank 0 is paused for good"},
};

START_TEST(faults_give_the_trace_worked_out_by_hand)
{
    g_autoptr(tutti_topology) star = tutti_topology_star(2);
    star->tuning = (tutti_tuning){.message_ps = 3 * US, .overhead_bytes = 1 << 20};
    tutti_fault list[2];
    const tutti_match match = {{star, .faults = {list, load_faults(star, cases[_i].faults, list)}}};
    g_autoptr(GString) written = trace = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    g_auto(tutti_ruling) ruling = {0};
    tutti_sim_result result;
    tutti_protocol_simulate(&talking, &(tutti_protocol_setup){2}, &match, &result, &ruling, &error);
    assert_no_error(error);
    ck_assert_str_eq(written->str, cases[_i].trace);
    ck_assert_pstr_eq(ruling.broken, cases[_i].breach == NULL ? NULL : TUTTI_BROKEN_PROGRESS);
    if (cases[_i].breach != NULL)
        assert_contains(ruling.how, cases[_i].breach);
}
END_TEST

void tutti_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, faults_give_the_trace_worked_out_by_hand, 0, G_N_ELEMENTS(cases));
}
