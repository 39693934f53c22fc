/* <claim method="lease"> in the simulator, through the command. */
#include "tests/support.h"

static void write_claim(uint32_t ranks, const char *attributes, const char *faults)
{
    g_autofree char *text =
        g_strdup_printf("<scenario ranks='%u'><claim %s/>%s</scenario>", ranks, attributes, faults);
    write_file("claim.xml", text);
}

static double figure(const json_t *report, const char *name)
{
    const json_t *scenario = json_array_get(json_object_get(report, "scenarios"), 0);
    const json_t *value =
        json_object_get(json_array_get(json_object_get(scenario, "results"), 0), name);
    ck_assert_msg(json_is_number(value), "no figure '%s'", name);
    return json_number_value(value);
}

static const struct {
    uint32_t ranks;
    const char *attributes, *faults;
    double uids, full_ranks, leases_lost;
} outcomes[] = {
    {1, "", "", 1, 0, 0},
    {64, "pattern='e.[0:32].[0:256]' per-rank='128'", "", 8192, 0, 0},
    {8, "pattern='e.[0:1000000000].[0:1000000000]' per-rank='500'", "", 4000, 0, 0},
    {4, "pattern='e.[0:3]'", "", 3, 1, 0},
    {1, "pattern='e.[0:300]' per-rank='1e15'", "", 300, 1, 0},
    {3, "pattern='e.[0:9]' per-rank='3' hold='0' rounds='50'", "", 9, 0, 0},
    /* The survivors take every uid of the dead, whoever had them. */
    {4, "pattern='e.[0:400]' per-rank='200' rounds='1' spread='1ms'",
     "<fault kind='crash' rank='2' at='1s'/><fault kind='crash' rank='3' at='1s'/>", 400, 0, 0},
    {3, "", "<fault kind='restart' rank='0' at='5s' for='1s'/>", 3, 0, 2},
    {3, "", "<fault kind='restart' rank='1' at='5s' for='0'/>", 3, 0, 0},
    {3, "", "<fault kind='pause' rank='1' at='1s' for='7s'/>", 3, 0, 0},
    {3, "", "<fault kind='pause' rank='1' at='1s' for='10s'/>", 3, 0, 1},
    {3, "", "<fault kind='partition' ranks='1-2' at='1s' for='30s'/>", 3, 0, 2},
    {3, "", "<fault kind='duplicate' jitter='30s'/>", 3, 0, 0},
    /* Each reply comes after the request has been sent again. */
    {3, "", "<fault kind='delay' delay='1.5s'/>", 3, 0, 0},
};

START_TEST(ends_as_expected)
{
    write_claim(outcomes[_i].ranks, outcomes[_i].attributes, outcomes[_i].faults);
    g_autoptr(json_t) report = run_tutti_json("run claim.xml");
    ck_assert_double_eq(figure(report, "uids"), outcomes[_i].uids);
    ck_assert_double_eq(figure(report, "full_ranks"), outcomes[_i].full_ranks);
    ck_assert_double_eq(figure(report, "leases_lost"), outcomes[_i].leases_lost);
}
END_TEST

/* At least 794 batches of 126 are needed. */
START_TEST(finds_the_last_free_uid_in_few_requests)
{
    write_claim(2, "pattern='e.[0:100000]' per-rank='99999' rounds='1' spread='1s' hold='2s'", "");
    g_autoptr(json_t) report = run_tutti_json("run claim.xml");
    ck_assert_double_eq(figure(report, "uids"), 100000);
    ck_assert_double_lt(figure(report, "requests"), 2 * 794);
}
END_TEST

START_TEST(the_default_pattern_takes_the_lowest_in_few_requests)
{
    enum {
        RANKS = 200
    };
    write_claim(RANKS, "per-rank='2' rounds='1' hold='0'", "");
    g_autoptr(json_t) report = run_tutti_json("run claim.xml --dump out");
    ck_assert_double_lt(figure(report, "requests"), 30 * RANKS);
    g_autoptr(GString) notes = g_string_new(NULL);
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        g_autofree char *path = g_strdup_printf("out/rank%u.txt", rank);
        g_autofree char *text = read_file(path);
        g_string_append(notes, text);
    }
    ck_assert_double_eq(figure(report, "uids"), 2 * RANKS);
    for (uint32_t uid = 0; uid < 2 * RANKS; uid++) {
        g_autofree char *note = g_strdup_printf("holds expert.%u with", uid);
        assert_contains(notes->str, note);
    }
}
END_TEST

/* Rank 1 has the only uid and is cut off. Its clock is slow by the bound, and then by more. */
START_TEST(drift_beyond_the_bound_gives_two_holders)
{
    g_autofree char *faults = g_strdup_printf(
        "<fault kind='pause' rank='2' for='1s'/>"
        "<fault kind='drop' rank='0' to='0' for='1s'/>"
        "<fault kind='partition' ranks='1' at='1s' for='30s'/>"
        "<fault kind='skew' rank='0' drift='10%%'/><fault kind='skew' rank='1' drift='%s'/>",
        _i == 0 ? "-10%" : "-35%");
    write_claim(3, "pattern='e.[0:1]' drift='10%' rounds='1'", faults);
    g_auto(command_result) result = run_tutti("run claim.xml");
    ck_assert_int_eq(result.status, _i);
    assert_contains(_i == 0 ? result.out : result.err,
                    _i == 0 ? "1 lease lost" : "but rank 1 holds it until");
}
END_TEST

START_TEST(a_late_write_is_fenced_off)
{
    g_autofree char *path = source_path("scenarios/leases/late-write.xml");
    g_autoptr(json_t) report = run_tutti_json("run %s", path);
    ck_assert_double_gt(figure(report, "writes_refused"), 0);
}
END_TEST

static const struct {
    const char *attributes, *message;
} refusals[] = {
    {"per-rank='0'", "at least one uid"},
    {"per-rank='1e9'", "more than 268435456 uids"},
    {"per-rank='18446744073709551614'", "more than 268435456 uids"},
    {"rounds='0'", "rounds"},
    {"drift='51%'", "drift"},
    {"drift='-1%'", "drift"},
    {"hold='300000s'", "must not pass 500000s"},
    {"ttl='1ms' hold='1000s'", "1000000 times the ttl"},
};

START_TEST(refuses_what_passes_a_limit)
{
    write_claim(2, refusals[_i].attributes, "");
    g_auto(command_result) result = run_tutti("run claim.xml");
    ck_assert_int_eq(result.status, TUTTI_ERROR_INPUT);
    assert_contains(result.err, refusals[_i].message);
}
END_TEST

void tutti_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, ends_as_expected, 0, G_N_ELEMENTS(outcomes));
    tcase_add_test(tests, finds_the_last_free_uid_in_few_requests);
    tcase_add_test(tests, the_default_pattern_takes_the_lowest_in_few_requests);
    tcase_add_loop_test(tests, drift_beyond_the_bound_gives_two_holders, 0, 2);
    tcase_add_test(tests, a_late_write_is_fenced_off);
    tcase_add_loop_test(tests, refuses_what_passes_a_limit, 0, G_N_ELEMENTS(refusals));
}
