/* How a claim is judged under faults. */
#include "run/backend.h"
#include "tests/support.h"

/* Rank 0 renews its lease for as long as it waits for rank 1. */
START_TEST(a_long_fault_does_not_exhaust_the_memory)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(tutti_scenario) scenario = tutti_scenario_new();
    tutti_faults_parse(_i == 0 ? "kind=pause,rank=1,for=1min" : "kind=pause,rank=1,for=24h",
                       scenario->faults, &error);
    tutti_scenario_settle(scenario, &error);
    scenario->memory_bytes = 1 << 20;
    const tutti_task task = tutti_task_new(TUTTI_TASK_CLAIM);
    g_autoptr(tutti_plan) plan = tutti_plan_new(scenario, &task, true, &error);
    g_autoptr(tutti_backend) simulator = tutti_sim_backend_open(scenario);
    g_auto(tutti_outcome) outcome = {0};
    ck_assert_int_eq(tutti_backend_run(simulator, plan, NULL, &outcome, &error), _i == 0);
    if (_i == 1)
        assert_error(error, TUTTI_ERROR_INPUT, "notes outgrow the memory");
}
END_TEST

/* A clock that stands keeps its rank from being done, which nothing here excuses but the store's
 * death. */
#define STUCK "<claim/><fault kind='skew' rank='2' drift='-100%'/>"
static const struct {
    const char *body, *failure;
} excuses[] = {
    {STUCK "<fault kind='crash' rank='0' at='1s'/>", NULL},
    {STUCK "<fault kind='crash' rank='1' at='1s'/>", "no progress: rank 2 is not done"},
    {STUCK "<fault kind='cut' link='host1' for='1s'/>", "no progress: rank 2 is not done"},
    {"<claim/><fault kind='cut' link='host1'/>", NULL},
    {"<claim method='check-then-declare'/><fault kind='cut' link='host1'/>", "two holders"},
};

START_TEST(a_lasting_fault_excuses_only_a_lack_of_progress)
{
    g_autofree char *text =
        g_strdup_printf("<scenario ranks='3' errors='allowed'>%s</scenario>", excuses[_i].body);
    write_file("s.xml", text);
    g_auto(command_result) ran = run_tutti("run s.xml");
    assert_status(ran, excuses[_i].failure != NULL);
    if (excuses[_i].failure != NULL)
        assert_contains(ran.err, excuses[_i].failure);
}
END_TEST

/* Rank 1 renews at 4.9 s, so it still trusts its lease when it writes at 5 s. */
START_TEST(a_restarted_resource_refuses_all_earlier_fences)
{
    write_file(
        "s.xml",
        "<scenario><claim rounds='1'/><fault kind='restart' rank='0' at='4.95s'/></scenario>");
    g_auto(command_result) ran = run_tutti("run s.xml --json");
    assert_contains(ran.out, "\"writes_refused\": 1,");
}
END_TEST

void tutti_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_long_fault_does_not_exhaust_the_memory, 0, 2);
    tcase_add_loop_test(tests, a_lasting_fault_excuses_only_a_lack_of_progress, 0,
                        G_N_ELEMENTS(excuses));
    tcase_add_test(tests, a_restarted_resource_refuses_all_earlier_fences);
}
