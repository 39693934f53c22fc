/* What the explorer covered and found, as text and JSON. */
#pragma once

#include "model/exploration.h"

#include <jansson.h>

char *tutti_exploration_text(const tutti_exploration *exploration);
json_t *tutti_exploration_json(const tutti_exploration *exploration);
