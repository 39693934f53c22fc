/* The clerks of a selection as their leader sees them, on whatever backend. */
#pragma once

#include "run/backend.h"
#include "run/select/clerk.h"
#include "run/select/select.h"

typedef struct {
    tutti_backend *backend;
    tutti_clerk *own; /* null if each rank is a process, with a clerk of its own */
    uint32_t ranks;
    const tutti_select_watcher *watcher;
} tutti_office;

typedef struct {
    tutti_clerk_step step;
    GVariant *contents; /* floating */
    const char *yield_type;
    const char *activity; /* for the watcher */
    uint64_t rows;
} tutti_office_order;

/* Has every clerk do a step, and returns what each yields. Of several failures it gives that of the
 * lowest rank, which is the one that a single rank would have met. */
GPtrArray *tutti_office_do(const tutti_office *office, tutti_office_order order, GError **error);
