/* Plans as a scenario that needs no topology, for ranks and for recordings. */
#pragma once

#include "formats/xml.h"
#include "run/plan.h"

/* With the settled scenario's options that decide a result, and no task. */
xmlDoc *tutti_script_new(const tutti_scenario *scenario, const char *inject, tutti_errors errors);

/* The plan's faults must be of no link. */
void tutti_script_add(xmlDoc *script, const tutti_plan *plan);

/* `name` stands for the text in messages. The scenario comes settled, and no other file is read. */
tutti_scenario *tutti_script_read(GBytes *text, const char *name, GError **error);
