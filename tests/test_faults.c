/* <fault> as users write it, and what it does to a collective's ranks. */
#include "tests/support.h"

/* On the default star a message waits for 2 us, and this one then flows for over 10 us. */
#define SEND_ONE "<collective op='broadcast' algorithm='direct' bytes='125000'>%s</collective>"

static command_result run_with(const char *attributes, const char *faults, const char *flags)
{
    g_autofree char *text =
        g_strdup_printf("<scenario %s>\n" SEND_ONE "</scenario>", attributes, faults);
    write_file("s.xml", text);
    return run_tutti("run s.xml %s", flags);
}

static json_t *result_with(const char *attributes, const char *faults)
{
    g_auto(command_result) ran = run_with(attributes, faults, "--json");
    ck_assert_msg(ran.status == 0, "%s", ran.err);
    g_autoptr(json_t) report = json_loads(ran.out, 0, NULL);
    json_t *result = NULL;
    ck_assert(json_unpack(report, "{s[{s[O]}]}", "scenarios", "results", &result) == 0);
    return result;
}

static double time_us_of(const json_t *result)
{
    return json_number_value(json_object_get(result, "time_us"));
}

static const struct {
    const char *faults;
    double later_us;
} survived[] = {
    {"<fault kind='pause' rank='1' for='100us'/>", 100},
    {"<fault kind='delay' delay='7us'/><fault kind='delay' to='1' latency='1us'/>", 8},
    {"<fault kind='delay' from='1' delay='7us'/>", 0},
    {"<fault kind='duplicate'/>", 0},
    {"<fault kind='skew' rank='0' drift='50%' jump='1s'/>", 0},
    {"<fault kind='crash' rank='1' at='1s'/>", 0},
    {"<Fault KIND='Partition' ranks='0' for='1ms'/>", 1000},
    /* It is resent after 8, 24, 56 and 120 us. */
    {"<fault kind='drop' for='100us'/>", 120},
    {"<fault kind='corrupt' duration='50us'/>", 56},
};

START_TEST(a_passing_fault_costs_time_and_no_bits)
{
    g_autoptr(json_t) healthy = result_with("", "");
    g_autoptr(json_t) struck = result_with("", survived[_i].faults);
    ck_assert_double_eq_tol(time_us_of(struck) - time_us_of(healthy), survived[_i].later_us, 1e-3);
    ck_assert(json_equal(json_object_get(struck, "digest"), json_object_get(healthy, "digest")));
}
END_TEST

static const struct {
    const char *faults, *message;
} fatal[] = {
    {"<fault kind='crash' rank='0' at='6us'/>",
     "rank 0 crashed; of 1 survivor, 0 finished and 1 ended"},
    {"<fault kind='restart' rank='1'/>", "rank 1 crashed; of 1 survivor, 0 finished and 1 ended"},
    {"<fault kind='pause' rank='1' at='1us' for='3s'/>",
     "rank 1 was paused for the timeout of 2 s; of 2 survivors, 1 finished and 1 ended"},
    {"<fault kind='partition' ranks='1' at='6us'/>",
     "rank 0 could not reach rank 1 for the timeout of 2 s"},
    {"<fault kind='cut' link='host1:switch'/>", "rank 0 could not reach rank 1"},
    {"<fault kind='drop'/>", "rank 0 could not reach rank 1"},
};

START_TEST(a_breakdown_fails_unless_errors_are_allowed)
{
    g_auto(command_result) failed = run_with("timeout='2s'", fatal[_i].faults, "");
    ck_assert_int_eq(failed.status, 1);
    assert_contains(failed.err, fatal[_i].message);
    g_auto(command_result) allowed =
        run_with("timeout='2s' errors='allowed'", fatal[_i].faults, "");
    ck_assert_int_eq(allowed.status, 0);
    assert_contains(allowed.out, fatal[_i].message);
}
END_TEST

#define CRASHED_TAIL \
    "<scenario ranks='4' errors='allowed'><fault kind='pause' rank='3' for='1s'/>" \
    "<fault kind='crash' rank='3' at='1ms'/><collective op='broadcast' algorithm='ring' " \
    "bytes='1K'/></scenario>"

START_TEST(a_survivor_with_wrong_bits_fails_even_where_errors_are_allowed)
{
    write_file("s.xml", CRASHED_TAIL);
    g_auto(command_result) right = run_tutti("run s.xml -v");
    ck_assert_int_eq(right.status, 0);
    assert_contains(right.out, "of 3 survivors, 2 finished and 1 ended with an error");
    g_auto(command_result) wrong = run_tutti("run s.xml --inject corrupt:rank=0");
    ck_assert_int_eq(wrong.status, 1);
    assert_contains(wrong.err, "rank 1 finished with other bits than without faults");
}
END_TEST

START_TEST(a_breakdown_leaves_no_dump_that_looks_whole)
{
    write_file("s.xml", CRASHED_TAIL);
    g_auto(command_result) whole = run_tutti("run broadcast --ranks 4 --dump out");
    ck_assert(g_file_test("out/rank0.safetensors", G_FILE_TEST_EXISTS));
    g_auto(command_result) broken = run_tutti("run s.xml --dump out");
    ck_assert(!g_file_test("out/rank0.safetensors", G_FILE_TEST_EXISTS));
}
END_TEST

static const struct {
    const char *faults, *message;
} mistakes[] = {
    {"<fault rank='1'/>", "needs a 'kind': degrade, cut, flap"},
    {"<fault kind='crush'/>", "did you mean 'crash'"},
    {"<fault kind='crash'/>", "'crash' needs 'rank'"},
    {"<fault kind='crash' rank='2'/>", "there is no rank 2"},
    {"<fault kind='crash' rank='1' for='1s'/>", "'crash' has no 'for'; it takes at, rank"},
    {"<fault kind='drop' to='9'/>", "there is no rank 9"},
    {"<fault kind='drop' chance='5'/>", "above the limit of 1"},
    {"<fault kind='slow' rank='1'/>", "needs 'bandwidth' or 'delay'"},
    {"<fault kind='slow' rank='1' speed='1GB/s'/>", "expected a share"},
    {"<fault link='host0' bandwidth='0%'/>", "a dead link is kind=\"cut\""},
    {"<fault link='host0' bandwidth='25'/>", "expected a share"},
    {"<fault kind='cut' link='host0:swich'/>", "did you mean 'switch'"},
    {"<fault kind='cut' link='host0:host1'/>", "has no link host0:host1"},
    {"<fault kind='cut' link=':'/>", "unknown node ''"},
    {"<fault kind='flap' link='host0' period='1us'/>", "needs 'for'"},
    {"<fault kind='flap' link='host0' period='1ns' for='1s'/>", "1000000 flaps"},
    {"<fault kind='partition' ranks='0-1'/>", "the other side is empty"},
    {"<fault kind='partition' ranks='0-5'/>", "names rank 5"},
    {"<fault kind='skew' rank='0' drift='-101%'/>", "below the limit of -1"},
};

START_TEST(a_mistake_is_named_with_its_line_and_never_excused)
{
    g_autofree char *faults = g_strconcat("\n", mistakes[_i].faults, NULL);
    g_auto(command_result) ran = run_with("errors='allowed'", faults, "");
    ck_assert_int_eq(ran.status, 2);
    ck_assert_msg(g_str_has_prefix(ran.err, "tutti: s.xml:3: "), "%s", ran.err);
    assert_contains(ran.err, mistakes[_i].message);
}
END_TEST

START_TEST(a_mistake_has_one_line_in_every_command)
{
    write_file("s.xml",
               "<scenario>\n<collective op='barrier'/>\n<fault kind='crash' rank='2'/></scenario>");
    g_auto(command_result) ran = run_tutti("prove s.xml");
    ck_assert_str_eq(ran.err, "tutti: s.xml:3: there is no rank 2; the ranks are 0 to 1\n");
}
END_TEST

START_TEST(a_golden_pins_no_digest_that_follows_the_timing)
{
    write_file("s.xml", _i == 0 ? CRASHED_TAIL : "<scenario><claim/></scenario>");
    g_auto(command_result) updated = run_tutti("run s.xml --update");
    g_autofree char *text = read_file("s.xml");
    assert_contains(text, " time=");
    ck_assert_ptr_null(strstr(text, "digest"));
    g_auto(command_result) ran = run_tutti("run s.xml");
    assert_status(ran, 0);
}
END_TEST

/* A copy reads and writes its 25,000 bytes at 25 GB/s. */
START_TEST(a_slow_rank_copies_slowly)
{
    g_autoptr(json_t) report = run_tutti_json("bench all_reduce --ranks 1 --algorithm ring -b "
                                              "25000 -e 25000 --fault kind=slow,rank=0,speed=25%%");
    ck_assert_double_eq_tol(time_us_of(json_array_get(json_object_get(report, "rows"), 0)), 8,
                            1e-3);
}
END_TEST

START_TEST(the_timeout_of_a_pause_ends_with_it)
{
    g_auto(command_result) ran =
        run_with("timeout='2s'",
                 "<fault kind='pause' rank='1' for='1s'/><fault kind='delay' delay='3s'/>", "");
    assert_status(ran, 0);
}
END_TEST

void tutti_add_tests(TCase *tests)
{
    tcase_add_test(tests, a_slow_rank_copies_slowly);
    tcase_add_test(tests, the_timeout_of_a_pause_ends_with_it);
    tcase_add_test(tests, a_mistake_has_one_line_in_every_command);
    tcase_add_loop_test(tests, a_golden_pins_no_digest_that_follows_the_timing, 0, 2);
    tcase_add_loop_test(tests, a_passing_fault_costs_time_and_no_bits, 0, G_N_ELEMENTS(survived));
    tcase_add_loop_test(tests, a_breakdown_fails_unless_errors_are_allowed, 0, G_N_ELEMENTS(fatal));
    tcase_add_test(tests, a_survivor_with_wrong_bits_fails_even_where_errors_are_allowed);
    tcase_add_test(tests, a_breakdown_leaves_no_dump_that_looks_whole);
    tcase_add_loop_test(tests, a_mistake_is_named_with_its_line_and_never_excused, 0,
                        G_N_ELEMENTS(mistakes));
}
