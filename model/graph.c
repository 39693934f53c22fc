#include "model/graph.h"

#include "model/detour.h"

/* A rate's inverse in these units tells usual rates apart, and a route's sum cannot wrap. */
#define SLOWNESS_SCALE 1e17

static uint64_t slowness_of(const tutti_topology *topology, const tutti_link *link)
{
    const bool is_inner = tutti_topology_node(topology, link->from)->host ==
                          tutti_topology_node(topology, link->to)->host;
    return is_inner ? (uint64_t)(SLOWNESS_SCALE / MAX(link->bytes_per_s, 1e6)) : 0;
}

/* Counts the arc, or once there is room, puts it before the node's others. */
static void place_arc(tutti_arcs *arcs, uint32_t node, tutti_arc arc)
{
    if (arcs->arcs == NULL)
        arcs->starts[node]++;
    else
        arcs->arcs[--arcs->starts[node]] = arc;
}

static bool is_usable(const tutti_graph *graph, tutti_outage *outage, uint32_t index,
                      const tutti_link *link)
{
    return outage == NULL ||
           (tutti_is_live(outage, index) && tutti_is_live(outage, graph->through[link->from]) &&
            tutti_is_live(outage, graph->through[link->to]));
}

static void place_arcs(const tutti_topology *topology, const bool *makes_arcs, bool reversed,
                       tutti_arcs *arcs)
{
    for (uint32_t index = topology->links->len; index-- > 0;) {
        const tutti_link *link = tutti_topology_link(topology, index);
        if (!makes_arcs[index])
            continue;
        const uint64_t slowness = slowness_of(topology, link);
        const bool both_ways = link->sharing != TUTTI_LINK_ONE_WAY;
        if (both_ways || !reversed)
            place_arc(arcs, link->from, (tutti_arc){link->to, index, slowness});
        if (both_ways || reversed)
            place_arc(arcs, link->to, (tutti_arc){link->from, index, slowness});
    }
}

static tutti_arcs list_arcs(const tutti_topology *topology, const bool *makes_arcs, bool reversed)
{
    const uint32_t nodes = topology->nodes->len;
    tutti_arcs arcs = {g_new0(uint32_t, nodes + 1)};
    place_arcs(topology, makes_arcs, reversed, &arcs);
    for (uint32_t node = 0; node < nodes; node++)
        arcs.starts[node + 1] += arcs.starts[node];
    arcs.arcs = g_new(tutti_arc, arcs.starts[nodes] + 1);
    place_arcs(topology, makes_arcs, reversed, &arcs);
    return arcs;
}

static void add_arcs(tutti_graph *graph, const tutti_topology *topology, tutti_outage *outage)
{
    g_autofree bool *makes_arcs = g_new(bool, topology->links->len);
    for (uint32_t index = 0; index < topology->links->len; index++) {
        const tutti_link *link = tutti_topology_link(topology, index);
        makes_arcs[index] = link->from != link->to && is_usable(graph, outage, index, link);
    }
    graph->leaving = list_arcs(topology, makes_arcs, false);
    graph->entering = list_arcs(topology, makes_arcs, true);
}

tutti_graph *tutti_graph_new(const tutti_topology *topology, tutti_outage *outage)
{
    const uint32_t nodes = topology->nodes->len;
    tutti_graph *graph = g_new(tutti_graph, 1);
    *graph = (tutti_graph){
        .nodes = nodes,
        .through = g_new(uint32_t, nodes),
        .loopback = g_new(uint32_t, nodes),
        .is_endpoint = g_new0(bool, nodes),
    };
    for (uint32_t node = 0; node < nodes; node++)
        graph->through[node] = graph->loopback[node] = TUTTI_NO_LINK;
    for (uint32_t rank = 0; rank < topology->endpoints->len; rank++)
        graph->is_endpoint[g_array_index(topology->endpoints, uint32_t, rank)] = true;

    for (uint32_t index = 0; index < topology->links->len; index++) {
        const tutti_link *link = tutti_topology_link(topology, index);
        const bool loops = tutti_graph_is_loopback(link, graph->is_endpoint[link->from]);
        if (link->from == link->to)
            (loops ? graph->loopback : graph->through)[link->from] = index;
    }
    add_arcs(graph, topology, outage);
    return graph;
}

void tutti_graph_free(tutti_graph *graph)
{
    g_free(graph->leaving.starts);
    g_free(graph->leaving.arcs);
    g_free(graph->entering.starts);
    g_free(graph->entering.arcs);
    g_free(graph->through);
    g_free(graph->loopback);
    g_free(graph->is_endpoint);
    g_free(graph);
}

static bool is_shorter(tutti_distance left, tutti_distance right)
{
    if (left.relays != right.relays)
        return left.relays < right.relays;
    return left.links != right.links ? left.links < right.links : left.slowness < right.slowness;
}

/* The distance of a neighbour that goes by way of `node`. An origin is the only node at 0 links. */
static tutti_distance by_way_of(const tutti_graph *graph, uint32_t node, tutti_distance distance,
                                const tutti_arc *arc)
{
    return (tutti_distance){
        .relays = distance.relays + (distance.links > 0 && graph->is_endpoint[node]),
        .links = distance.links + 1 + (graph->through[node] != TUTTI_NO_LINK),
        .slowness = distance.slowness + arc->slowness,
    };
}

/* Bellman-Ford with a queue: in a network few nodes are improved twice, so it beats a heap. */
tutti_distance *tutti_graph_search(const tutti_graph *graph, const tutti_arcs *direction,
                                   const uint32_t *origins, uint32_t origin_count)
{
    tutti_distance *distances = g_new(tutti_distance, graph->nodes);
    g_autofree bool *is_queued = g_new0(bool, graph->nodes);
    const uint32_t wrap = (1U << g_bit_storage(graph->nodes)) - 1;
    g_autofree uint32_t *queue = g_new(uint32_t, wrap + 1);
    for (uint32_t node = 0; node < graph->nodes; node++)
        distances[node] = (tutti_distance){TUTTI_UNREACHED};
    uint32_t tail = 0;
    for (; tail < origin_count; tail++) {
        distances[origins[tail]].relays = 0;
        queue[tail] = origins[tail];
    }

    for (uint32_t head = 0; head != tail; head++) {
        const uint32_t node = queue[head & wrap];
        is_queued[node] = false;
        for (uint32_t index = direction->starts[node]; index < direction->starts[node + 1];
             index++) {
            const tutti_arc *arc = &direction->arcs[index];
            const tutti_distance offered = by_way_of(graph, node, distances[node], arc);
            if (!is_shorter(offered, distances[arc->node]))
                continue;
            distances[arc->node] = offered;
            if (!is_queued[arc->node])
                queue[tail++ & wrap] = arc->node;
            is_queued[arc->node] = true;
        }
    }
    return distances;
}

uint32_t tutti_graph_best_arcs(const tutti_graph *graph, const tutti_distance *distances,
                               uint32_t node, uint32_t *best)
{
    const tutti_arcs *leaving = &graph->leaving;
    uint32_t count = 0;
    for (uint32_t index = leaving->starts[node]; index < leaving->starts[node + 1]; index++) {
        const tutti_arc *arc = &leaving->arcs[index];
        if (distances[arc->node].relays != TUTTI_UNREACHED &&
            !is_shorter(distances[node], by_way_of(graph, arc->node, distances[arc->node], arc)))
            best[count++] = index;
    }
    return count;
}
