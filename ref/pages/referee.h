/* Holds the ranks of <pages> to their promises, from their letters and notes alone. */
#pragma once

#include "ref/programs/protocol.h"

tutti_referee *tutti_page_referee_new(const tutti_protocol_setup *setup);
