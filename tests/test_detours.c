/* Routes round dead links, against a plain search of the links that live. */
#include "sim/conditions.h"
#include "tests/topology_checks.h"

#define UNREACHED UINT32_MAX

enum {
    CUTS_MAX = 12,
    NODES_MAX = 128,
};

#define CABLE(from, to, more) "<link from='" from "' to='" to "' bandwidth='1GB/s' " more "/>"

/* What a route may be while links are dead. */
typedef enum {
    SAME_LENGTH, /* as the usual one, and through no other rank's node */
    OTHER_SPINE, /* and no other change */
    SHORTEST,
} freedom;

static const struct {
    const char *text;
    freedom freedom;
} fabrics[] = {
    {"cluster:nodes=4,gpus_per_node=2,leaf_nodes=2,spines=3", OTHER_SPINE},
    {"cluster:nodes=3,gpus_per_node=4,nics=2,intra=pcie,spines=4", OTHER_SPINE},
    {SIMGRID_CLUSTER("radical='0-3' bb_bw='1GBps'"), SAME_LENGTH},
    {SIMGRID_TREE("2;3,4;1,4;1,1", ""), SAME_LENGTH},
    {SIMGRID_TREE("3;2,2,3;2,2,3;1,2,3", "sharing_policy='SHARED'"), SAME_LENGTH},
    {SIMGRID_TREE("3;2,3,2;1,3,2;2,1,2", "limiter_link='2GBps' loopback_bw='9GBps'"), SAME_LENGTH},
    /* clang-format off */
    {"<topology><gpu name='a'/><gpu name='b'/><gpu name='c'/><gpu name='d'/>"
     "<switch name='s'/><switch name='t'/><switch name='u'/><switch name='v'/>"
     CABLE("a", "s", "") CABLE("b", "s", "") CABLE("c", "t", "") CABLE("d", "v", "")
     CABLE("a", "b", "sharing='shared'") CABLE("d", "c", "sharing='one-way'")
     CABLE("s", "t", "") CABLE("s", "t", "") CABLE("t", "u", "") CABLE("u", "v", "")
     CABLE("v", "s", "sharing='unshared'") CABLE("u", "s", "sharing='one-way'")
     CABLE("t", "t", "sharing='shared'") CABLE("c", "c", "sharing='shared'") "</topology>", SHORTEST},
    /* clang-format on */
};

typedef struct {
    const tutti_topology *topology;
    tutti_fault cuts[CUTS_MAX];
    uint32_t count;
    uint64_t now_ps;
} moment;

static bool is_cut(const moment *given, uint32_t from, uint32_t to)
{
    for (const tutti_fault *cut = given->cuts; cut < given->cuts + given->count; cut++)
        if (cut->at_ps <= given->now_ps && given->now_ps < cut->at_ps + cut->for_ps &&
            ((cut->nodes[0] == from && cut->nodes[1] == to) ||
             (cut->nodes[0] == to && cut->nodes[1] == from)))
            return true;
    return false;
}

static bool uses_cut(const moment *given, const uint32_t *links, uint32_t count)
{
    for (uint32_t hop = 0; hop < count; hop++) {
        const tutti_link *link = tutti_topology_link(given->topology, links[hop]);
        if (is_cut(given, link->from, link->to))
            return true;
    }
    return false;
}

/* A cable, limiter or backbone, but no loopback. */
static tutti_fault draw_cut(const tutti_topology *topology, tutti_random *random)
{
    const tutti_link *link;
    do
        link = tutti_topology_link(topology, tutti_random_below(random, topology->links->len));
    while (link->from == link->to &&
           tutti_topology_node(topology, link->from)->kind == TUTTI_NODE_HOST);
    tutti_fault cut = tutti_fault_new(TUTTI_FAULT_CUT);
    cut.nodes[0] = link->from;
    cut.nodes[1] = link->to;
    cut.at_ps = tutti_random_below(random, 3);
    cut.for_ps = 1 + tutti_random_below(random, 3);
    return cut;
}

/* A length counts links, but for the source's link to itself, and this much for a rank on the way.
 */
#define RELAY 1000U

static bool is_rank(const tutti_topology *topology, uint32_t node)
{
    for (uint32_t rank = 0; rank < topology->endpoints->len; rank++)
        if (g_array_index(topology->endpoints, uint32_t, rank) == node)
            return true;
    return false;
}

static bool relax(const moment *given, uint32_t *lengths, const bool *has_own_link, uint32_t from,
                  uint32_t to)
{
    if (lengths[from] == UNREACHED || is_cut(given, from, to) || is_cut(given, from, from) ||
        is_cut(given, to, to))
        return false;
    const uint32_t length = lengths[from] + 1 + has_own_link[to] +
                            (lengths[from] > 0 && is_rank(given->topology, from) ? RELAY : 0);
    const bool is_shorter = length < lengths[to];
    lengths[to] = MIN(lengths[to], length);
    return is_shorter;
}

static void measure(const moment *given, uint32_t source, uint32_t *lengths)
{
    const tutti_topology *topology = given->topology;
    const uint32_t *nodes = (const void *)topology->endpoints->data;
    bool has_own_link[NODES_MAX] = {0};
    for (uint32_t index = 0; index < topology->links->len; index++) {
        const tutti_link *link = tutti_topology_link(topology, index);
        has_own_link[link->from] |= link->from == link->to && link->sharing != TUTTI_LINK_UNSHARED;
    }
    for (uint32_t node = 0; node < NODES_MAX; node++)
        lengths[node] = node == nodes[source] ? 0 : UNREACHED;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t index = 0; index < topology->links->len; index++) {
            const tutti_link *link = tutti_topology_link(topology, index);
            has_changed |= relax(given, lengths, has_own_link, link->from, link->to);
            if (link->sharing != TUTTI_LINK_ONE_WAY)
                has_changed |= relax(given, lengths, has_own_link, link->to, link->from);
        }
    }
}

static uint32_t length_of(const tutti_topology *topology, uint32_t source, const uint32_t *links,
                          uint32_t count)
{
    uint32_t length = 0, node = g_array_index(topology->endpoints, uint32_t, source);
    for (uint32_t hop = 0; hop < count; hop++) {
        const uint32_t next = tutti_link_far_end(tutti_topology_link(topology, links[hop]), node);
        if (next == node)
            length += hop > 0;
        else
            length += 1 + (length > 0 && is_rank(topology, node) ? RELAY : 0);
        node = next;
    }
    return length;
}

/* A route over a spine has it in the middle. */
static bool has_other_spine(const moment *given, const uint32_t *usual, uint32_t hops)
{
    const tutti_topology *topology = given->topology;
    const uint32_t side = hops / 2 - 1;
    const uint32_t leaf = tutti_topology_link(topology, usual[side])->from;
    const uint32_t far_leaf = tutti_topology_link(topology, usual[side + 1])->to;
    if (tutti_topology_node(topology, leaf)->kind != TUTTI_NODE_SWITCH ||
        uses_cut(given, usual, side) || uses_cut(given, usual + side + 2, side))
        return false;
    for (uint32_t node = 0; node < topology->nodes->len; node++)
        if (g_str_has_prefix(tutti_topology_node(topology, node)->name, "spine") &&
            !is_cut(given, leaf, node) && !is_cut(given, node, far_leaf))
            return true;
    return false;
}

typedef enum {
    USUAL,
    DETOUR,
    NONE,
    WRONG,
} verdict;

static verdict judge(const moment *given, freedom allowed, tutti_conditions *conditions,
                     uint32_t source, uint32_t destination, uint32_t shortest)
{
    const tutti_topology *topology = given->topology;
    uint32_t usual[TUTTI_ROUTE_LINKS_MAX], links[TUTTI_ROUTE_LINKS_MAX];
    const uint32_t hops = topology->route(topology, source, destination, usual);
    const tutti_live_route found = tutti_conditions_route(conditions, source, destination, links);
    if (!uses_cut(given, usual, hops))
        return found.exists && found.hops == hops && memcmp(links, usual, hops * sizeof *links) == 0
                   ? USUAL
                   : WRONG;

    const uint32_t length =
        allowed == SHORTEST ? shortest : length_of(topology, source, usual, hops);
    const bool has_way = source != destination &&
                         (allowed == OTHER_SPINE ? has_other_spine(given, usual, hops)
                                                 : shortest == length && length != UNREACHED);
    if (!has_way || !found.exists)
        return has_way == found.exists ? NONE : WRONG;
    const bool is_sound = !uses_cut(given, links, found.hops) &&
                          links_are_walk(topology, source, destination, links, found.hops);
    return is_sound && length_of(topology, source, links, found.hops) == length ? DETOUR : WRONG;
}

static void judge_pairs(const moment *given, freedom allowed, tutti_conditions *conditions,
                        uint32_t *verdicts)
{
    const GArray *endpoints = given->topology->endpoints;
    for (uint32_t source = 0; source < endpoints->len; source++) {
        uint32_t lengths[NODES_MAX];
        measure(given, source, lengths);
        for (uint32_t to = 0; to < endpoints->len; to++)
            verdicts[judge(given, allowed, conditions, source, to,
                           lengths[g_array_index(endpoints, uint32_t, to)])]++;
    }
}

START_TEST(finds_a_live_route_wherever_the_fabric_has_one)
{
    g_autoptr(tutti_topology) topology = load_spec_or_text(fabrics[_i].text);
    ck_assert_uint_le(topology->nodes->len, NODES_MAX);
    uint32_t verdicts[WRONG + 1] = {0};
    for (uint64_t seed = 0; seed < 36; seed++) {
        tutti_random random = {tutti_mix(seed)};
        moment given = {topology, .count = 1 + seed % CUTS_MAX};
        for (uint32_t index = 0; index < given.count; index++)
            given.cuts[index] = draw_cut(topology, &random);
        g_autoptr(tutti_engine) engine = tutti_engine_new(0);
        tutti_conditions *conditions =
            tutti_conditions_new(engine, topology, &(tutti_faults){given.cuts, given.count});
        for (; given.now_ps < 6; engine->now_ps = ++given.now_ps)
            judge_pairs(&given, fabrics[_i].freedom, conditions, verdicts);
        tutti_conditions_clear(conditions);
        ck_assert_msg(verdicts[WRONG] == 0, "seed %u", (unsigned)seed);
    }
    ck_assert(verdicts[USUAL] > 0 && verdicts[NONE] > 0);
    ck_assert((verdicts[DETOUR] > 0) == (strstr(fabrics[_i].text, "bb_bw") == NULL));
}
END_TEST

/* The node after the `hop`th link of a route, or null without a route. */
static const char *node_on_route(const tutti_topology *topology, const char *faults,
                                 uint32_t source, uint32_t destination, uint32_t hop)
{
    tutti_fault list[CUTS_MAX];
    const uint32_t count = load_faults(topology, faults, list);
    g_autoptr(tutti_engine) engine = tutti_engine_new(0);
    tutti_conditions *conditions =
        tutti_conditions_new(engine, topology, &(tutti_faults){list, count});
    uint32_t links[TUTTI_ROUTE_LINKS_MAX];
    const bool exists = tutti_conditions_route(conditions, source, destination, links).exists;
    tutti_conditions_clear(conditions);
    return exists
               ? tutti_topology_node(topology, tutti_topology_link(topology, links[hop])->to)->name
               : NULL;
}

/* 7 x 56 pairs lose spine0, which is 56 for each other spine. */
START_TEST(a_dead_spine_spreads_over_all_others)
{
    g_autoptr(tutti_topology) topology =
        load_topology("cluster:nodes=112,gpus_per_node=1,leaf_nodes=56,spines=8");
    uint32_t pairs[8] = {0};
    for (uint32_t source = 0; source < 56; source++) {
        for (uint32_t destination = 56; destination < 112; destination += 8) {
            const char *spine =
                node_on_route(topology, "kind=cut,link=spine0", source, destination, 2);
            pairs[spine[strlen("spine")] - '0']++;
            const char *later = node_on_route(topology, "kind=cut,link=spine0;kind=cut,link=spine1",
                                              source, destination, 2);
            ck_assert((later != spine) == g_str_equal(spine, "spine1"));
        }
    }
    ck_assert_uint_eq(pairs[0], 0);
    for (uint32_t spine = 1; spine < 8; spine++)
        ck_assert_msg(pairs[spine] > 35 && pairs[spine] < 77, "spine%u has %u", spine,
                      pairs[spine]);
}
END_TEST

START_TEST(a_dead_host_keeps_its_inside)
{
    g_autoptr(tutti_topology) topology = load_topology("dgx-h100:nodes=3");
    ck_assert_pstr_eq(node_on_route(topology, "kind=cut,link=node1", 8, 9, 0), "node1.nvswitch");
    ck_assert_pstr_eq(node_on_route(topology, "kind=cut,link=node1", 8, 0, 0), NULL);
    ck_assert_pstr_eq(node_on_route(topology, "kind=cut,link=node1", 0, 16, 1), "leaf0");
    ck_assert_pstr_eq(node_on_route(topology, "kind=cut,link=leaf1:node1", 1, 9, 0), NULL);
    ck_assert_pstr_eq(node_on_route(topology, "kind=cut,link=leaf1:node1", 0, 8, 1), "leaf0");
}
END_TEST

/* In a ring of ranks, the way round a dead link has one link fewer than the ring. */
START_TEST(a_graph_takes_the_shortest_live_path_within_the_limit)
{
    const uint32_t ranks = TUTTI_ROUTE_LINKS_MAX + _i + 1;
    g_autoptr(GString) text = g_string_new("<topology>");
    for (uint32_t rank = 0; rank < ranks; rank++)
        g_string_append_printf(text, "<gpu name='g%u'/>" CABLE("g%u", "g%u", ""), rank, rank,
                               (rank + 1) % ranks);
    g_autoptr(tutti_topology) topology =
        load_topology_text(g_string_append(text, "</topology>")->str);
    ck_assert_pstr_eq(
        node_on_route(topology, "kind=cut,link=g0:g1", 1, 0, TUTTI_ROUTE_LINKS_MAX - 1),
        _i == 0 ? "g0" : NULL);
    ck_assert_pstr_eq(node_on_route(topology, "kind=cut,link=g0:g1", 2, 0, 0), "g3");
}
END_TEST

void tutti_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, finds_a_live_route_wherever_the_fabric_has_one, 0,
                        G_N_ELEMENTS(fabrics));
    tcase_add_test(tests, a_dead_spine_spreads_over_all_others);
    tcase_add_test(tests, a_dead_host_keeps_its_inside);
    tcase_add_loop_test(tests, a_graph_takes_the_shortest_live_path_within_the_limit, 0, 2);
}
