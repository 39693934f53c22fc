/* A rank that claims uids as a hivemind server does, and is a peer of the DHT from its start. */
#pragma once

#include "ref/programs/protocol.h"

tutti_program *tutti_dht_server_new(const tutti_protocol_setup *setup, uint32_t rank);

/* About what one needs. */
uint64_t tutti_dht_server_bytes(const tutti_protocol_setup *setup);
