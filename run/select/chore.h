/* Long work on a thread of its own, so that its owner can go on telling how far it is. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef bool (*tutti_chore_work)(void *context, GError **error);

typedef struct tutti_chore tutti_chore;

tutti_chore *tutti_chore_start(tutti_chore_work work, void *context, GError **error);

/* Waits for a moment at most, and says whether the work is over. */
bool tutti_chore_wait(tutti_chore *chore);

/* Waits for the work, frees the chore, and returns as the work did. */
bool tutti_chore_end(tutti_chore *chore, GError **error);
