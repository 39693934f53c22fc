/* <pages>: every rank fetches pages of its own from a simulated server. */
#pragma once

#include "ref/programs/protocol.h"

extern const tutti_protocol tutti_page_protocol;
