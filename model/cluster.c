/* Builds a cluster. Every cable is laid from the GPUs outwards, so the link after one that leads
 * out is the one that leads back in. */
#include "model/cluster.h"

#include "model/detour.h"

enum {
    EXIT_LINKS_MAX = 3
};

typedef struct {
    uint32_t host;
    uint32_t intra;                /* the link to the inner switch */
    uint32_t exit[EXIT_LINKS_MAX]; /* the links to the leaf */
    uint32_t uplinks;              /* the leaf's link to the first spine; the others follow */
    uint32_t spine;                /* added to `uplinks`, picks the spine that serves this GPU */
} gpu_links;

typedef struct {
    uint32_t exit_count, spines;
    gpu_links gpus[];
} cluster_routing;

static uint32_t route_between_gpus(const tutti_topology *topology, uint32_t source,
                                   uint32_t destination, uint32_t links[TUTTI_ROUTE_LINKS_MAX])
{
    const cluster_routing *routing = topology->routing;
    const gpu_links *from = &routing->gpus[source];
    const gpu_links *to = &routing->gpus[destination];
    if (from->host == to->host) {
        links[0] = from->intra;
        links[1] = to->intra + 1;
        return source == destination ? 0 : 2;
    }

    memcpy(links, from->exit, sizeof from->exit);
    uint32_t count = routing->exit_count;
    if (from->uplinks != to->uplinks) {
        links[count++] = from->uplinks + to->spine;
        links[count++] = to->uplinks + to->spine + 1;
    }
    for (uint32_t index = routing->exit_count; index > 0; index--)
        links[count++] = to->exit[index - 1] + 1;
    return count;
}

/* Only the spine is a choice: a GPU has one port and one inner switch, and a port one leaf. */
static uint32_t change_spine(const tutti_topology *topology, uint32_t source, uint32_t destination,
                             tutti_outage *outage, uint32_t links[TUTTI_ROUTE_LINKS_MAX])
{
    const cluster_routing *routing = topology->routing;
    const gpu_links *from = &routing->gpus[source];
    const gpu_links *to = &routing->gpus[destination];
    if (from->host == to->host || from->uplinks == to->uplinks)
        return 0;

    const uint32_t count = route_between_gpus(topology, source, destination, links);
    uint32_t *crossing = &links[routing->exit_count];
    const tutti_rehash order = tutti_rehash_new(source, destination, 0, routing->spines);
    for (uint32_t attempt = 0; attempt < routing->spines; attempt++) {
        const uint32_t spine = 2 * tutti_rehash_way(order, attempt);
        crossing[0] = from->uplinks + spine;
        crossing[1] = to->uplinks + spine + 1;
        if (tutti_is_live(outage, crossing[0]) && tutti_is_live(outage, crossing[1]))
            return count;
    }
    return 0;
}

static uint32_t nics_per_port(const tutti_cluster *cluster)
{
    return (uint32_t)MAX(1, cluster->nics / cluster->gpus_per_node);
}

static tutti_link port_cable(const tutti_cluster *cluster, uint64_t latency_ps)
{
    return (tutti_link){cluster->nic_bytes_per_s * nics_per_port(cluster), latency_ps};
}

/* Leaves are the first nodes, rail by rail within each block of `leaf_nodes` hosts. */
static void add_fabric(tutti_topology *topology, const tutti_cluster *cluster)
{
    const uint32_t leaves = tutti_cluster_leaves(cluster);
    for (uint32_t leaf = 0; leaf < leaves; leaf++)
        tutti_topology_add_node(topology, TUTTI_NODE_SWITCH, TUTTI_OWN_HOST, "leaf%u", leaf);
    for (uint32_t spine = 0; spine < cluster->spines; spine++)
        tutti_topology_add_node(topology, TUTTI_NODE_SWITCH, TUTTI_OWN_HOST, "spine%u", spine);

    for (uint32_t leaf = 0; leaf < leaves && cluster->spines > 0; leaf++) {
        const uint64_t first_host = leaf / cluster->rails * cluster->leaf_nodes;
        const uint64_t hosts = MIN(cluster->leaf_nodes, cluster->nodes - first_host);
        const uint64_t ports = hosts * tutti_cluster_ports(cluster) / cluster->rails;
        tutti_link uplink = port_cable(cluster, cluster->fabric_latency_ps);
        uplink.bytes_per_s *= (double)ports / (double)cluster->spines / cluster->oversubscription;
        for (uint32_t spine = 0; spine < cluster->spines; spine++)
            tutti_topology_add_cable(topology, uplink, leaf, leaves + spine);
    }
}

/* A host while it is being built. */
typedef struct {
    uint32_t index;
    uint32_t node, inner_switch, first_gpu;
    gpu_links *gpus;
} host_parts;

static void add_gpus(tutti_topology *topology, const tutti_cluster *cluster, host_parts *host)
{
    const tutti_link cable = {cluster->intra_bytes_per_s, cluster->intra_latency_ps};
    host->first_gpu = topology->nodes->len;
    for (uint32_t index = 0; index < cluster->gpus_per_node; index++) {
        const uint32_t gpu = tutti_topology_add_node(topology, TUTTI_NODE_GPU, host->node,
                                                     "node%u.gpu%u", host->index, index);
        g_array_append_val(topology->endpoints, gpu);
        host->gpus[index].host = host->node;
        host->gpus[index].intra =
            tutti_topology_add_cable(topology, cable, gpu, host->inner_switch);
    }
}

/* Joins a NIC to its leaf, and returns the part of a GPU's links that follows from that. */
static gpu_links plug_in(tutti_topology *topology, const tutti_cluster *cluster, uint32_t host,
                         uint32_t port, uint32_t nic)
{
    const uint32_t rails = (uint32_t)cluster->rails;
    const uint32_t spines = (uint32_t)MAX(1, cluster->spines);
    const uint32_t ports_per_rail = tutti_cluster_ports(cluster) / rails;
    const uint32_t leaf = host / (uint32_t)cluster->leaf_nodes * rails + port / ports_per_rail;
    const uint32_t place_on_rail = host * ports_per_rail + port % ports_per_rail;
    const tutti_link cable = port_cable(cluster, cluster->fabric_latency_ps);
    return (gpu_links){
        .exit = {tutti_topology_add_cable(topology, cable, nic, leaf)},
        .uplinks = 2 * leaf * spines,
        .spine = 2 * (place_on_rail % spines),
    };
}

/* A port serves a run of GPUs. Over PCIe they reach it through the inner switch; beside an NVSwitch
 * each has a link of its own to it. */
static void add_port(tutti_topology *topology, const tutti_cluster *cluster, const host_parts *host,
                     uint32_t port)
{
    const uint32_t nic = tutti_topology_add_node(topology, TUTTI_NODE_NIC, host->node,
                                                 "node%u.nic%u", host->index, port);
    g_array_index(topology->nodes, tutti_node, nic).devices = nics_per_port(cluster);
    const tutti_link cable = port_cable(cluster, cluster->nic_latency_ps);
    const uint32_t from_switch =
        cluster->intra == TUTTI_INTRA_PCIE
            ? tutti_topology_add_cable(topology, cable, host->inner_switch, nic)
            : TUTTI_NO_LINK;
    const gpu_links outer =
        cluster->nodes > 1 ? plug_in(topology, cluster, host->index, port, nic) : (gpu_links){0};

    const uint32_t gpus = (uint32_t)cluster->gpus_per_node;
    const uint32_t ports = tutti_cluster_ports(cluster);
    for (uint32_t index = port * gpus / ports; index < (port + 1) * gpus / ports; index++) {
        gpu_links *gpu = &host->gpus[index];
        gpu->exit[0] = from_switch == TUTTI_NO_LINK
                           ? tutti_topology_add_cable(topology, cable, host->first_gpu + index, nic)
                           : gpu->intra;
        gpu->exit[tutti_route_append(gpu->exit, 1, from_switch)] = outer.exit[0];
        gpu->uplinks = outer.uplinks;
        gpu->spine = outer.spine;
    }
}

static void add_host(tutti_topology *topology, const tutti_cluster *cluster, uint32_t index)
{
    cluster_routing *routing = topology->routing;
    host_parts host = {.index = index, .gpus = &routing->gpus[topology->endpoints->len]};
    host.node = tutti_topology_add_node(topology, TUTTI_NODE_HOST, TUTTI_OWN_HOST, "node%u", index);
    host.inner_switch =
        tutti_topology_add_node(topology, TUTTI_NODE_INNER_SWITCH, host.node, "node%u.%s", index,
                                tutti_choice_name(tutti_intra_choices, cluster->intra));
    add_gpus(topology, cluster, &host);
    for (uint32_t port = 0; port < tutti_cluster_ports(cluster); port++)
        add_port(topology, cluster, &host, port);
}

tutti_topology *tutti_cluster_build(const char *name, tutti_cluster cluster, GError **error)
{
    g_autoptr(tutti_topology) topology = tutti_topology_new(name);
    if (!tutti_cluster_complete(&cluster, &topology->tuning, error))
        return NULL;

    const size_t gpus = cluster.nodes * cluster.gpus_per_node;
    cluster_routing *routing = g_malloc0(sizeof(cluster_routing) + gpus * sizeof(gpu_links));
    routing->exit_count = cluster.intra == TUTTI_INTRA_PCIE ? 3 : 2;
    routing->spines = (uint32_t)cluster.spines;
    topology->routing = routing;
    topology->free_routing = g_free;
    topology->route = route_between_gpus;
    topology->detour = change_spine;

    add_fabric(topology, &cluster);
    for (uint32_t host = 0; host < cluster.nodes; host++)
        add_host(topology, &cluster, host);
    return g_steal_pointer(&topology);
}
