/* The draws of numpy.random.gumbel after numpy.random.seed, one for each row. */
#pragma once

#include "base/twister.h"

/* The draws that one turn of the twister gives. */
#define TUTTI_GUMBEL_BATCH (TUTTI_TWISTER_WORDS / 2)

/* Passes over the draws of so many rows, without making them. */
void tutti_gumbel_skip(tutti_twister *twister, uint64_t rows);

/* Makes `count` draws, and may fill the rest of the batch with anything. */
void tutti_gumbel_draw(tutti_twister *twister, uint32_t count, double draws[TUTTI_GUMBEL_BATCH]);
