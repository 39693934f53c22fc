/* The nccl backend's host code against the double: our schedules, and NCCL's own collectives. */
#include "tests/double/support.h"

START_TEST(shipped_scenarios_match_the_simulator)
{
    use_double(_i == 0 ? 16 : 1);
    verify_light_scenarios("nccl");
}
END_TEST

START_TEST(every_algorithm_type_and_operator_matches)
{
    static const struct {
        int devices, ranks;
    } machines[] = {{4, 4}, {1, 3}, {2, 5}, {1, 1}};
    use_double(machines[_i].devices);
    write_registry_scenario("registry.xml", machines[_i].ranks, 10 + (guint32)_i);
    pass_on_double("verify registry.xml --backend nccl --quiet");
}
END_TEST

START_TEST(a_shared_gpu_is_said_to_spoil_the_times)
{
    use_double(_i);
    g_auto(command_result) result =
        run_on_double("bench all_reduce -b 8 -e 8 --backend nccl --ranks 2");
    ck_assert_int_eq(result.status, 0);
    g_autofree char *said = g_strconcat(result.out, result.err, NULL);
    ck_assert_int_eq(strstr(said, "mean nothing") != NULL, _i == 1);
}
END_TEST

START_TEST(nccl_moves_data_in_and_out_of_place)
{
    use_double(3);
    g_setenv("NCCL_COMM_BLOCKING", _i ? "1" : "0", true);
    write_file("own.xml",
               "<scenario name='own' ranks='3'><vary name='op' values='all_reduce all_gather "
               "reduce_scatter broadcast reduce gather scatter all_to_all all_gather_v "
               "all_to_all_v sendrecv'/><collective op='${op}' algorithm='nccl' dtype='int8' "
               "count='1001' offset='1' place='both'/></scenario>");
    pass_on_double("verify own.xml --backend nccl");
}
END_TEST

/* Each protocol and version cuts the buffer in its own way; on one GPU each rank is a host. */
START_TEST(other_cuts_and_trees_are_replayed_too)
{
    static const struct {
        const char *algorithm, *protocol, *version;
    } cases[] = {{"ring", "LL", "23007"}, {"ring;allreduce:tree", "LL128", "22809"}};
    use_double(1);
    g_setenv("NCCL_ALGO", cases[_i].algorithm, true);
    g_setenv("NCCL_PROTO", cases[_i].protocol, true);
    set_double("NCCL_VERSION", "%s", cases[_i].version);
    g_auto(command_result) result = run_on_double(
        "verify all_reduce --backend nccl --algorithm nccl --ranks 5 --count 200003 --redop avg");
    ck_assert_msg(result.status == 0, "%.1500s", result.err);
    assert_contains(result.out, "probed and replayed");
}
END_TEST

START_TEST(bench_leaves_out_the_float8_that_nccl_lacks)
{
    static const struct {
        const char *setting, *value, *flags;
        int status, float8_rows;
    } cases[] = {
        {"SM", "80", "--ranks 2 -d all", 0, 0},
        {"NCCL_VERSION", "22304", "--ranks 2 -d all", 0, 0},
        {"SM", "90", "--ranks 1 -d f8e4m3 -o all", 0, 4},
        {"SM", "80", "--ranks 2 -d f8e4m3 -o all", 3, 0},
    };
    use_double(2);
    set_double(cases[_i].setting, "%s", cases[_i].value);
    g_auto(command_result) result =
        run_on_double("bench all_reduce --backend nccl -b 8 -e 8 -n 1 %s", cases[_i].flags);
    ck_assert_int_eq(result.status, cases[_i].status);
    assert_contains(result.err, "float8");
    ck_assert_int_eq(strstr(result.err, "left out") != NULL, result.status == 0);
    g_auto(GStrv) parts = g_strsplit(result.out, "float8_", -1);
    ck_assert_int_eq(MAX(g_strv_length(parts), 1) - 1, cases[_i].float8_rows);
}
END_TEST

START_TEST(claims_run_on_the_mesh_and_faults_of_collectives_nowhere)
{
    use_double(3);
    write_file("s.xml", "<scenario ranks='3'><fault kind='pause' rank='1' for='5ms'/>"
                        "<claim pattern='e.[0:6]' per-rank='2' hold='1ms'/>"
                        "<collective op='all_reduce' algorithm='nccl' dtype='int32' count='9'/>"
                        "<collective op='all_reduce' algorithm='nccl' count='9'/></scenario>");
    g_auto(command_result) real = run_on_double("run s.xml --backend nccl --record r");
    assert_status(real, 0);
    assert_contains(real.out, "replayed to the same outcome");
    assert_contains(real.out, "only the simulator acts out that rank 1 pauses");
    g_auto(command_result) replayed = run_tutti("verify r");
    assert_status(replayed, 0);
    assert_contains(replayed.out, "same bits on 3 of 3 ranks");
    assert_contains(replayed.out, "not replayed: the order in which NCCL folded");

    g_auto(command_result) skipped = run_on_double("verify s.xml all_reduce --backend cuda");
    assert_status(skipped, 0);
    assert_contains(skipped.out, "SKIP s\n  a claim needs a process for each rank");
}
END_TEST

void tutti_add_tests(TCase *tests)
{
    tcase_add_test(tests, claims_run_on_the_mesh_and_faults_of_collectives_nowhere);
    tcase_add_loop_test(tests, shipped_scenarios_match_the_simulator, 0, 2);
    tcase_add_loop_test(tests, every_algorithm_type_and_operator_matches, 0, 4);
    tcase_add_loop_test(tests, a_shared_gpu_is_said_to_spoil_the_times, 1, 3);
    tcase_add_loop_test(tests, nccl_moves_data_in_and_out_of_place, 0, 2);
    tcase_add_loop_test(tests, other_cuts_and_trees_are_replayed_too, 0, 2);
    tcase_add_loop_test(tests, bench_leaves_out_the_float8_that_nccl_lacks, 0, 4);
}
