/* What faults do to ranks, clocks and messages, against counting picosecond by picosecond. */
#include "base/random.h"
#include "model/breakdown.h"
#include "model/fate.h"
#include "tests/support.h"

enum {
    FAULT_COUNT = 5,
    HORIZON_PS = 400,
    QUARTERS = 4,
};

static tutti_fault fault_of(tutti_fault_kind kind, uint64_t rank, uint64_t at_ps, uint64_t for_ps)
{
    tutti_fault fault = tutti_fault_new(kind);
    fault.rank = rank;
    fault.at_ps = at_ps;
    fault.for_ps = for_ps;
    return fault;
}

/* Drifts are whole quarters, and skews begin and end on multiples of four, so nothing rounds. */
static void draw_skews(tutti_random *random, tutti_fault *list)
{
    for (uint32_t index = 0; index < FAULT_COUNT; index++) {
        list[index] =
            fault_of(TUTTI_FAULT_SKEW, index > 0, QUARTERS * tutti_random_below(random, 30),
                     QUARTERS * tutti_random_below(random, 30));
        list[index].drift = ((double)tutti_random_below(random, 9) - QUARTERS) / QUARTERS;
        list[index].jump_ps = tutti_random_below(random, 2) * tutti_random_below(random, 20);
    }
}

static void tick(const tutti_fault *list, uint64_t *readings)
{
    double reading = 0;
    for (uint64_t now_ps = 0; now_ps < HORIZON_PS; now_ps++) {
        double rate = 1;
        for (const tutti_fault *fault = list + 1; fault < list + FAULT_COUNT; fault++) {
            reading += fault->at_ps == now_ps ? (double)fault->jump_ps : 0;
            rate +=
                now_ps >= fault->at_ps && now_ps < fault->at_ps + fault->for_ps ? fault->drift : 0;
        }
        readings[now_ps] = (uint64_t)reading;
        reading += CLAMP(rate, 0, 2);
    }
}

START_TEST(a_clock_agrees_with_ticking_it)
{
    tutti_random random = {(uint64_t)_i};
    tutti_fault list[FAULT_COUNT];
    draw_skews(&random, list);
    const tutti_faults faults = {list, FAULT_COUNT};
    uint64_t readings[HORIZON_PS];
    tick(list, readings);
    for (uint64_t now_ps = 0; now_ps < HORIZON_PS * 3 / 4; now_ps++) {
        const uint64_t delay_ps = tutti_random_below(&random, 50);
        uint64_t due_ps = now_ps;
        while (readings[due_ps] < readings[now_ps] + delay_ps)
            due_ps++;
        ck_assert_uint_eq(tutti_clock_at(&faults, 1, now_ps), readings[now_ps]);
        ck_assert_uint_eq(tutti_clock_after(&faults, 1, now_ps, delay_ps), due_ps);
    }
}
END_TEST

START_TEST(a_clock_that_stands_still_never_gets_there)
{
    tutti_fault stopped = fault_of(TUTTI_FAULT_SKEW, 0, 10, TUTTI_UNSET);
    stopped.drift = -1;
    const tutti_faults faults = {&stopped, 1};
    ck_assert_uint_eq(tutti_clock_after(&faults, 0, 0, 10), 10);
    ck_assert_uint_eq(tutti_clock_after(&faults, 0, 0, 11), TUTTI_NEVER);
}
END_TEST

START_TEST(the_gravest_fault_of_a_rank_counts)
{
    const tutti_fault list[] = {
        fault_of(TUTTI_FAULT_PAUSE, 1, 10, 30),
        fault_of(TUTTI_FAULT_RESTART, 1, 20, 5),
        fault_of(TUTTI_FAULT_RESTART, 1, 50, 0),
        fault_of(TUTTI_FAULT_CRASH, 1, 60, TUTTI_UNSET),
        fault_of(TUTTI_FAULT_CRASH, 0, 5, TUTTI_UNSET),
    };
    const tutti_rank_fate expected[] = {
        {TUTTI_RANK_UP, 0, 10},
        {TUTTI_RANK_PAUSED, 0, 20},
        {TUTTI_RANK_DOWN, 1, 25},
        {TUTTI_RANK_PAUSED, 1, 40},
        {TUTTI_RANK_UP, 1, 50},
        {TUTTI_RANK_UP, 2, 60},
        {TUTTI_RANK_DEAD, 3, TUTTI_NEVER},
    };
    const tutti_faults faults = {list, G_N_ELEMENTS(list)};
    uint64_t now_ps = 0;
    for (size_t index = 0; index < G_N_ELEMENTS(expected); index++) {
        const tutti_rank_fate fate = tutti_fate_of_rank(&faults, 1, now_ps);
        ck_assert_int_eq(fate.state, expected[index].state);
        ck_assert_uint_eq(fate.crashes, expected[index].crashes);
        ck_assert_uint_eq(now_ps = fate.change_ps, expected[index].change_ps);
    }
    ck_assert_uint_eq(tutti_faults_calm_ps(&faults), 60);
}
END_TEST

START_TEST(chances_are_kept_and_multiply)
{
    tutti_fault list[] = {fault_of(TUTTI_FAULT_DROP, 0, 0, 100),
                          fault_of(TUTTI_FAULT_DROP, TUTTI_UNSET, 1, 100)};
    list[0].chance = list[1].chance = 0.5;
    uint32_t of_one = 0;
    uint32_t of_both = 0;
    for (uint64_t sequence = 0; sequence < 10000; sequence++) {
        const bool one =
            tutti_fate_of_message(&(tutti_faults){list, 1}, 0, 1, sequence, 5).is_dropped;
        const bool both =
            tutti_fate_of_message(&(tutti_faults){list, 2}, 0, 1, sequence, 5).is_dropped;
        ck_assert(both || !one);
        of_one += one;
        of_both += both;
    }
    /* Four standard deviations. */
    ck_assert_double_eq_tol(of_one, 5000, 200);
    ck_assert_double_eq_tol(of_both, 7500, 175);
    list[0].chance = 1;
    ck_assert(!tutti_fate_of_message(&(tutti_faults){list, 1}, 1, 0, 0, 5).is_dropped);
    ck_assert(!tutti_fate_of_message(&(tutti_faults){list, 1}, 0, 1, 0, 100).is_dropped);
}
END_TEST

START_TEST(a_timeout_is_justified_only_by_an_unbroken_outage)
{
    tutti_fault list[] = {fault_of(TUTTI_FAULT_PAUSE, 1, 10, 20),
                          fault_of(TUTTI_FAULT_PAUSE, 1, 30, 20)};
    const tutti_faults faults = {list, 2};
    const tutti_breakdown paused = {TUTTI_BREAKDOWN_PAUSE, 1, .at_ps = 45};
    ck_assert(tutti_breakdown_is_justified(&paused, &faults, 35));
    ck_assert(!tutti_breakdown_is_justified(&paused, &faults, 36));
    ck_assert(!tutti_breakdown_is_justified(
        &(tutti_breakdown){TUTTI_BREAKDOWN_CRASH, 1, .at_ps = 45}, &faults, 35));
    ck_assert(!tutti_breakdown_is_justified(&(tutti_breakdown){TUTTI_BREAKDOWN_NO_ROUTE, 1, 0, 45},
                                            &faults, 35));
    list[1].at_ps++;
    ck_assert(!tutti_breakdown_is_justified(&paused, &faults, 35));
}
END_TEST

void tutti_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_clock_agrees_with_ticking_it, 0, 40);
    tcase_add_test(tests, a_clock_that_stands_still_never_gets_there);
    tcase_add_test(tests, the_gravest_fault_of_a_rank_counts);
    tcase_add_test(tests, chances_are_kept_and_multiply);
    tcase_add_test(tests, a_timeout_is_justified_only_by_an_unbroken_outage);
}
