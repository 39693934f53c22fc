#pragma once

#include "ref/programs/protocol.h"

/* hivemind's way to claim uids, on a DHT. Two ranks may end up with the same one. */
extern const tutti_protocol tutti_check_then_declare_protocol;
