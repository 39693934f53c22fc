/* Faults of the network, against sums done by hand. */
#include "tests/network_rig.h"
#include "tests/topology_checks.h"

#define US TUTTI_PS_PER_US
#define MB UINT64_C(1000000)

/* Ranks 0 and 1 are under leaf0, and 2 and 3 under leaf1. Flows to 0 and 2 take spine0, and to 1
 * and 3 spine1. On every link a megabyte takes 1,000 us, and a route over a spine waits for 4 us.
 */
static const char *const tree = SIMGRID_TREE("2;2,2;1,2;1,1", "");

typedef enum {
    ARRIVES,
    ARRIVES_LOSSY,
    LOST,
    GIVEN_UP,
    WAITS_FOR_EVER,
} ending;

static const struct {
    const char *name, *faults;
    struct {
        uint32_t source, destination;
        uint64_t megabytes, start_us, end_us;
        ending ending;
    } flows[3];
    uint64_t patience_us;
} by_hand[] = {
    {"a flow keeps what it has moved",
     "link=leaf0:spine0,bandwidth=25%,at=504us",
     {{0, 2, 1, 0, 2504}}},
    {"both ways, and until it heals",
     "link=leaf0:spine0,bandwidth=50%,for=1004us",
     {{0, 2, 1, 0, 1504}, {2, 0, 1, 0, 1504}}},
    {"a slow link is not left",
     "link=spine0,bandwidth=10%",
     {{0, 2, 1, 0, 10004}, {1, 3, 1, 0, 1004}}},
    {"two share what is left",
     "link=spine0:leaf1,bandwidth=50%,at=1004us",
     {{0, 2, 1, 0, 3004}, {1, 2, 2, 0, 5004}}},
    {"shares multiply",
     "link=h0,bandwidth=50%;kind=slow,rank=0,bandwidth=50%",
     {{0, 1, 1, 0, 4002}}},
    {"the lowest cap holds",
     "link=h0,bandwidth=50%;link=h0,bandwidth=250MB/s;link=h0,bandwidth=400MB/s",
     {{0, 1, 1, 0, 4002}}},
    {"a cap above the rate does nothing", "link=h0,bandwidth=9GB/s", {{0, 1, 1, 0, 1002}}},
    {"latencies add, for each link and fault",
     "link=spine0,delay=10us;link=h0,delay=5us",
     {{0, 2, 1, 0, 1029}}},
    {"latency is fixed at the start",
     "link=h0,delay=50us,at=1us,for=2000us",
     {{0, 2, 1, 0, 1004}, {0, 2, 1, 2000, 3054}}},
    {"a slow rank slows only its own flows",
     "kind=slow,rank=2,bandwidth=25%",
     {{0, 2, 1, 0, 4004}, {1, 3, 1, 0, 1004}}},
    {"a detour shares the other spine",
     "kind=cut,link=leaf0:spine0,at=504us",
     {{0, 2, 1, 0, 1504}, {1, 3, 1, 0, 1504}}},
    {"and returns when the link heals",
     "kind=cut,link=spine0,at=104us,for=400us",
     {{0, 2, 1, 0, 1204}, {1, 3, 1, 0, 1204}}},
    {"a lossy message takes a detour too",
     "kind=cut,link=spine0,at=100us",
     {{0, 2, 1, 0, 1004, ARRIVES_LOSSY}}},
    {"an only link is waited for", "kind=cut,link=h2,at=504us,for=300us", {{0, 2, 1, 0, 1304}}},
    {"a waiting flow takes no share",
     "kind=cut,link=h2,at=4us,for=5000us",
     {{0, 2, 1, 0, 6004}, {0, 3, 1, 0, 1004}}},
    {"latency starts with the first route", "kind=cut,link=h2,for=300us", {{0, 2, 1, 100, 1304}}},
    {"a route needs both halves on one spine",
     "kind=cut,link=leaf0:spine0;kind=cut,link=leaf1:spine1,for=700us",
     {{0, 2, 1, 0, 1704}}},
    {"cuts overlap",
     "kind=cut,link=h0,for=500us;kind=cut,link=leaf0,at=200us,for=600us",
     {{0, 1, 1, 0, 1802}}},
    {"a flap leaves half of the time",
     "kind=flap,link=h0,at=2us,period=200us,for=1s",
     {{0, 1, 1, 0, 2002}}},
    {"a flap ends within a period",
     "kind=flap,link=h0,at=2us,period=200us,for=250us",
     {{0, 1, 1, 0, 1152}}},
    {"a partition parts only its sides",
     "kind=partition,ranks=0,2,at=102us,for=500us",
     {{0, 1, 1, 0, 1502}, {1, 3, 1, 0, 1004}, {2, 0, 1, 0, 1004}}},
    {"lossy messages are lost at once",
     "kind=partition,ranks=0,at=500us,for=100us",
     {{0, 1, 1, 0, 500, LOST}, {1, 0, 1, 599, 599, LOST}, {1, 0, 1, 600, 1602, ARRIVES_LOSSY}}},
    {"what ends as the cut starts has arrived",
     "kind=cut,link=leaf0,at=1002us",
     {{0, 1, 1, 0, 1002, ARRIVES_LOSSY},
      {0, 1, 0, 1000, 1002, ARRIVES_LOSSY},
      {1, 0, 0, 1002, 1002, LOST}}},
    {"patience runs from the loss of the route",
     "kind=cut,link=h0,at=100us",
     {{0, 1, 1, 0, 400, GIVEN_UP}, {1, 0, 1, 250, 550, GIVEN_UP}},
     300},
    {"a route renews it",
     "kind=flap,link=h0,at=2us,period=200us,for=1s",
     {{0, 1, 1, 0, 2002}},
     100},
    {"a change that gives no route does not",
     "kind=cut,link=h0,for=200us;kind=cut,link=h1,at=200us",
     {{0, 1, 1, 0, 300, GIVEN_UP}},
     300},
    {"without patience it waits", "kind=cut,link=h0", {{0, 1, 1, 0, 0, WAITS_FOR_EVER}}},
    {"a flap does not wake a flow that it cannot help",
     "kind=cut,link=h2;kind=flap,link=h0,at=100us,period=1s,for=900000s",
     {{0, 2, 1, 0, 0, WAITS_FOR_EVER}}},
    {"faults without messages take no events",
     "kind=flap,link=h0,period=1s,for=900000s;kind=cut,link=h1,at=999999s",
     {{0, 1, 1, 500000, 501002}}},
};

START_TEST(matches_sums_done_by_hand)
{
    g_autoptr(tutti_topology) topology = load_topology_text(tree);
    tutti_fault list[3];
    tutti_faults faults = {list, load_faults(topology, by_hand[_i].faults, list)};
    rig_flow flows[3], expected[3];
    uint32_t count = 0;
    uint64_t last_ps = 0;
    for (const __typeof__(by_hand->flows[0]) *row = by_hand[_i].flows;
         count < 3 && row->source != row->destination; row++, count++) {
        flows[count] = expected[count] = (rig_flow){
            row->source,
            row->destination,
            row->megabytes * MB,
            row->start_us * US,
            .is_lossy = row->ending == ARRIVES_LOSSY || row->ending == LOST,
            .is_lost = row->ending == LOST || row->ending == GIVEN_UP,
            .end_ps = row->ending == WAITS_FOR_EVER ? TUTTI_NEVER : row->end_us * US,
        };
        last_ps = MAX(last_ps, row->end_us * US);
    }
    for (; faults.seed < 8; faults.seed++) {
        const uint64_t end_ps =
            rig_run(topology, &faults, by_hand[_i].patience_us * US, flows, count);
        for (uint32_t flow = 0; flow < count; flow++)
            ck_assert_msg(flows[flow].end_ps == expected[flow].end_ps &&
                              flows[flow].is_lost == expected[flow].is_lost,
                          "%s: flow %u %s at %f us", by_hand[_i].name, flow,
                          flows[flow].is_lost ? "is lost" : "ends",
                          (double)flows[flow].end_ps / US);
        ck_assert_uint_eq(end_ps, last_ps);
    }
}
END_TEST

static const struct {
    const char *faults;
    int status;
    const char *part;
} commands[] = {
    {"--fault kind=cut,link=spine0,at=504us --fault link=spine1,bandwidth=50%,at=1004us", 0,
     "the last ends at 2.004 ms"},
    {"--fault kind=delay,from=1,delay=2ms", 0, "the last ends at 3.004 ms"},
    {"--fault kind=partition,ranks=0,3,for=1ms", 0, "the last ends at 2.004 ms"},
    {"--fault kind=cut,link=h3", 1,
     "leave 1 of 2 flows without a route for good; the first is from h1 to h3"},
    {"--fault kind=crash,rank=0", 2, "flows cannot suffer 'crash'"},
    {"--fault kind=cut,link=leaf0:spine7", 2, "--fault kind=cut,link=leaf0:spine7: link: "},
};

START_TEST(traffic_takes_faults)
{
    write_file("t.xml", tree);
    write_file("flows.csv", "src,dst,bytes,start_us\n0,2,1MB,0\n1,3,1MB,0\n");
    g_auto(command_result) result =
        run_tutti("traffic flows.csv --topology t.xml %s", commands[_i].faults);
    assert_contains(commands[_i].status == 0 ? result.out : result.err, commands[_i].part);
    ck_assert_int_eq(result.status, commands[_i].status);
}
END_TEST

void tutti_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, matches_sums_done_by_hand, 0, G_N_ELEMENTS(by_hand));
    tcase_add_loop_test(tests, traffic_takes_faults, 0, G_N_ELEMENTS(commands));
}
