/* A rank of <pages>: it hosts a fetcher over letters, and the first rank the server too. */
#pragma once

#include "ref/programs/protocol.h"

tutti_program *tutti_page_rank_new(const tutti_protocol_setup *setup, uint32_t rank);
