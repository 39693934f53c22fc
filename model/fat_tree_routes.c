#include "model/fat_tree_routes.h"

#include "model/detour.h"

uint32_t tutti_tree_route_plainly(const tutti_topology *topology, uint32_t source,
                                  uint32_t destination, uint32_t links[TUTTI_ROUTE_LINKS_MAX])
{
    const tutti_tree_routing *routing = topology->routing;
    const uint32_t level_count = routing->level_count;
    const tutti_tree_terms *from = &routing->terms[(size_t)source * level_count];
    const tutti_tree_terms *to = &routing->terms[(size_t)destination * level_count];
    uint32_t height = 0;
    do {
        links[height] = from[height].subtree + to[height].up;
        height++;
    } while (height < level_count && from[height].subtree != to[height].subtree);

    uint32_t count = height;
    while (height > 0)
        links[count++] = to[--height].down;
    return count;
}

/* SimGrid descends on the cable of the source's place, except that its search of a switch's ports
 * goes on in the child from the port where it stopped, and takes any match that it finds there. */
static void choose_down_cables(const tutti_tree_routing *routing, uint32_t source,
                               uint32_t destination, uint32_t *links, uint32_t count)
{
    const uint32_t height = count / 2;
    uint32_t children[TUTTI_TREE_LEVELS_MAX];
    for (uint32_t level = 0, rest = routing->places[destination]; level < height; level++) {
        children[level] = rest % routing->levels[level].children;
        rest /= routing->levels[level].children;
    }

    uint32_t port = 0;
    for (uint32_t level = height; level-- > 0;) {
        const tutti_tree_level *shape = &routing->levels[level];
        const uint32_t child = children[level];
        g_assert(shape->cables > 0);
        uint32_t cable = port < child ? 0 : (port - child) / shape->children + 1;
        if (level + 1 == height || cable >= shape->cables)
            cable = routing->places[source] % shape->cables;
        port = cable * shape->children + child;
        links[count - 1 - level] += cable * shape->parents * routing->links_per_cable;
    }
}

static uint32_t add_through_links(const tutti_topology *topology, uint32_t source,
                                  uint32_t destination, const uint32_t *cables,
                                  uint32_t cable_count, uint32_t links[TUTTI_ROUTE_LINKS_MAX])
{
    const tutti_tree_routing *routing = topology->routing;
    /* A host that sends to itself meets its own links twice, and they count once. */
    uint32_t node = g_array_index(topology->endpoints, uint32_t, source);
    uint32_t count = tutti_route_append(links, 0, routing->through[node]);
    for (uint32_t index = 0; index < cable_count; index++) {
        if (index == 0 || cables[index] != cables[index - 1])
            links[count++] = cables[index];
        node = tutti_link_far_end(tutti_topology_link(topology, cables[index]), node);
        if (source != destination || index == 0)
            count = tutti_route_append(links, count, routing->through[node]);
    }
    return count;
}

uint32_t tutti_tree_route(const tutti_topology *topology, uint32_t source, uint32_t destination,
                          uint32_t links[TUTTI_ROUTE_LINKS_MAX])
{
    const tutti_tree_routing *routing = topology->routing;
    if (source == destination && routing->first_loopback != TUTTI_NO_LINK) {
        links[0] = routing->first_loopback + source;
        return 1;
    }
    uint32_t cables[TUTTI_ROUTE_LINKS_MAX];
    const uint32_t cable_count = tutti_tree_route_plainly(topology, source, destination, cables);
    choose_down_cables(routing, source, destination, cables, cable_count);
    return add_through_links(topology, source, destination, cables, cable_count, links);
}

typedef struct {
    const tutti_topology *topology;
    tutti_outage *outage;
    uint32_t source, destination;
    uint32_t height;
    uint32_t cables[TUTTI_ROUTE_LINKS_MAX]; /* up, then down */
} climb;

/* Takes a port of the nodes at `place`, on both sides. Says whether both cables and parents live.
 */
static bool take_port(climb *search, uint32_t level, uint32_t place, uint32_t port)
{
    const tutti_tree_routing *routing = search->topology->routing;
    const tutti_tree_level *shape = &routing->levels[level];
    const uint32_t stride = routing->links_per_cable;
    const uint32_t offset = (place * shape->parents * shape->cables + port) * stride;
    const tutti_tree_terms *terms = &routing->terms[level];
    const uint32_t firsts[] = {
        terms[(size_t)search->source * routing->level_count].subtree + offset,
        terms[(size_t)search->destination * routing->level_count].subtree + offset,
    };
    search->cables[level] = firsts[0];
    search->cables[2 * search->height - 1 - level] = firsts[1] + stride - 1;
    for (uint32_t side = 0; side < 2; side++) {
        const uint32_t parent = tutti_topology_link(search->topology, firsts[side])->to;
        if (!tutti_is_live(search->outage, firsts[side] + side * (stride - 1)) ||
            !tutti_is_live(search->outage, routing->through[parent]))
            return false;
    }
    return true;
}

/* Depth first, from the two nodes at `place` in subtrees of `width` nodes. A fault takes parallel
 * cables together, so one of them answers for all. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tree */
static bool climb_from(climb *search, uint32_t level, uint32_t place, uint32_t width)
{
    if (level == search->height)
        return true;
    const tutti_tree_routing *routing = search->topology->routing;
    const tutti_tree_level *shape = &routing->levels[level];
    const tutti_rehash parents =
        tutti_rehash_new(search->source, search->destination, 2 * level, shape->parents);
    const uint32_t cable =
        tutti_rehash_new(search->source, search->destination, 2 * level + 1, shape->cables).start;
    for (uint32_t attempt = 0; attempt < shape->parents; attempt++) {
        const uint32_t parent = tutti_rehash_way(parents, attempt);
        if (take_port(search, level, place, cable * shape->parents + parent) &&
            climb_from(search, level + 1, place + parent * width, width * shape->parents))
            return true;
    }
    return false;
}

uint32_t tutti_tree_detour(const tutti_topology *topology, uint32_t source, uint32_t destination,
                           tutti_outage *outage, uint32_t links[TUTTI_ROUTE_LINKS_MAX])
{
    climb search = {topology, outage, source, destination};
    const uint32_t cable_count =
        tutti_tree_route_plainly(topology, source, destination, search.cables);
    search.height = cable_count / 2;
    if (!climb_from(&search, 0, 0, 1))
        return 0;
    return add_through_links(topology, source, destination, search.cables, cable_count, links);
}
