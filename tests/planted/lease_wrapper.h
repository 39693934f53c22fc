/* A rank of the real lease, with hooks that tamper with its events and actions. */
#pragma once

#include "ref/uid/lease/message.h"
#include "ref/uid/lease/rank.h"

typedef struct wrapper wrapper;

/* Each may be null. Those that get a message get a copy, which is sealed anew afterwards. */
typedef struct {
    void (*on_setup)(tutti_protocol_setup *setup);
    void (*on_event)(wrapper *self, tutti_event *event);
    void (*on_arrival)(wrapper *self, tutti_lease_message *message);
    /* False keeps it from being sent. */
    bool (*on_departure)(wrapper *self, tutti_lease_message *message, uint32_t receiver);
} lease_flaw;

struct wrapper {
    tutti_program program;
    tutti_program *real;
    const lease_flaw *flaw;
    tutti_protocol_setup setup;
    uint64_t now_ps;
    bool has_restarted;
    GHashTable *counts; /* for the hooks */

    tutti_letter in, out;
    void *in_bytes, *out_bytes;
};

tutti_program *wrapper_new(const lease_flaw *flaw, const tutti_protocol_setup *setup,
                           uint32_t rank);

/* How often it has been called with this key before. */
uint64_t wrapper_count(wrapper *self, uint64_t key);

/* Gives the event a sealed copy of its letter, and returns the copy's bytes. */
void *wrapper_copy_letter(wrapper *self, tutti_event *event);
