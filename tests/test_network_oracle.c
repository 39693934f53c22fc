/* Seeded flows and faults, against a simulation that looks at every link and flow after every
 * event. It shares only the routers with the network; test_detours.c checks those. */
#include "model/detour.h"
#include "tests/network_rig.h"
#include "tests/plain_solver.h"
#include "tests/topology_checks.h"

#include <math.h>

#define US TUTTI_PS_PER_US

/* Faults change only at multiples of a tick, and patience is whole ticks too. */
#define TICK_PS (50 * US)

enum {
    FAULTS_MAX = 8,
    FLOWS_MAX = 40,
    TICKS = 40,
};

static const char *const fabrics[] = {
    "cluster:nodes=4,gpus_per_node=2,spines=3,nic_bw=3GB/s,intra_bw=5GB/s,fabric_latency=9us",
    SIMGRID_TREE("2;2,3;1,3;1,1", "limiter_link='1500MBps'"),
    SIMGRID_TREE("3;2,2,2;1,2,2;1,1,2", "sharing_policy='SHARED'"),
    SIMGRID_CLUSTER("radical='0-5' bb_bw='700MBps' bb_sharing_policy='FATPIPE'"),
    "<topology><gpu name='a'/><gpu name='b'/><gpu name='c'/><gpu name='d'/><switch name='s'/>"
    "<link from='a' to='b' bandwidth='2GB/s'/><link from='b' to='c' bandwidth='1GB/s'/>"
    "<link from='c' to='d' bandwidth='3GB/s' latency='7us'/><link from='d' to='s' "
    "bandwidth='1GB/s'/>"
    "<link from='s' to='a' bandwidth='2GB/s' sharing='unshared'/>"
    "<link from='s' to='b' bandwidth='1GB/s' sharing='shared'/></topology>",
};

typedef struct {
    tutti_outage outage;
    const tutti_topology *topology;
    tutti_fault faults[FAULTS_MAX];
    rig_flow flows[FLOWS_MAX];
    uint32_t fault_count, count;
    uint64_t patience_ps;

    uint64_t tick_ps;
    tutti_link links[LINKS_MAX]; /* in this tick */
} problem;

static tutti_fault draw_fault(const tutti_topology *topology, tutti_random *random)
{
    static const tutti_fault_kind kinds[] = {TUTTI_FAULT_DEGRADE,   TUTTI_FAULT_DEGRADE,
                                             TUTTI_FAULT_CUT,       TUTTI_FAULT_FLAP,
                                             TUTTI_FAULT_PARTITION, TUTTI_FAULT_SLOW};
    tutti_fault fault = tutti_fault_new(kinds[tutti_random_below(random, G_N_ELEMENTS(kinds))]);
    const tutti_link *link =
        tutti_topology_link(topology, tutti_random_below(random, topology->links->len));
    fault.at_ps = TICK_PS * tutti_random_below(random, TICKS);
    fault.for_ps = TICK_PS * (1 + tutti_random_below(random, TICKS));
    fault.period_ps = 2 * TICK_PS * (1 + tutti_random_below(random, 4));
    fault.nodes[0] = link->from;
    fault.nodes[1] = tutti_random_below(random, 3) == 0 ? TUTTI_NOBODY : link->to;
    fault.rank = tutti_random_below(random, topology->endpoints->len);
    fault.side[fault.side_count++] =
        (tutti_rank_range){(uint32_t)fault.rank / 2, (uint32_t)fault.rank};
    fault.share = 0.1 * (double)(1 + tutti_random_below(random, 10));
    fault.bytes_per_s = tutti_random_below(random, 3) == 0 ? 3e8 : 0;
    fault.delay_ps = tutti_random_below(random, 2) * tutti_random_below(random, 3 * TICK_PS);
    return fault;
}

static bool is_dead(tutti_outage *outage, uint32_t link)
{
    return ((const problem *)outage)->links[link].bytes_per_s == 0;
}

static problem draw_problem(const tutti_topology *topology, uint64_t seed)
{
    tutti_random random = {tutti_mix(seed)};
    problem made = {{is_dead},
                    topology,
                    .fault_count = 1 + seed % FAULTS_MAX,
                    .count = 1 + tutti_random_below(&random, FLOWS_MAX),
                    .patience_ps = seed % 3 * 3 * TICK_PS};
    for (uint32_t index = 0; index < made.fault_count; index++)
        made.faults[index] = draw_fault(topology, &random);
    const uint32_t ranks = topology->endpoints->len;
    for (rig_flow *flow = made.flows; flow < made.flows + made.count; flow++) {
        flow->source = tutti_random_below(&random, ranks);
        flow->destination = (flow->source + 1 + tutti_random_below(&random, ranks - 1)) % ranks;
        flow->bytes = tutti_random_below(&random, 500000);
        flow->start_ps = tutti_random_below(&random, TICKS * TICK_PS);
        flow->start_ps -= seed % 2 * (flow->start_ps % TICK_PS);
        flow->is_lossy = tutti_random_below(&random, 4) == 0;
    }
    return made;
}

static bool is_on(const problem *given, const tutti_fault *fault)
{
    return given->tick_ps >= fault->at_ps && given->tick_ps - fault->at_ps < fault->for_ps;
}

static bool strikes(const problem *given, const tutti_fault *fault, const tutti_link *link)
{
    const uint32_t first = fault->nodes[0], second = fault->nodes[1];
    const uint32_t slow = g_array_index(given->topology->endpoints, uint32_t, fault->rank);
    if (!is_on(given, fault) || fault->kind == TUTTI_FAULT_PARTITION)
        return false;
    if (fault->kind == TUTTI_FAULT_SLOW)
        return link->from == slow || link->to == slow;
    if (second == TUTTI_NOBODY)
        return (link->from == first) != (link->to == first);
    return (link->from == first && link->to == second) ||
           (link->from == second && link->to == first);
}

static void begin_tick(problem *given, uint64_t tick_ps)
{
    given->tick_ps = tick_ps;
    g_clear_pointer(&given->outage.memo, given->outage.free_memo);
    for (uint32_t index = 0; index < given->topology->links->len; index++) {
        tutti_link link = *tutti_topology_link(given->topology, index);
        double cap = INFINITY;
        for (const tutti_fault *fault = given->faults; fault < given->faults + given->fault_count;
             fault++) {
            if (!strikes(given, fault, &link))
                continue;
            if (fault->kind == TUTTI_FAULT_FLAP) {
                link.bytes_per_s *= (double)((tick_ps - fault->at_ps) / (fault->period_ps / 2) % 2);
                continue;
            }
            link.bytes_per_s *= fault->kind == TUTTI_FAULT_CUT ? 0 : fault->share;
            link.latency_ps += fault->kind == TUTTI_FAULT_DEGRADE ? fault->delay_ps : 0;
            cap = fault->bytes_per_s > 0 ? fmin(cap, fault->bytes_per_s) : cap;
        }
        link.bytes_per_s = fmin(link.bytes_per_s, cap);
        given->links[index] = link;
    }
}

static uint64_t live_mask(const problem *given, const uint32_t *links, uint32_t count)
{
    uint64_t mask = 0;
    for (uint32_t hop = 0; hop < count; hop++) {
        if (given->links[links[hop]].bytes_per_s == 0)
            return 0;
        mask |= BIT(links[hop]);
    }
    return mask;
}

/* 0 without a route. */
static uint64_t route_mask(problem *given, const rig_flow *flow)
{
    for (const tutti_fault *fault = given->faults; fault < given->faults + given->fault_count;
         fault++) {
        const tutti_rank_range side = fault->side[0];
        if (fault->kind == TUTTI_FAULT_PARTITION && is_on(given, fault) &&
            (side.first <= flow->source && flow->source <= side.last) !=
                (side.first <= flow->destination && flow->destination <= side.last))
            return 0;
    }
    const tutti_topology *topology = given->topology;
    uint32_t links[TUTTI_ROUTE_LINKS_MAX];
    const uint64_t usual =
        live_mask(given, links, topology->route(topology, flow->source, flow->destination, links));
    return usual != 0 ? usual
                      : live_mask(given, links,
                                  topology->detour(topology, flow->source, flow->destination,
                                                   &given->outage, links));
}

/* Times are unrounded picoseconds, and infinite until they are known. */
typedef struct {
    double bytes, entry_ps, give_up_ps, end_ps;
    bool is_lost;
} plain_flow;

/* Returns the flow's links if it moves now, and lowers `next_ps` to its next event but its end. */
static uint64_t review(problem *given, const rig_flow *flow, plain_flow *own, double now_ps,
                       double *next_ps)
{
    if (now_ps < (double)flow->start_ps) {
        *next_ps = fmin(*next_ps, (double)flow->start_ps);
        return 0;
    }
    const uint64_t mask = route_mask(given, flow);
    if (mask == 0) {
        if (given->patience_ps > 0 || flow->is_lossy)
            own->give_up_ps =
                fmin(own->give_up_ps, now_ps + (flow->is_lossy ? 0 : (double)given->patience_ps));
        own->is_lost = own->give_up_ps <= now_ps;
        own->end_ps = own->is_lost ? now_ps : INFINITY;
        *next_ps = fmin(*next_ps, own->give_up_ps);
        return 0;
    }
    own->give_up_ps = INFINITY;
    if (isinf(own->entry_ps)) {
        own->entry_ps = now_ps;
        for (uint32_t link = 0; link < LINKS_MAX; link++)
            own->entry_ps += mask & BIT(link) ? (double)given->links[link].latency_ps : 0;
    }
    *next_ps = own->entry_ps > now_ps ? fmin(*next_ps, own->entry_ps) : *next_ps;
    return own->entry_ps > now_ps ? 0 : mask;
}

/* Returns the time of the next event, or infinity once all have ended. */
static double advance(problem *given, plain_flow *flows, double now_ps)
{
    if (now_ps >= (double)(given->tick_ps + TICK_PS))
        begin_tick(given, given->tick_ps + TICK_PS);
    double next_ps = INFINITY, rates[FLOWS_MAX], ends_ps[FLOWS_MAX];
    uint64_t masks[FLOWS_MAX] = {0};
    for (uint32_t flow = 0; flow < given->count; flow++) {
        if (isinf(flows[flow].end_ps)) {
            next_ps = fmin(next_ps, (double)(given->tick_ps + TICK_PS));
            masks[flow] = review(given, &given->flows[flow], &flows[flow], now_ps, &next_ps);
        }
    }
    fill_from_scratch(given->links, given->topology->links->len, masks, given->count, rates);
    for (uint32_t flow = 0; flow < given->count; flow++) {
        ends_ps[flow] =
            masks[flow] == 0 ? INFINITY : now_ps + flows[flow].bytes / rates[flow] * TUTTI_PS_PER_S;
        next_ps = fmin(next_ps, ends_ps[flow]);
    }
    for (uint32_t flow = 0; flow < given->count; flow++) {
        if (masks[flow] == 0)
            continue;
        flows[flow].bytes -= rates[flow] * (next_ps - now_ps) / TUTTI_PS_PER_S;
        flows[flow].end_ps = ends_ps[flow] <= next_ps + 1e-3 ? next_ps : INFINITY;
    }
    return next_ps;
}

static void solve_plainly(problem *given, plain_flow *flows)
{
    for (uint32_t flow = 0; flow < given->count; flow++)
        flows[flow] = (plain_flow){(double)given->flows[flow].bytes, INFINITY, INFINITY, INFINITY};
    begin_tick(given, 0);
    for (double now_ps = 0; !isinf(now_ps);)
        now_ps = advance(given, flows, now_ps);
    g_clear_pointer(&given->outage.memo, given->outage.free_memo);
}

START_TEST(agrees_with_a_plain_simulation)
{
    g_autoptr(tutti_topology) topology = load_spec_or_text(fabrics[_i]);
    ck_assert_uint_le(topology->links->len, LINKS_MAX);
    uint32_t lost = 0;
    for (uint64_t seed = 0; seed < 80; seed++) {
        problem given = draw_problem(topology, seed);
        rig_run(topology, &(tutti_faults){given.faults, given.fault_count, seed / 5},
                given.patience_ps, given.flows, given.count);
        plain_flow expected[FLOWS_MAX];
        solve_plainly(&given, expected);
        for (uint32_t flow = 0; flow < given.count; flow++) {
            const rig_flow *found = &given.flows[flow];
            lost += found->is_lost;
            if (found->is_lost != expected[flow].is_lost ||
                !(fabs((double)found->end_ps - expected[flow].end_ps) <=
                  1e-6 * expected[flow].end_ps))
                ck_abort_msg("seed %u: flow %u ends at %.0f ps, not %.0f ps", (unsigned)seed, flow,
                             (double)found->end_ps, expected[flow].end_ps);
        }
    }
    ck_assert_uint_gt(lost, 0);
}
END_TEST

void tutti_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, agrees_with_a_plain_simulation, 0, G_N_ELEMENTS(fabrics));
}
