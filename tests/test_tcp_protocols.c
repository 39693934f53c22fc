/* Programs that talk in letters, as real processes. No test depends on how fast they run. */
#include "tests/support.h"

static command_result run_scenario(const char *command, const char *options, const char *body)
{
    g_autofree char *text = g_strdup_printf("<scenario %s>%s</scenario>", options, body);
    write_file("s.xml", text);
    return run_planted("%s s.xml --backend tcp", command);
}

/* Between two hops rank 0 may hear that all rest, though one has just taken the baton. */
START_TEST(the_run_ends_only_when_no_rank_has_work)
{
    g_autofree char *options = g_strdup_printf("ranks='%d'", (int[]){1, 2, 5}[_i]);
    g_auto(command_result) result =
        run_scenario("run", options, "<protocol machine='relay' count='300'/>");
    assert_status(result, 0);
    assert_contains(result.out, "300 hops");
    assert_contains(result.out, "replayed to the same outcome");
}
END_TEST

/* The first relay leaves copies under way, which the tasks after it must never see. */
START_TEST(protocols_and_collectives_take_turns_on_one_job)
{
    g_auto(command_result) result = run_scenario(
        "verify", "ranks='3'",
        "<collective op='all_reduce' bytes='3MiB' algorithm='ring'/>"
        "<protocol machine='relay' count='9'><fault kind='duplicate' jitter='5ms'/></protocol>"
        "<protocol machine='relay' count='8'/>"
        "<collective op='all_to_all' bytes='3KiB'/>"
        "<claim pattern='e.[0:6]' per-rank='2' hold='1ms'/>"
        "<uids pattern='e.[0:6]' per-rank='2'/>");
    assert_status(result, 0);
    assert_contains(result.out, "8 hops");
    assert_contains(result.out, "6 uids held");
}
END_TEST

START_TEST(a_wait_for_a_timer_is_no_stall)
{
    g_auto(command_result) result = run_scenario(
        "run", "ranks='2' timeout='500ms'", "<claim pattern='e.[0:2]' rounds='1' hold='650ms'/>");
    assert_status(result, 0);
}
END_TEST

START_TEST(a_run_that_goes_wrong_ends_and_says_why)
{
    static const struct {
        const char *flaw, *options, *complaint, *fault;
    } cases[] = {
        {"fails", "", "a rank failed: rank 1: it drops the baton"},
        {"dies", "", "rank 1 exited with status 7"},
        /* A loss that only may happen leaves the busy machine its allowance. */
        {"stalls", "timeout='500ms'", " not done at 510 ms", "<fault kind='drop' chance='1%'/>"},
        {"hangs", "timeout='500ms'", "rank 1 hangs"},
    };
    g_autofree char *body =
        g_strdup_printf("<protocol machine='relay-that-%s' count='9' ttl='10ms'/>%s",
                        cases[_i].flaw, cases[_i].fault != NULL ? cases[_i].fault : "");
    g_auto(command_result) result = run_scenario("run --ranks 3", cases[_i].options, body);
    assert_status(result, 1);
    assert_contains(result.err, cases[_i].complaint);
}
END_TEST

START_TEST(late_timers_are_named_when_a_run_makes_no_progress)
{
    g_auto(command_result) result = run_scenario("run", "ranks='2' timeout='400ms'",
                                                 "<claim pattern='e.[0:2]' ttl='1ms'/>"
                                                 "<fault kind='slow' rank='0' speed='0.001%'/>");
    assert_status(result, 1);
    assert_contains(result.err, " late, which may be too much for this ttl");
}
END_TEST

/* Each fault begins at 0 and is in the baton's way, so it strikes however the ranks are timed. */
START_TEST(the_host_acts_out_each_fault)
{
    static const struct {
        const char *fault, *recorded;
        double least_us;
    } cases[] = {
        {"kind='pause' rank='1' for='60ms'", NULL, 60000},
        {"kind='restart' rank='1' for='60ms'", "\"event\":\"crash\"", 60000},
        {"kind='partition' ranks='2' for='60ms'", NULL, 60000},
        {"kind='drop' chance='30%'", "\"event\":\"loss\""},
        {"kind='corrupt' chance='30%'", "\"flipped_bit\""},
        {"kind='delay' from='0' to='1' delay='15ms'", NULL, 45000},
        {"kind='slow' rank='0' speed='10%' delay='15ms'", NULL, 45000},
        {"kind='skew' rank='1' drift='-100%'", "\"serial\":0,\"clock_ps\":0,"},
    };
    g_autoptr(GString) body = g_string_new(NULL);
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++)
        g_string_append_printf(body, "<protocol machine='relay' count='9'><fault %s/></protocol>",
                               cases[index].fault);
    g_auto(command_result) result = run_scenario("run --json --record r", "ranks='3'", body->str);
    assert_status(result, 0);
    g_autoptr(json_t) report = json_loads(result.out, 0, NULL);
    json_t *results = NULL;
    ck_assert(json_unpack(report, "{s[{so}]}", "scenarios", "results", &results) == 0);
    g_autofree char *recording = read_file("r");
    g_auto(GStrv) tasks = g_strsplit(recording, "{\"task\"", -1);
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        const json_t *time_us = json_object_get(json_array_get(results, index), "time_us");
        ck_assert_msg(json_number_value(time_us) >= cases[index].least_us, "%s",
                      cases[index].fault);
        if (cases[index].recorded != NULL)
            assert_contains(tasks[index + 1], cases[index].recorded);
    }
}
END_TEST

START_TEST(a_lasting_fault_is_a_breakdown)
{
    const char *body =
        "<protocol machine='relay' count='9' ttl='50ms'/><fault kind='crash' rank='1'/>";
    g_auto(command_result) strict = run_scenario("run", "ranks='3'", body);
    assert_status(strict, 1);
    assert_contains(strict.err, "broke down on tcp: no progress");
    g_auto(command_result) lenient = run_scenario("verify", "ranks='3' errors='allowed'", body);
    assert_status(lenient, 0);
}
END_TEST

START_TEST(the_lease_keeps_its_promises_in_a_storm)
{
    g_auto(command_result) result =
        run_scenario("verify", "ranks='4'",
                     "<claim pattern='e.[0:6]' per-rank='2' ttl='100ms' hold='120ms'/>"
                     "<fault kind='restart' rank='0' at='30ms' for='10ms'/>"
                     "<fault kind='crash' rank='3' at='150ms'/>"
                     "<fault kind='pause' rank='2' at='160ms' for='120ms'/>"
                     "<fault kind='drop' chance='10%' for='300ms'/>"
                     "<fault kind='duplicate' chance='20%' jitter='20ms' for='300ms'/>"
                     "<fault kind='skew' rank='1' drift='-0.9%'/>"
                     "<fault kind='cut' link='host1' for='1ms'/>");
    assert_status(result, 0);
    assert_contains(result.out, "only the simulator acts out that every link of host1 is cut");
}
END_TEST

/* Rank 1 takes the only uid while rank 0 is cut off, and its clock then all but stands. On a
 * machine that is too busy for that order of events, the times are doubled. */
START_TEST(two_holders_are_caught_in_a_real_run)
{
    for (int ms = 40; ms < 10000; ms *= 2) {
        g_autofree char *body =
            g_strdup_printf("<claim pattern='e.[0:1]' ttl='%dms' rounds='1' hold='%dms'/>"
                            "<fault kind='drop' from='0' to='0' for='%dms'/>"
                            "<fault kind='skew' rank='1' drift='-99%%' for='%dms'/>",
                            ms, ms, ms, 4 * ms);
        g_auto(command_result) result = run_scenario("run --record r", "ranks='2'", body);
        if (result.status == 0)
            continue;
        g_auto(command_result) replayed = run_planted("verify r");
        assert_contains(result.err, "two holders: rank 0 holds e.0");
        assert_contains(replayed.err, strstr(result.err, "two holders"));
        return;
    }
    ck_abort_msg("no run has had two holders");
}
END_TEST

START_TEST(what_timing_decides_is_expected_only_of_the_simulator)
{
    const char *body = "<protocol machine='relay'><expect digest='0123456789abcdef'/></protocol>"
                       "<expect failure='two holders'/>";
    g_auto(command_result) real = run_scenario("run", "", body);
    assert_status(real, 0);
    g_auto(command_result) both = run_scenario("verify", "", body);
    assert_status(both, 1);
    assert_contains(both.err, " on sim, not 0123456789abcdef");
    assert_contains(both.err, "expected a failure with 'two holders'");
    ck_assert_ptr_null(strstr(both.err, " on tcp"));
}
END_TEST

START_TEST(a_program_that_is_not_deterministic_diverges)
{
    g_auto(command_result) result =
        run_scenario("run", "ranks='3'", "<protocol machine='sum-with-a-global' count='4'/>");
    assert_status(result, 1);
    assert_contains(result.err, "the replay diverges from the run on tcp: rank ");
    assert_contains(result.err, ", event 0: its program takes other actions");
}
END_TEST

/* The later rank's tensor is the later to arrive, unless the machine holds the other up for that
 * long; the verdict is then still the one that the recorded order calls for. */
START_TEST(each_order_of_arrival_replays_to_its_own_sum)
{
    bool has_seen[2] = {false, false};
    for (int run = 0; run < 20 && !(has_seen[0] && has_seen[1]); run++) {
        g_autofree char *body = g_strdup_printf("<protocol machine='arrival-order-sum' count='64'/>"
                                                "<fault kind='delay' from='%d' delay='%dms'/>",
                                                1 + run % 2, 20 * (1 + run));
        g_auto(command_result) real = run_scenario("run --record r", "ranks='3'", body);
        g_autofree char *recording = read_file("r");
        const bool is_swapped = strstr(recording, "\"from\":2") < strstr(recording, "\"from\":1");
        has_seen[is_swapped] = true;
        assert_status(real, is_swapped);

        g_auto(command_result) replayed = run_planted("verify r");
        assert_status(replayed, is_swapped);
        ck_assert_str_eq(strchr(replayed.out, '\n'), strchr(real.out, '\n'));
        if (is_swapped) {
            assert_contains(replayed.err, "wrong sum: rank 0's sum has other bits");
            assert_contains(replayed.out, "rank 0 gets from rank 2 a tensor");
        }
    }
    ck_assert(has_seen[0] && has_seen[1]);
}
END_TEST

void tutti_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_run_ends_only_when_no_rank_has_work, 0, 3);
    tcase_add_test(tests, protocols_and_collectives_take_turns_on_one_job);
    tcase_add_test(tests, a_wait_for_a_timer_is_no_stall);
    tcase_add_loop_test(tests, a_run_that_goes_wrong_ends_and_says_why, 0, 4);
    tcase_add_test(tests, late_timers_are_named_when_a_run_makes_no_progress);
    tcase_add_test(tests, the_host_acts_out_each_fault);
    tcase_add_test(tests, a_lasting_fault_is_a_breakdown);
    tcase_add_test(tests, the_lease_keeps_its_promises_in_a_storm);
    tcase_add_test(tests, two_holders_are_caught_in_a_real_run);
    tcase_add_test(tests, what_timing_decides_is_expected_only_of_the_simulator);
    tcase_add_test(tests, a_program_that_is_not_deterministic_diverges);
    tcase_add_test(tests, each_order_of_arrival_replays_to_its_own_sum);
}
