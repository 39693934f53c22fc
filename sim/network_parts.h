/* The inside of a network, for the file that makes it suffer faults. */
#pragma once

#include "sim/network.h"
#include "sim/sharing.h"

typedef TUTTI_ARRAY(tutti_message *) tutti_messages;
typedef struct tutti_passages tutti_passages;

struct tutti_network {
    tutti_engine *engine;
    const tutti_topology *topology;
    struct tutti_link_state *links;
    tutti_delivery deliver;
    void *context;
    tutti_passages *passages; /* null without faults; else it takes all that is sent */

    /* What this instant has yet to deliver, to route, and to give a rate. */
    tutti_messages ended, sent, entering;
    tutti_messages unsorted;

    tutti_pipe **pipes; /* by link; null until the solver needs one */
    tutti_sharing sharing;
};

/* Delivers what has ended, and once the instant has no more timers, gives every message its rate.
 */
void tutti_network_settle(void *context);

/* Starts a message that has its links, `bytes_left` and `entry_ps`, to which their latency is
 * added. */
static inline void tutti_network_start(tutti_network *network, tutti_message *message)
{
    message->timer.context = network;
    tutti_array_push(&network->engine->arena, &network->sent, message);
}

/* Takes a message out of a settled network, and leaves in `bytes_left` what is still to go. */
void tutti_network_recall(tutti_network *network, tutti_message *message);

/* Gives a link a rate and no latency. The rate may change only while no message has the link. */
void tutti_network_rate_link(tutti_network *network, uint32_t link, double bytes_per_s);

void tutti_passages_send(tutti_passages *passages, tutti_message *message, uint32_t source,
                         uint32_t destination, uint64_t delay_ps);
