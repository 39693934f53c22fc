/* Runs one rank of a protocol on the mesh. It acts out the faults of ranks, letters, partitions and
 * clocks itself, so a rank that crashes keeps its process. */
#pragma once

#include "backends/tcp/rank.h"
#include "model/fault.h"
#include "ref/programs/protocol.h"

/* Returns the rank's diary (model/diary.h) once no rank has work left, a program has failed, or
 * `deadline_ps` has passed. A replay tells which. */
GBytes *tutti_tcp_host_protocol(tutti_tcp_rank *mesh, const tutti_protocol *protocol,
                                const tutti_protocol_setup *setup, const tutti_faults *faults,
                                uint64_t deadline_ps, GError **error);
