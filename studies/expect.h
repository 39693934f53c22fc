/* Holds outcomes against a scenario's expectations and goldens. Each miss is added to the verdict.
 */
#pragma once

#include "model/result.h"

bool tutti_expects_digest(const tutti_task *task);
bool tutti_expects_algorithm(const tutti_task *task);

void tutti_judge_outcome(const tutti_task *task, const tutti_outcome *outcome, tutti_errors errors,
                         tutti_verdict *verdict);

/* After the last task. */
void tutti_judge_totals(const tutti_scenario *scenario, tutti_verdict *verdict);

/* Last of all. Failures become a pass if each of them was expected, and a missing one fails. */
void tutti_judge_failures(const tutti_scenario *scenario, tutti_verdict *verdict);
