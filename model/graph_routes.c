/* As in a switch, a table gives each node one way on for each destination. A table is made when
 * its destination is first asked for, and leaves out the nodes that have only one way. */
#include "model/graph_routes.h"

#include "model/detour.h"
#include "model/graph.h"

#include <inttypes.h>

#define NO_ROW UINT32_MAX
#define WORD_BITS 32U

typedef struct {
    tutti_graph *graph;
    uint32_t ranks, row_count;
    uint32_t *rows;   /* by node: its place in a table */
    uint32_t *places; /* by rank: counts the endpoints switch by switch */
    void **tables;    /* by rank: for each row, the index of a leaving arc; then a bit for each rank
                         that has a route */
} graph_routing;

static graph_routing *graph_routing_new(const tutti_topology *topology, tutti_outage *outage)
{
    tutti_graph *graph = tutti_graph_new(topology, outage);
    graph_routing *routing = g_new(graph_routing, 1);
    *routing = (graph_routing){
        .graph = graph,
        .ranks = topology->endpoints->len,
        .rows = g_new(uint32_t, graph->nodes),
        .tables = g_new0(void *, topology->endpoints->len),
    };
    for (uint32_t node = 0; node < graph->nodes; node++) {
        const uint32_t ways = graph->leaving.starts[node + 1] - graph->leaving.starts[node];
        routing->rows[node] = ways > 1 ? routing->row_count++ : NO_ROW;
    }
    return routing;
}

static void graph_routing_free(void *data)
{
    graph_routing *routing = data;
    for (uint32_t rank = 0; rank < routing->ranks; rank++)
        g_free(routing->tables[rank]);
    g_free((void *)routing->tables);
    g_free(routing->places);
    g_free(routing->rows);
    tutti_graph_free(routing->graph);
    g_free(routing);
}

static uint32_t node_of(const tutti_topology *topology, uint32_t rank)
{
    return g_array_index(topology->endpoints, uint32_t, rank);
}

static uint32_t *new_arc_list(const tutti_graph *graph)
{
    return g_new(uint32_t, graph->leaving.starts[graph->nodes] + 1);
}

/* With no way chosen yet. */
static uint32_t *new_table(const tutti_topology *topology, const graph_routing *routing,
                           uint32_t target, const tutti_distance *distances)
{
    uint32_t *table = g_new0(uint32_t, routing->row_count + routing->ranks / WORD_BITS + 1);
    const uint32_t links_max =
        TUTTI_ROUTE_LINKS_MAX - (routing->graph->through[target] != TUTTI_NO_LINK);
    for (uint32_t source = 0; source < routing->ranks; source++) {
        const tutti_distance distance = distances[node_of(topology, source)];
        if (distance.relays != TUTTI_UNREACHED && distance.links <= links_max)
            table[routing->row_count + source / WORD_BITS] |= 1U << source % WORD_BITS;
    }
    return table;
}

/* D-mod-k for any graph. Of k equal ways a node takes number (place / divisor) mod k, where the
 * divisor is the product of the ways that a route has chosen from before it gets there. */
static uint32_t *make_table(const tutti_topology *topology, const graph_routing *routing,
                            uint32_t rank)
{
    const tutti_graph *graph = routing->graph;
    const uint32_t target = node_of(topology, rank);
    g_autofree tutti_distance *distances = tutti_graph_search(graph, &graph->entering, &target, 1);
    g_autofree uint32_t *best = new_arc_list(graph);
    g_autofree uint64_t *divisors = g_new0(uint64_t, graph->nodes); /* 0 where no route passes */
    uint32_t longest = 0;
    for (uint32_t source = 0; source < routing->ranks; source++) {
        divisors[node_of(topology, source)] = 1;
        longest = MAX(longest, distances[node_of(topology, source)].links);
    }

    uint32_t *table = new_table(topology, routing, target, distances);
    for (uint32_t links = longest; links > 0; links--) {
        for (uint32_t node = 0; node < graph->nodes; node++) {
            if (distances[node].links != links || divisors[node] == 0)
                continue;
            const uint32_t ways = tutti_graph_best_arcs(graph, distances, node, best);
            g_assert(ways > 0);
            const uint32_t arc =
                best[ways == 1 ? 0 : routing->places[rank] / divisors[node] % ways];
            if (routing->rows[node] != NO_ROW)
                table[routing->rows[node]] = arc;
            /* Once the place's digits are spent, start over rather than always take the first. */
            const uint64_t divisor = divisors[node] * ways;
            uint64_t *next = &divisors[graph->leaving.arcs[arc].node];
            *next = MAX(*next, divisor < routing->ranks ? divisor : 1);
        }
    }
    return table;
}

static inline const uint32_t *table_for(const tutti_topology *topology,
                                        const graph_routing *routing, uint32_t destination)
{
    /* Simulations in several threads may share a topology. */
    void **slot = &routing->tables[destination];
    if (g_atomic_pointer_get(slot) == NULL) {
        uint32_t *made = make_table(topology, routing, destination);
        if (!g_atomic_pointer_compare_and_exchange(slot, NULL, made))
            g_free(made);
    }
    return g_atomic_pointer_get(slot);
}

static inline uint32_t follow_table(const tutti_topology *topology, const graph_routing *routing,
                                    uint32_t source, uint32_t destination,
                                    uint32_t links[TUTTI_ROUTE_LINKS_MAX])
{
    const tutti_graph *graph = routing->graph;
    const uint32_t *table = table_for(topology, routing, destination);
    uint32_t node = node_of(topology, source);
    uint32_t count = tutti_route_append(links, 0, graph->through[node]);
    for (const uint32_t target = node_of(topology, destination); node != target;) {
        const uint32_t row = routing->rows[node];
        const tutti_arc *arc =
            &graph->leaving.arcs[row == NO_ROW ? graph->leaving.starts[node] : table[row]];
        node = arc->node;
        links[count] = arc->link;
        count = tutti_route_append(links, count + 1, graph->through[node]);
    }
    return count;
}

static uint32_t route_by_table(const tutti_topology *topology, uint32_t source,
                               uint32_t destination, uint32_t links[TUTTI_ROUTE_LINKS_MAX])
{
    const graph_routing *routing = topology->routing;
    if (source == destination)
        return tutti_route_append(links, 0, routing->graph->loopback[node_of(topology, source)]);
    return follow_table(topology, routing, source, destination, links);
}

/* The same routing on the links that live, which the outage keeps for as long as they do. */
static uint32_t detour_by_table(const tutti_topology *topology, uint32_t source,
                                uint32_t destination, tutti_outage *outage,
                                uint32_t links[TUTTI_ROUTE_LINKS_MAX])
{
    if (outage->memo == NULL) {
        const graph_routing *usual = topology->routing;
        graph_routing *made = graph_routing_new(topology, outage);
        made->places = g_memdup2(usual->places, usual->ranks * sizeof(uint32_t));
        outage->memo = made;
        outage->free_memo = graph_routing_free;
    }
    const graph_routing *routing = outage->memo;
    const uint32_t *has_route = table_for(topology, routing, destination) + routing->row_count;
    if ((has_route[source / WORD_BITS] >> source % WORD_BITS & 1) == 0)
        return 0;
    return follow_table(topology, routing, source, destination, links);
}

static GArray *list_switches(const tutti_topology *topology)
{
    GArray *switches = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t node = 0; node < topology->nodes->len; node++)
        if (tutti_topology_node(topology, node)->kind == TUTTI_NODE_SWITCH)
            g_array_append_val(switches, node);
    return switches;
}

/* Numbering the endpoints of a switch in a row spreads them evenly over the ways to it, also where
 * their ranks are strided, as on rails. */
static uint32_t *number_by_switch(const tutti_topology *topology, const tutti_graph *graph)
{
    const uint32_t ranks = topology->endpoints->len;
    g_autoptr(GArray) switches = list_switches(topology);
    g_autofree tutti_distance *distances =
        tutti_graph_search(graph, &graph->entering, (void *)switches->data, switches->len);
    g_autofree uint32_t *best = new_arc_list(graph);
    g_autofree uint32_t *starts = g_new0(uint32_t, graph->nodes + 1);
    uint32_t *places = g_new(uint32_t, ranks);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        uint32_t node = node_of(topology, rank);
        while (tutti_graph_best_arcs(graph, distances, node, best) > 0)
            node = graph->leaving.arcs[best[0]].node;
        places[rank] = node;
        starts[node + 1]++;
    }
    for (uint32_t node = 0; node < graph->nodes; node++)
        starts[node + 1] += starts[node];
    for (uint32_t rank = 0; rank < ranks; rank++)
        places[rank] = starts[places[rank]]++;
    return places;
}

/* The most links between `origin` and an endpoint, and that endpoint's node. With `direct`, a
 * route through another endpoint counts as none. */
static uint32_t farthest_endpoint(const tutti_graph *graph, const tutti_arcs *direction,
                                  uint32_t origin, bool direct, uint32_t *farthest)
{
    g_autofree tutti_distance *distances = tutti_graph_search(graph, direction, &origin, 1);
    uint32_t longest = 0;
    for (uint32_t node = 0; node < graph->nodes; node++) {
        const tutti_distance distance = distances[node];
        const bool is_cut_off = direct ? distance.relays > 0 : distance.relays == TUTTI_UNREACHED;
        const uint32_t links =
            is_cut_off ? TUTTI_UNREACHED : distance.links + (graph->through[node] != TUTTI_NO_LINK);
        if (graph->is_endpoint[node] && links > longest) {
            longest = links;
            *farthest = node;
        }
    }
    return longest;
}

/* If all endpoints are close to one switch they are close to each other. That settles most
 * networks in two searches instead of one for each endpoint. */
static bool has_hub(const tutti_topology *topology, const tutti_graph *graph)
{
    g_autoptr(GArray) switches = list_switches(topology);
    if (switches->len == 0)
        return false;
    const uint32_t hub = g_array_index(switches, uint32_t, switches->len - 1);
    uint32_t farthest = 0;
    const uint64_t inwards = farthest_endpoint(graph, &graph->entering, hub, true, &farthest);
    return inwards + farthest_endpoint(graph, &graph->leaving, hub, true, &farthest) <=
           TUTTI_ROUTE_LINKS_MAX;
}

static bool check_routes(const tutti_topology *topology, const tutti_graph *graph,
                         uint32_t *culprit, GError **error)
{
    if (has_hub(topology, graph))
        return true;
    for (uint32_t rank = 0; rank < topology->endpoints->len; rank++) {
        const uint32_t links =
            farthest_endpoint(graph, &graph->entering, node_of(topology, rank), false, culprit);
        if (links <= TUTTI_ROUTE_LINKS_MAX)
            continue;
        const char *from = tutti_topology_node(topology, *culprit)->name;
        const char *to = tutti_topology_endpoint(topology, rank)->name;
        if (links == TUTTI_UNREACHED)
            return tutti_refuse(error, "no links lead from '%s' to '%s'", from, to);
        return tutti_refuse(error, "the route from '%s' to '%s' has %u links; the limit is %u",
                            from, to, links, TUTTI_ROUTE_LINKS_MAX);
    }
    return true;
}

bool tutti_graph_check_size(const tutti_topology *topology, GError **error)
{
    const uint32_t ranks = topology->endpoints->len;
    const uint32_t size = MAX(topology->links->len, topology->nodes->len);
    return (uint64_t)ranks * size <= TUTTI_GRAPH_SIZE_MAX ||
           tutti_refuse(error,
                        "%u ranks times %u links or nodes pass the limit of %" PRIu64
                        " for an explicit topology",
                        ranks, size, TUTTI_GRAPH_SIZE_MAX);
}

bool tutti_graph_add_routes(tutti_topology *topology, uint32_t *culprit, GError **error)
{
    graph_routing *routing = graph_routing_new(topology, NULL);
    topology->routing = routing;
    topology->free_routing = graph_routing_free;
    if (!check_routes(topology, routing->graph, culprit, error))
        return false;
    routing->places = number_by_switch(topology, routing->graph);
    topology->route = route_by_table;
    topology->detour = detour_by_table;
    return true;
}
