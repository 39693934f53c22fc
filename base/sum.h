#pragma once

#include <stdint.h>

/* UINT64_MAX if the sum would pass it. */
static inline uint64_t tutti_saturated_sum(uint64_t left, uint64_t right)
{
    return right > UINT64_MAX - left ? UINT64_MAX : left + right;
}
