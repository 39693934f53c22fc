/* Which faults a backend acts out. */
#pragma once

#include "run/plan.h"

/* Those of the plan's faults that a backend acts out; free their list. `rest` gets a sentence on
 * the others, or null if there are none. */
tutti_faults tutti_faults_acted_out(const tutti_plan *plan, tutti_backend_kind backend,
                                    char **rest);
