/* --record and the replay of its files, as a user meets them. */
#include "tests/recording_support.h"

/* Writes the stored recording as "r", with the first `old` replaced. */
static void write_changed(const char *old, const char *new, bool reseals)
{
    g_autofree char *stored = stored_recording();
    g_autoptr(GString) text = g_string_new(stored);
    ck_assert_msg(g_string_replace(text, old, new, 1) == 1, "the recording has no %s", old);
    g_autofree char *sealed = resealed(text->str);
    write_file("r", reseals ? sealed : text->str);
}

/* It has every kind of line and event, and must stay as it is. */
START_TEST(the_first_version_still_opens_whole)
{
    g_autofree char *stored = stored_recording();
    g_autoptr(GString) text = g_string_new(stored);
    if (_i == 1) {
        g_string_replace(text, "\n", "\r\n", 0);
        g_string_append(g_string_prepend(text, "\xef\xbb\xbf"), "\r\n");
    }
    write_file("r", text->str);
    g_auto(command_result) result =
        run_planted(_i == 0 ? "verify r --dump out" : "verify --replay r --dump out");
    assert_status(result, 0);
    assert_contains(result.out, "6 hops");
    assert_contains(result.out, "replayed to the same outcome");
    assert_contains(result.out, "same bits on 3 of 3 ranks");
    assert_contains(result.out, "rank 2 crashed; of 2 survivors");
    assert_contains(result.out, "only the simulator acts out");
    g_autofree char *notes = read_file("out/1-protocol/rank1.txt");
    ck_assert_str_eq(notes, "takes hop 2\ntakes hop 5\n");
}
END_TEST

static const struct {
    const char *old, *new, *complaint;
} forgeries[] = {
    {"\"values\":[4,", "\"values\":[9,", "rank 0, event 4: its program makes other notes"},
    {"\"from\":2,\"serial\":1,", "\"from\":2,\"serial\":99,",
     "it gets letter 99 of rank 2, which has not been sent"},
    {"\"from\":2,\"serial\":1,", "\"from\":2,\"serial\":0,",
     "it gets letter 0 of rank 2, which was sent to rank 1"},
    {"\"timer\":0", "\"timer\":1", "timer 1 is not due"},
    {"\"start\"", "\"timer\",\"timer\":0", "rank 0, event 0: timer 0 is not due"},
    {"\"flipped_bit\"", "\"x\"", "its program "},
    {"\"event\":\"crash\"", "\"event\":\"pause\"", "it starts while it runs"},
    {"\"sent\":1,", "\"sent\":2,", "rank 0, event 0: its program has sent 1 letters, not 2"},
    {"\"wrong\":0", "\"wrong\":1,\"first_wrong\":\"x\"",
     "the referee finds 0 (no breach), but the recording has 1"},
    {"seed=\\\"5", "seed=\\\"6",
     "all_reduce: the replay diverges from the run on tcp: rank 0 has the digest"},
};

START_TEST(a_forged_recording_diverges)
{
    write_changed(forgeries[_i].old, forgeries[_i].new, true);
    g_auto(command_result) result = run_planted("verify r");
    assert_status(result, 1);
    assert_contains(result.err, forgeries[_i].complaint);
}
END_TEST

/* As when a release has changed the machine. */
START_TEST(notes_that_cannot_be_replayed_are_still_judged_and_shown)
{
    write_changed("\"values\":[4,", "\"values\":[9,", false);
    g_autofree char *changed = read_file("r");
    g_autoptr(GString) text = g_string_new(changed);
    g_string_replace(text, "\"release\":\"", "\"release\":\"old-", 1);
    g_autofree char *sealed = resealed(text->str);
    write_file("r", sealed);
    g_auto(command_result) result = run_planted("verify r");
    assert_status(result, 1);
    assert_contains(result.err, "tutti old-0.1.0 recorded it, and this is tutti " TUTTI_VERSION);
    assert_contains(result.err, "out of turn: rank 0 takes hop 9");
    assert_contains(result.out, "rank 2 takes hop 3");
}
END_TEST

static const struct {
    const char *old, *new;
    bool reseals;
    const char *complaint;
} damages[] = {
    {"\"values\":[4,", "\"values\":[9,", false, "r: the recording is damaged or was edited"},
    {"{\"checksum\"", "{\"chec", false, "r: the recording is cut short"},
    {"\"version\":1", "\"version\":2", false, "has version 2, from tutti 0.1.0"},
    {"\"rank\":1", "\"rank\":2", true, "expected rank 1"},
    {"\"from\":2", "\"from\":3", true, "there is no rank 3"},
    {"\"at_ps\":", "\"at_ps\":-", true, "r:5: an event's time is out of order"},
    {"\"sent\":1,", "", true, "r:5: 'sent' is missing or malformed"},
    {"\"ranks\":3", "\"ranks\":4000000000", true, "a task has 1 to"},
    {"<protocol ", "<topology file='t.xml'/><protocol ", true, "its scenario:2: expected a task"},
    {" ranks=\\\"3\\\"", "", true, "expected the attribute 'ranks'"},
    {"<collective ", "<collective input='/dev' ", true,
     "/dev/rank0.safetensors, which cannot be read"},
    {"<collective ", "<collective counts='r' ", true, "r has changed since the run was recorded"},
};

START_TEST(a_damaged_recording_is_refused)
{
    write_changed(damages[_i].old, damages[_i].new, damages[_i].reseals);
    g_auto(command_result) result = run_planted("verify r");
    assert_status(result, 2);
    assert_contains(result.err, damages[_i].complaint);
}
END_TEST

static const struct {
    const char *arguments, *complaint;
} mistakes[] = {
    {"run r", "r: is a recording; 'tutti verify r' replays it"},
    {"verify --record r", "'tutti verify r' replays one"},
    {"verify s.xml --replay r", "a recording holds its own scenario"},
    {"verify --replay s.xml", "--replay: s.xml is no file that --record wrote"},
    {"verify r --errors allowed", "a recording is replayed as it is"},
    {"verify r --ranks 5", "a recording is replayed as it is"},
    {"run s.xml --record new", "--record saves a real run"},
    {"run --backend tcp --record s.xml all_reduce", "s.xml: is not a recording"},
    {"run s.xml --backend tcp --record r --junit ./r", "need a file each"},
    {"run s.xml --backend tcp --record missing/new", "No such file or directory"},
    {"run s.xml --backend tcp --record r --ranks 513", "1 to 512 ranks"},
};

START_TEST(a_mistake_gets_a_pointed_message_and_costs_no_file)
{
    const char *scenario = "<scenario><collective op='barrier'/></scenario>";
    g_autofree char *stored = stored_recording();
    write_file("s.xml", scenario);
    write_file("r", stored);
    g_auto(command_result) result = run_tutti("%s", mistakes[_i].arguments);
    assert_status(result, 2);
    assert_contains(result.err, mistakes[_i].complaint);
    g_autofree char *scenario_now = read_file("s.xml");
    g_autofree char *recording_now = read_file("r");
    ck_assert_str_eq(scenario_now, scenario);
    ck_assert(g_str_equal(recording_now, stored) && !g_file_test("new", G_FILE_TEST_EXISTS));
}
END_TEST

/* The plan was made for a topology that the replay does not have. */
START_TEST(a_recording_of_several_cases_stands_alone)
{
    write_file("s.xml", "<scenario name='a &lt;&quot;' ranks='4'><vary name='n' values='5 70'/>"
                        "<topology preset='dgx-h100' nodes='2' gpus_per_node='2'/>"
                        "<collective op='all_reduce' algorithm='hierarchical' count='${n}' "
                        "place='both'/></scenario>");
    g_autoptr(json_t) real = run_tutti_json("run s.xml --backend tcp --record r");
    ck_assert_int_eq(remove("s.xml"), 0);
    g_autoptr(json_t) replayed = run_tutti_json("verify r --backend nccl");
    ck_assert_int_eq(json_integer_value(json_object_get(replayed, "passed")), 2);
    for (size_t index = 0; index < 2; index++) {
        json_t *then = json_array_get(json_object_get(real, "scenarios"), index);
        json_t *now = json_array_get(json_object_get(replayed, "scenarios"), index);
        ck_assert(json_equal(json_object_get(then, "name"), json_object_get(now, "name")));
        ck_assert(json_equal(json_object_get(then, "results"), json_object_get(now, "results")));
    }
}
END_TEST

START_TEST(a_replay_needs_the_files_as_they_were_and_leaves_them_so)
{
    json_decref(run_tutti_json("run all_reduce --count 9 --dump-inputs in"));
    write_file("rows.csv", "score,tokens\n1,2\n3,4\n");
    write_file("s.xml", "<scenario><collective op='all_reduce' input='in'/></scenario>");
    write_file("t.xml", "<scenario><shards file='rows.csv'/></scenario>");
    json_decref(run_tutti_json("run s.xml --backend tcp --record r"));
    json_decref(run_tutti_json("run t.xml --backend tcp --record t"));
    g_auto(command_result) dumped = run_tutti("verify r --dump in");
    assert_status(dumped, 2);
    assert_contains(dumped.err, "the dump would overwrite the input");
    json_decref(run_tutti_json("verify r t"));

    json_decref(run_tutti_json("run all_reduce --count 9 --seed 77 --dump-inputs in"));
    write_file("rows.csv", "score,tokens\n1,2\n3,5\n");
    g_auto(command_result) changed = run_tutti("verify r t");
    assert_status(changed, 2);
    assert_contains(changed.err, "/in has changed since the run was recorded");
    assert_contains(changed.err, "/rows.csv has changed since the run was recorded");
}
END_TEST

START_TEST(a_run_that_failed_is_recorded_and_fails_again)
{
    static const struct {
        const char *injection, *complaint;
    } cases[] = {
        {"flip:rank=1,element=2,bit=3", "1 wrong on tcp; first, rank 1, element 2 is"},
        {"kill:rank=1", "the recorded run ended with an error: rank 1 was killed"},
    };
    g_auto(command_result) real = run_tutti(
        "run all_reduce --count 9 --backend tcp --record r --inject %s", cases[_i].injection);
    assert_status(real, 1);
    g_auto(command_result) replayed = run_tutti("verify r");
    assert_status(replayed, 1);
    assert_contains(replayed.err, cases[_i].complaint);
}
END_TEST

START_TEST(failures_that_were_expected_pass_in_the_replay_too)
{
    g_autofree char *checks = source_path("scenarios/checks");
    json_decref(run_tutti_json("verify '%s' --record r", checks));
    g_auto(command_result) replayed = run_tutti("verify r");
    assert_status(replayed, 0);
    assert_contains(replayed.out, "failed as expected: r: all_reduce: 1 wrong on tcp");
    assert_contains(replayed.out, "failed as expected: r: the recorded run ended with an error");
}
END_TEST

void tutti_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_first_version_still_opens_whole, 0, 2);
    tcase_add_loop_test(tests, a_forged_recording_diverges, 0, G_N_ELEMENTS(forgeries));
    tcase_add_test(tests, notes_that_cannot_be_replayed_are_still_judged_and_shown);
    tcase_add_loop_test(tests, a_damaged_recording_is_refused, 0, G_N_ELEMENTS(damages));
    tcase_add_loop_test(tests, a_mistake_gets_a_pointed_message_and_costs_no_file, 0,
                        G_N_ELEMENTS(mistakes));
    tcase_add_test(tests, a_recording_of_several_cases_stands_alone);
    tcase_add_test(tests, a_replay_needs_the_files_as_they_were_and_leaves_them_so);
    tcase_add_loop_test(tests, a_run_that_failed_is_recorded_and_fails_again, 0, 2);
    tcase_add_test(tests, failures_that_were_expected_pass_in_the_replay_too);
}
