/* Decides how long a waiting rank keeps looking for data before it sleeps. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool shares_core; /* with another rank, to which it then yields at each turn */
    uint64_t now_ns, sleep_at_ns;
    uint64_t resume_at_ns; /* until when yielding does not pay */
    uint32_t backoff;
    uint32_t quick_yields; /* in a row */
} tutti_tcp_spinner;

/* It stops at `until_ns` at the latest. */
void tutti_tcp_spinner_begin(tutti_tcp_spinner *spinner, uint64_t until_ns);

/* Whether to look once more. */
bool tutti_tcp_spinner_turn(tutti_tcp_spinner *spinner);
