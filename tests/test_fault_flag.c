/* --fault, and the note on faults that strike nothing. */
#include "tests/support.h"

/* The data passes from rank 0 to 1 in the first 15 us, and then from 1 to 2.
 */
static const struct {
    const char *fault;
    bool strikes;
} aimed[] = {
    {"link=host1,bandwidth=50%,for=1us", true},
    {"link=host2,bandwidth=50%,for=1us", false},
    {"kind=cut,link=host0,at=3us,for=1us", true},
    {"kind=cut,link=host2,for=1us", false},
    {"kind=flap,link=host2,period=1s,for=1s", true},
    {"kind=partition,ranks=0,for=1us", true},
    {"kind=partition,ranks=2,for=1us", false},
    {"kind=drop,from=0,for=1us", true},
    {"kind=drop,from=1,to=0", false},
    {"kind=delay,delay=1us,chance=0", false},
    {"kind=slow,rank=2,speed=50%", true},
    {"kind=slow,rank=2,speed=50%,at=1s", false},
    {"kind=pause,rank=2,at=1us,for=1us", true},
    {"kind=crash,rank=0,at=20us", false},
    {"kind=skew,rank=0,drift=1%", false},
};

START_TEST(a_fault_that_strikes_nothing_is_named)
{
    g_auto(command_result) ran = run_tutti(
        "run broadcast --algorithm ring --ranks 3 --bytes 125000 --fault %s", aimed[_i].fault);
    assert_status(ran, 0);
    ck_assert_msg((strstr(ran.out, "struck nothing: ") == NULL) == aimed[_i].strikes, "%s",
                  ran.out);
}
END_TEST

START_TEST(claims_and_flows_name_their_idle_faults_too)
{
    write_file("s.xml", "<scenario><claim/><fault kind='skew' rank='0' drift='1%'/>"
                        "<fault kind='skew' rank='1' jump='1s' at='1h'/></scenario>");
    g_auto(command_result) claimed = run_tutti("run s.xml --json");
    assert_contains(claimed.out,
                    "\"idle_faults\": \"struck nothing: rank 1's clock leaps ahead by 1 s\"");
    write_file("f.csv", "src,dst,bytes,start_us\n0,2,1000,0\n");
    g_auto(command_result) flowed =
        run_tutti("traffic f.csv --fault link=host0,delay=1us --fault kind=cut,link=host1");
    ck_assert_str_eq(flowed.err, "tutti: note: struck nothing: every link of host1 is cut\n");
}
END_TEST

static double bench_us(const char *flags)
{
    g_autoptr(json_t) report =
        run_tutti_json("bench broadcast --algorithm direct -b 128000 -e 128000 %s", flags);
    return json_number_value(
        json_object_get(json_array_get(json_object_get(report, "rows"), 0), "time_us"));
}

START_TEST(bench_takes_faults_and_saves_them)
{
    const double struck_us =
        bench_us("--fault kind=delay,delay=7us --fault link=host0,delay=1us --save s.xml");
    ck_assert_double_eq_tol(struck_us - bench_us(""), 8, 1e-3);
    g_auto(command_result) saved = run_tutti("run s.xml");
    assert_status(saved, 0);
    g_auto(command_result) added = run_tutti("run s.xml --fault kind=delay,delay=1ms");
    assert_status(added, 0);
    assert_contains(added.out, "goldens not checked");

    g_auto(command_result) broken =
        run_tutti("bench barrier --fault kind=crash,rank=1 --errors allowed");
    assert_status(broken, 0);
    assert_contains(broken.out, "#   rank 1 crashed; of 1 survivor");
}
END_TEST

static const struct {
    const char *task, *flags, *message;
} refusals[] = {
    {"<uids/>", "--fault kind=crash,rank=2", "--fault kind=crash,rank=2: there is no rank 2"},
    {"<uids/>", "--fault knd=crash", "--fault knd=crash: unknown key 'knd'"},
    {"<uids/>", "--fault kind=cut,link=host0,at=1us --timeout 1000000s",
     "time would pass the limit"},
    {"<uids/>", "--fault ''", "it is empty"},
    {"<uids/>", "--fault kind=drop --update", "takes no option that changes it"},
    {"<collective op='barrier'/>", "--inject kill:rank=1", "--fault kind=crash,rank=R"},
    {"<claim/>", "--inject flip:rank=1,element=0,bit=0", "'flip' cannot reach into a <claim>"},
    {"<claim taken='1'/>", "", "'taken' is only for method=\"check-then-declare\""},
    {"<claim machine='lease'/>", "", "unknown attribute 'machine'"},
    {"<protocol/>", "", "needs the attribute 'machine'"},
};

START_TEST(what_cannot_be_done_is_refused)
{
    g_autofree char *text = g_strdup_printf("<scenario>%s</scenario>", refusals[_i].task);
    write_file("s.xml", text);
    g_auto(command_result) ran = run_tutti("run s.xml %s", refusals[_i].flags);
    assert_status(ran, 2);
    assert_contains(ran.err, refusals[_i].message);
}
END_TEST

void tutti_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_fault_that_strikes_nothing_is_named, 0, G_N_ELEMENTS(aimed));
    tcase_add_test(tests, claims_and_flows_name_their_idle_faults_too);
    tcase_add_test(tests, bench_takes_faults_and_saves_them);
    tcase_add_loop_test(tests, what_cannot_be_done_is_refused, 0, G_N_ELEMENTS(refusals));
}
