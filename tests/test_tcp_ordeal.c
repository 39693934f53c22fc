/* The faults of a scenario during collectives over TCP: right bits or an error, and no hang. */
#include "tests/support.h"

#define RING "op='all_reduce' algorithm='ring' bytes='300KiB'"

static void write_scenario(const char *options, const char *task, const char *faults)
{
    g_autofree char *text =
        g_strdup_printf("<scenario ranks='3' %s><collective %s>%s</collective>"
                        "<collective name='next' op='all_gather' bytes='3KiB'/></scenario>",
                        options, task, faults);
    write_file("s.xml", text);
}

/* Of a verified scenario's task. */
static json_t *real_result(const json_t *report, size_t task)
{
    return json_array_get(
        json_object_get(json_array_get(json_object_get(report, "scenarios"), 0), "results"),
        2 * task + 1);
}

START_TEST(a_fault_that_passes_costs_time_and_no_bit)
{
    static const struct {
        const char *fault;
        double least_us;
    } cases[] = {
        {"<fault kind='pause' rank='1' for='50ms'/>", 40000},
        {"<fault kind='partition' ranks='0' for='50ms'/>", 40000},
        {"<fault kind='drop' from='2' for='50ms'/>", 40000},
        {"<fault kind='delay' delay='10ms' jitter='5ms'/>", 30000},
        {"<fault kind='slow' rank='1' speed='20%' delay='10ms'/>", 10000},
    };
    g_autoptr(GString) text = g_string_new("<scenario ranks='3'>");
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++)
        g_string_append_printf(text,
                               "<collective " RING " channels='2' chunk='16KiB'>%s</collective>",
                               cases[index].fault);
    write_file("s.xml", g_string_append(text, "</scenario>")->str);
    g_autoptr(json_t) report = run_tutti_json("verify s.xml --backend tcp");
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        const json_t *result = real_result(report, index);
        ck_assert_ptr_null(json_object_get(result, "breakdown"));
        ck_assert_msg(json_number_value(json_object_get(result, "time_us")) >=
                          cases[index].least_us,
                      "%s", cases[index].fault);
    }
}
END_TEST

START_TEST(a_fault_that_lasts_ends_each_survivor_with_an_error)
{
    static const struct {
        const char *fault, *timeout, *said, *cause;
    } cases[] = {
        {"<fault kind='crash' rank='1'/>", "30s", "[rank 2] ", "rank 1 crashed; of 2 survivors"},
        {"<fault kind='pause' rank='1'/>", "500ms", "[rank 0] ", "rank 1 does not respond"},
        {"<fault kind='partition' ranks='1'/>", "500ms", "[rank 1] ", "rank 1 is cut off"},
    };
    g_autofree char *options = g_strdup_printf("errors='allowed' timeout='%s'", cases[_i].timeout);
    write_scenario(options, RING, cases[_i].fault);
    g_auto(command_result) result = run_tutti("run s.xml --backend tcp");
    ck_assert_msg(result.status == 0, "%.1000s", result.err);
    assert_contains(result.err, cases[_i].said);
    assert_contains(result.out, cases[_i].cause);
    assert_contains(result.out, "next: all_gather");
}
END_TEST

START_TEST(a_breakdown_fails_unless_errors_are_allowed)
{
    write_scenario("", RING, "<fault kind='crash' rank='1'/>");
    g_auto(command_result) result = run_tutti("run s.xml --backend tcp");
    ck_assert_int_eq(result.status, 1);
    assert_contains(result.err, "broke down on tcp: rank 1 crashed");
}
END_TEST

START_TEST(a_death_that_no_fault_explains_is_never_allowed)
{
    write_scenario("errors='allowed'", RING, "<fault kind='crash' rank='1' at='1000s'/>");
    g_auto(command_result) result = run_tutti("run s.xml --backend tcp --inject kill:rank=1");
    ck_assert_int_eq(result.status, 1);
    assert_contains(result.err, "s.xml:1: rank 1 was killed by signal 9");
    ck_assert_ptr_null(strstr(result.out, "survivor"));
}
END_TEST

/* Either fault could stall a job, but this one stalls behind a rank that neither has touched. */
START_TEST(a_stall_that_no_fault_explains_is_never_allowed)
{
    write_scenario("errors='allowed' timeout='300ms'", "op='broadcast' algorithm='direct' root='1'",
                   "<fault kind='drop' from='2' to='0'/><fault kind='pause' rank='2' for='1ms'/>");
    g_auto(command_result) result = run_tutti("run s.xml --backend tcp --inject stop:rank=1");
    ck_assert_int_eq(result.status, 1);
    assert_contains(result.err, "s.xml:1: timed out after 300ms: rank 1 does not respond");
    ck_assert_ptr_null(strstr(result.out, "survivor"));
}
END_TEST

/* The simulated barrier is over before the crash, and the real one may or may not be. */
START_TEST(verify_does_not_depend_on_when_a_crash_strikes)
{
    write_scenario("", "op='barrier' iters='1000'", "<fault kind='crash' rank='1' at='100us'/>");
    g_autoptr(json_t) report = run_tutti_json("verify s.xml --backend tcp");
    assert_contains(json_string_value(json_object_get(real_result(report, 0), "breakdown")),
                    "rank 1 crashed");
}
END_TEST

/* Ranks 0 and 1 have the broadcast long before the paused rank 2 times out. */
START_TEST(ranks_that_finished_before_a_breakdown_are_checked)
{
    write_scenario("errors='allowed' timeout='500ms'",
                   "op='broadcast' algorithm='direct' count='9'", "<fault kind='pause' rank='2'/>");
    g_auto(command_result) sound = run_tutti("run s.xml --backend tcp --record r");
    ck_assert_msg(sound.status == 0, "%.1000s", sound.err);
    assert_contains(sound.out, "2 finished and 1 ended with an error");
    g_auto(command_result) replayed = run_tutti("verify r");
    ck_assert_int_eq(replayed.status, 0);
    assert_contains(replayed.out, "2 finished and 1 ended with an error");

    g_auto(command_result) flipped =
        run_tutti("run s.xml --backend tcp --inject flip:rank=1,element=0,bit=0");
    ck_assert_int_eq(flipped.status, 1);
    assert_contains(flipped.err, "rank 1 finished with other bits");
}
END_TEST

START_TEST(faults_of_links_are_said_to_act_only_in_the_simulator)
{
    write_scenario("", RING, "<fault link='host0' bandwidth='50%'/>");
    g_autoptr(json_t) report = run_tutti_json("verify s.xml --backend tcp");
    assert_contains(json_string_value(json_object_get(real_result(report, 0), "faults_left_out")),
                    "only the simulator acts out that every link of host0");
}
END_TEST

void tutti_add_tests(TCase *tests)
{
    tcase_add_test(tests, a_fault_that_passes_costs_time_and_no_bit);
    tcase_add_loop_test(tests, a_fault_that_lasts_ends_each_survivor_with_an_error, 0, 3);
    tcase_add_test(tests, a_breakdown_fails_unless_errors_are_allowed);
    tcase_add_test(tests, a_death_that_no_fault_explains_is_never_allowed);
    tcase_add_test(tests, a_stall_that_no_fault_explains_is_never_allowed);
    tcase_add_test(tests, verify_does_not_depend_on_when_a_crash_strikes);
    tcase_add_test(tests, ranks_that_finished_before_a_breakdown_are_checked);
    tcase_add_test(tests, faults_of_links_are_said_to_act_only_in_the_simulator);
}
