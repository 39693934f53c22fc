/* One peer of the DHT. It keeps declarations for others, and looks up or declares uids itself. */
#pragma once

#include "ref/programs/machine.h"
#include "ref/programs/protocol.h"
#include "ref/uid/sample.h"

/* The timer that a node uses of its machine's. */
#define TUTTI_DHT_TIMER 0U

typedef struct tutti_dht_node tutti_dht_node;

/* It acts through the machine. That and the setup outlive it. */
tutti_dht_node *tutti_dht_node_new(tutti_machine *machine, const tutti_protocol_setup *setup,
                                   uint32_t rank);
void tutti_dht_node_free(tutti_dht_node *node);

/* About what a node needs. */
uint64_t tutti_dht_node_bytes(const tutti_protocol_setup *setup);

/* Takes every event of the machine, before the machine acts on it. */
void tutti_dht_node_handle(tutti_dht_node *node, const tutti_event *event);

bool tutti_dht_node_is_idle(const tutti_dht_node *node);

/* These start a batch on an idle node. It ends, perhaps at once, when the node is idle again, and
 * its arrays last until then. */
void tutti_dht_node_look_up(tutti_dht_node *node, tutti_uid_round round);
void tutti_dht_node_declare(tutti_dht_node *node, tutti_uid_places uids);
