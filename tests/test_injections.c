/* --inject: its text, and what each fault does to a run. */
#include "base/random.h"
#include "formats/injections.h"
#include "tests/support.h"

#include <string.h>

static const char *const backends[] = {"sim", "tcp"};

static void assert_bench(const char *backend, const char *arguments, int status, const char *text)
{
    g_auto(command_result) result =
        run_tutti("bench %s --backend %s -n 1 -w 0", arguments, backend);
    ck_assert_msg(result.status == status, "%s: %d: %s", arguments, result.status, result.err);
    assert_contains(result.err, text);
}

START_TEST(a_link_flips_its_bit_in_both_directions)
{
    write_file("s.xml", "<scenario ranks='4'><collective op='all_to_all' dtype='uint32' "
                        "count='100000' algorithm='direct'/></scenario>");
    g_auto(command_result) clean = run_tutti("run s.xml --dump clean");
    g_auto(command_result) faulty =
        run_tutti("run s.xml --dump faulty --backend %s --inject corrupt:link=1-3,element=170001,"
                  "bit=41",
                  backends[_i]);
    ck_assert_int_eq(clean.status, 0);
    ck_assert_int_eq(faulty.status, 1);
    for (uint32_t rank = 0; rank < 4; rank++) {
        g_autofree char *left_path = g_strdup_printf("clean/rank%u.safetensors", rank);
        g_autofree char *right_path = g_strdup_printf("faulty/rank%u.safetensors", rank);
        g_autofree char *left = NULL;
        g_autofree char *right = read_file(right_path);
        size_t length = 0;
        ck_assert(g_file_get_contents(left_path, &left, &length, NULL));
        /* Element 70,001 of the other end's block, and bit 9. */
        if (rank % 2 == 1)
            left[length - 1600000 + 4 * ((4 - rank) * 100000 + 70001) + 1] ^= 2;
        ck_assert_mem_eq(left, right, length);
    }
}

START_TEST(a_fault_strikes_only_where_it_is_told_to)
{
    static const struct {
        const char *collective, *fault;
        int status;
    } cases[] = {
        {"all_reduce -e 4K", "corrupt:rank=2", 1},
        {"all_reduce -e 4K", "corrupt:rank=2,from=4K", 1},
        {"all_reduce -e 4K", "corrupt:rank=2,from=4097", 0},
        {"all_reduce -e 4K", "corrupt:rank=2,redop=sum,dtype=float,op=all_reduce", 1},
        {"all_reduce -e 4K", "corrupt:rank=2,redop=max", 0},
        {"all_reduce -e 4K", "corrupt:rank=2,dtype=half", 0},
        {"all_reduce -e 4K", "corrupt:rank=2,op=reduce", 0},
        {"all_gather -e 4K", "corrupt:rank=2,redop=sum", 0},
        {"all_reduce -e 4K --algorithm ring", "corrupt:rank=2,computes=yes", 1},
        {"all_gather -e 4K", "corrupt:rank=2,computes=yes", 0},
        {"sendrecv -e 4K", "corrupt:link=0-2", 0},
        {"sendrecv -e 4K", "corrupt:link=0-2 --inject corrupt:link=0-3", 1},
        {"sendrecv -e 4K", "corrupt:link=0-3 --inject corrupt:link=0-2", 1},
        {"sendrecv -e 4K", "'corrupt:link=0-1;corrupt:rank=0'", 1},
        {"sendrecv -e 4K --groups 0/1,3/2", "corrupt:groups=0-2", 0},
        {"sendrecv -e 4K --groups 0/1,3/2", "corrupt:nodes=1-2", 1},
        {"barrier", "corrupt:rank=0", 0},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        g_autofree char *arguments = g_strdup_printf("%s --ranks 4 --inject %s",
                                                     cases[index].collective, cases[index].fault);
        assert_bench(backends[_i], arguments, cases[index].status,
                     cases[index].status == 0 ? "" : ", element ");
    }
}

static double time_us_with(const char *fault)
{
    g_autoptr(json_t) table = run_tutti_json(
        "bench sendrecv -e 1000000 --ranks 4 --backend tcp -n 1 -w 0 --inject %s", fault);
    return json_number_value(
        json_object_get(json_array_get(json_object_get(table, "rows"), 0), "time_us"));
}

START_TEST(a_slow_part_takes_at_least_its_delay)
{
    ck_assert_double_ge(time_us_with("slow:rank=1"), 20000);
    ck_assert_double_ge(time_us_with("slow:link=3-2,delay=30ms"), 30000);
    ck_assert_double_ge(time_us_with("slow:rank=0,delay=10ms,rate=40MB/s"), 35000);
    /* Nothing crosses this link, or the test would time out. */
    ck_assert_double_gt(time_us_with("slow:link=0-2,delay=1000s"), 0);
}

START_TEST(a_rank_that_halts_is_named)
{
    assert_bench("tcp", "all_reduce -e 4K --ranks 4 --inject kill:rank=2", 1,
                 "rank 2 was killed by signal 9");
    assert_bench("tcp", "all_reduce -e 4K --ranks 4 --inject stop:rank=2 --timeout 500ms", 1,
                 "rank 2 does not respond");
    assert_bench("tcp", "all_reduce -e 4K --ranks 4 --inject kill:rank=2,from=1M", 0, "");
}

START_TEST(a_fault_that_cannot_be_is_refused)
{
    static const char *const cases[][2] = {
        {"slow:rank=1", "the sim backend cannot inject 'slow'"},
        {"kill:rank=1", "the sim backend cannot inject 'kill'"},
        {"corupt:rank=1", "corrupt"},
        {"corrupt:link=1-1", "two different numbers"},
        {"corrupt:link=1", "two different numbers"},
        {"corrupt:link=1-4", "no rank 4"},
        {"corrupt:groups=0-2", "no group 2"},
        {"corrupt:link=0-1,rank=2", "one of rank, link and groups"},
        {"corrupt:link=0-1,computes=yes", "only a rank computes"},
        {"kill:link=0-1", "link"},
        {"'flip;flip;flip;flip;flip;flip;flip;flip;flip;flip;flip;flip;flip;flip;flip;flip;flip'",
         "limit of 16"},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        g_autofree char *arguments = g_strconcat(
            "all_reduce -e 64 --ranks 4 --groups size=2 --inject ", cases[index][0], NULL);
        assert_bench("sim", arguments, 2, cases[index][1]);
    }
    write_file("u.xml", "<scenario inject='corrupt:rank=0'><uids/></scenario>");
    g_auto(command_result) result = run_tutti("run u.xml");
    ck_assert_int_eq(result.status, 2);
    assert_contains(result.err, "only for collectives");
}

START_TEST(mutated_text_is_refused_or_survives_formatting)
{
    static const char original[] =
        "corrupt:link=3-9,element=5,bit=7,from=196KiB,op=all_reduce,redop=sum,dtype=half; flip;"
        "slow:groups=0-1,delay=2ms,rate=1GB/s;corrupt:rank=4,computes=true;stop:rank=15";
    static const char letters[] = "0123456789:;,=-/ .eEKs\xff";
    tutti_random random = {7};
    uint32_t accepted = 0;
    for (uint32_t turn = 0; turn < 20000; turn++) {
        g_autofree char *text = g_strdup(original);
        for (uint32_t edit = 0; edit < turn % 4; edit++)
            text[tutti_random_below(&random, sizeof original - 1)] =
                letters[tutti_random_below(&random, sizeof letters)];
        tutti_injections first, second;
        g_autoptr(GError) error = NULL;
        if (!tutti_injections_parse(text, 16, &first, &error)) {
            assert_error(error, TUTTI_ERROR_INPUT, "inject: ");
            continue;
        }
        g_autofree char *once = tutti_injections_format(&first);
        ck_assert_msg(tutti_injections_parse(once, 16, &second, NULL), "%s", once);
        g_autofree char *twice = tutti_injections_format(&second);
        ck_assert_pstr_eq(once, twice);
        if (turn == 0)
            ck_assert_str_eq(once,
                             "corrupt:link=3-9,element=5,bit=7,from=196KiB,op=all_reduce,"
                             "redop=sum,dtype=float16;flip:rank=0,bit=0;slow:groups=0-1,"
                             "delay=2ms,rate=1GB/s;corrupt:rank=4,computes=true;stop:rank=15");
        accepted++;
    }
    ck_assert_uint_gt(accepted, 5000);
}

void tutti_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_link_flips_its_bit_in_both_directions, 0, G_N_ELEMENTS(backends));
    tcase_add_loop_test(tests, a_fault_strikes_only_where_it_is_told_to, 0, G_N_ELEMENTS(backends));
    tcase_add_test(tests, a_slow_part_takes_at_least_its_delay);
    tcase_add_test(tests, a_rank_that_halts_is_named);
    tcase_add_test(tests, a_fault_that_cannot_be_is_refused);
    tcase_add_test(tests, mutated_text_is_refused_or_survives_formatting);
}
