/* The traffic command and its reader. On the default star a flow waits for 2 us, and 125,000 bytes
 * take 10 us on a link. */
#include "base/random.h"
#include "formats/traffic.h"
#include "tests/support.h"

#define HEADER "src,dst,bytes,start_us\n"

static const char incast[] = HEADER "1,2,125000,10\n0,2,375000,0\n3,3,9,1.5\n";

static void assert_incast_finishes(const json_t *results)
{
    const double expected_us[] = {32, 42, 1.5};
    const json_t *flows = json_object_get(results, "flows");
    ck_assert_uint_eq(json_array_size(flows), 3);
    for (size_t index = 0; index < 3; index++)
        ck_assert_double_eq(
            json_real_value(json_object_get(json_array_get(flows, index), "finish_us")),
            expected_us[index]);
}

static const char *const spellings[] = {
    incast,
    HEADER "host1,HOST2,125000,10\n0,host2,375000,0\n3,3,9,1.5\n",
    "\xef\xbb\xbf"
    "Flows\r\n\r\nStart_us;DST;Src;Bytes;note\r\n10;2;1;125kB;a\r\n0;2;0;375000;\r\n1,5;3;3;9;\r\n",
};

START_TEST(prints_finishes_in_file_order)
{
    write_file("flows.csv", spellings[_i]);
    g_autoptr(json_t) results = run_tutti_json("traffic flows.csv --seed %d", _i);
    assert_incast_finishes(results);
}
END_TEST

START_TEST(prints_a_table_and_a_summary)
{
    write_file("flows.csv", incast);
    g_auto(command_result) all = run_tutti("traffic flows.csv");
    ck_assert_int_eq(all.status, 0);
    ck_assert(g_regex_match_simple("host1 +host2 +125000 +10.000 +32.000 +22.000 +5.68\n", all.out,
                                   0, 0));
    g_auto(command_result) summary = run_tutti("traffic flows.csv --summary");
    ck_assert_str_eq(summary.out, "3 flows, 500009 bytes; the last ends at 42 us\n"
                                  "Duration: median 22 us, 99th percentile 42 us, longest 42 us\n");
    ck_assert(g_str_has_suffix(all.out, summary.out));
}
END_TEST

START_TEST(takes_names_for_numbers)
{
    write_file("numbers.csv", HEADER "0,9,1MB,0\n1,9,2MB,0\n");
    write_file("names.csv", HEADER "node0.gpu0,Node1.GPU1,1MB,0\n1,node1.gpu1,2MB,0\n");
    g_autoptr(json_t) numbers = run_tutti_json("traffic numbers.csv --topology dgx-h100:nodes=2");
    g_autoptr(json_t) names = run_tutti_json("traffic names.csv --topology dgx-h100:nodes=2");
    ck_assert(json_equal(numbers, names));
}
END_TEST

static const struct {
    const char *text, *flags, *message;
} refusals[] = {
    {HEADER, "", "flows.csv: no flows"},
    {"src,dst,bytes\n0,1,5\n", "", "start_us"},
    {HEADER "0,1,5,0\n-1,1,5,0\n", "", "flows.csv:3: src:"},
    {HEADER "0,,5,0\n", "", "flows.csv:2: dst:"},
    {HEADER "0,262144,5,0\n", "", "no endpoint 262144; they go from 0 to 262143"},
    {HEADER "0,8,5,0\n", "--topology dgx-h100:nodes=1", "no endpoint 8; they go from 0 to 7"},
    {HEADER "a,1,5,0\n", "", "needs a topology"},
    {HEADER "node0.gup3,1,5,0\n", "--topology dgx-h100", "node0.gpu3"},
    {HEADER "0,1,many,0\n", "", "flows.csv:2: bytes:"},
    {HEADER "0,1,1025TiB,0\n", "", "the limit is 1024TiB"},
    {HEADER "0,1,5,-0.1\n", "", "flows.csv:2: start_us: expected microseconds"},
    {HEADER "0,1,5,1.7e15\n", "", "from 0 to 1000000000000"},
    {HEADER "0,1,5,1e12\n", "", "limit of 1000000 s"},
    {HEADER "0,1,5,0\n", "--topology missing.xml", "missing.xml"},
};

START_TEST(refuses_bad_input)
{
    write_file("flows.csv", refusals[_i].text);
    g_auto(command_result) result = run_tutti("traffic flows.csv %s", refusals[_i].flags);
    assert_contains(result.err, refusals[_i].message);
    ck_assert_int_eq(result.status, TUTTI_ERROR_INPUT);
    ck_assert_str_eq(result.out, "");
}
END_TEST

static void mutate(GString *text, tutti_random *random)
{
    static const char *const pieces[] = {",",    "\n",   "-",  ".", "e9",
                                         "9999", "host", "\"", "T", "\xff"};
    const gssize place = (gssize)tutti_random_below(random, text->len);
    if (tutti_random_below(random, 3) == 0)
        g_string_erase(text, place, 1);
    else
        g_string_insert(text, place, pieces[tutti_random_below(random, G_N_ELEMENTS(pieces))]);
}

START_TEST(survives_mutations)
{
    g_autoptr(tutti_topology) topology = tutti_topology_star(4);
    tutti_random random = {1};
    uint32_t simulated = 0;
    for (uint32_t round = 0; round < 1500; round++) {
        g_autoptr(GString) text = g_string_new(incast);
        for (uint32_t left = 1 + round % 3; left > 0; left--)
            mutate(text, &random);
        g_autofree char *path = g_strdup_printf("%u.csv", round);
        write_file(path, text->str);
        g_autoptr(GError) error = NULL;
        g_autoptr(GArray) list = tutti_traffic_read(path, topology, &error);
        tutti_transfer *transfers = list == NULL ? NULL : &g_array_index(list, tutti_transfer, 0);
        if (list == NULL ||
            !tutti_traffic_simulate(topology, 0, (tutti_faults){0}, transfers, list->len, &error)) {
            ck_assert_int_eq(error->code, TUTTI_ERROR_INPUT);
            continue;
        }
        simulated++;
        for (uint32_t index = 0; index < list->len; index++)
            ck_assert_uint_ge(transfers[index].finish_ps, transfers[index].start_ps);
    }
    ck_assert_uint_gt(simulated, 50);
}
END_TEST

void tutti_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, prints_finishes_in_file_order, 0, G_N_ELEMENTS(spellings));
    tcase_add_test(tests, prints_a_table_and_a_summary);
    tcase_add_test(tests, takes_names_for_numbers);
    tcase_add_loop_test(tests, refuses_bad_input, 0, G_N_ELEMENTS(refusals));
    tcase_add_test(tests, survives_mutations);
}
