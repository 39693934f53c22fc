/* Scenario files. */
#pragma once

#include "formats/xml.h"
#include "model/result.h"

extern const tutti_element tutti_scenario_element;

/* Reads one case of a matrix, whose label may be null. Paths in it start from its file's folder. */
tutti_scenario *tutti_scenario_read(xmlDoc *document, const char *case_label, GError **error);

/* Whether the root is <scenario>, or holds tasks under a misspelt name. Other XML files, such as
 * topologies and reports, may share a folder with scenarios. */
bool tutti_looks_like_scenario(xmlDoc *document);

/* The first task element from this node on, or null. */
xmlNode *tutti_task_node_from(xmlNode *node);

/* The scenario's name as its file gives it, without reading the rest. */
char *tutti_scenario_read_name(xmlDoc *document);

/* A document with the scenario's own options and, unless it is null, the topology of that spec. */
xmlDoc *tutti_scenario_write(const tutti_scenario *scenario, const char *topology_spec,
                             GError **error);

/* Adds a task to such a document. Its paths are made absolute. */
xmlNode *tutti_scenario_write_task(xmlDoc *document, const tutti_task *task);

/* Adds a resolved fault to such a task, or to the root. */
xmlNode *tutti_scenario_write_fault(xmlNode *parent, const tutti_fault *fault,
                                    const tutti_topology *topology);
