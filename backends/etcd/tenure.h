/* Which of etcd's leases stands for the claimer's. Keys move to a new one after each election: a
 * former leader that wakes from a pause revokes the leases whose renewals it has missed. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t current;
    uint64_t term;   /* no leader of an earlier one knows the current lease */
    uint64_t former; /* while keys are still under it; otherwise 0 */
} tutti_etcd_leases;

/* Threads share it. A `name` is the claimer's lease, which is the first of etcd's. */
typedef struct {
    GMutex lock;
    uint64_t name;
    tutti_etcd_leases leases;
    uint64_t filling; /* the lease that a TAKE is putting keys under, or 0 */
} tutti_tenure;

void tutti_tenure_start(tutti_tenure *tenure, uint64_t name, uint64_t term);

/* A name from before the last start stands for itself, and cannot be changed. */
tutti_etcd_leases tutti_tenure_get(tutti_tenure *tenure, uint64_t name);
void tutti_tenure_set(tutti_tenure *tenure, uint64_t name, tutti_etcd_leases leases);

/* Returns the current lease. */
uint64_t tutti_tenure_begin_filling(tutti_tenure *tenure);
void tutti_tenure_end_filling(tutti_tenure *tenure);
bool tutti_tenure_is_filling(tutti_tenure *tenure, uint64_t lease);
