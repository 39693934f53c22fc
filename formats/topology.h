/* Topologies as users give them: a preset, a file, or a scenario's <topology>. */
#pragma once

#include "formats/xml.h"
#include "model/topology.h"

extern const tutti_element tutti_topology_element;

/* `spec` is PRESET[:key=value,...] or a file: a SimGrid platform, a <topology>, or a scenario that
 * holds one. A relative path starts from `folder`, or if that is null from the current one. */
tutti_topology *tutti_topology_load(const char *spec, const char *folder, GError **error);

tutti_topology *tutti_topology_read(const xmlNode *node, const char *folder, GError **error);

/* A new <topology> that means the same as `spec`. A file's path stays as it was typed. */
xmlNode *tutti_topology_spec_node(const char *spec, GError **error);

/* Makes the path of the node's file, if it has one, absolute. It starts from `folder`, as above. */
void tutti_topology_node_anchor(xmlNode *node, const char *folder);

/* The text of an explicit <topology> with the same nodes, links, ranks and tuning. Refuses a
 * topology that is too large to be read back. */
GBytes *tutti_topology_format(const tutti_topology *topology, GError **error);
