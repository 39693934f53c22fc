/* Further simulations of a task: for its account, and for <scenario twice="true">. */
#pragma once

#include "run/plan.h"

/* Adds to the verdict what they show. Does nothing if neither is asked for. */
bool tutti_retrial(const tutti_plan *plan, bool accounts, tutti_verdict *verdict, GError **error);
