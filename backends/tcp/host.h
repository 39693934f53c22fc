#pragma once

#include "backends/tcp/ordeal.h"
#include "ref/programs/program.h"

/* Runs a program to its end. After a failure the transport carries nothing more. The ordeal may
 * be null. */
bool tutti_tcp_host_on(tutti_tcp_transport *transport, tutti_tcp_ordeal *ordeal,
                       tutti_program *program, GError **error);
