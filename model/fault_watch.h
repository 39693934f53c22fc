/* Tells which faults struck nothing in a simulation, lest they be taken for harmless. */
#pragma once

#include "model/fault.h"

typedef struct {
    tutti_faults faults; /* copies, to be simulated in place of the originals */
    bool *have_struck;
} tutti_fault_watch;

tutti_fault_watch tutti_fault_watch_start(const tutti_faults *faults);
void tutti_fault_watch_clear(tutti_fault_watch *watch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_fault_watch, tutti_fault_watch_clear)

/* A sentence that names them; null if every fault has struck. */
char *tutti_fault_watch_idle(const tutti_fault_watch *watch, const tutti_topology *topology);
