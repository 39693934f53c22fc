/* What the ways to claim uids are told. */
#pragma once

#include "ref/uid/pattern.h"

typedef struct {
    uint64_t ttl_ps; /* of a lease or a declaration */
} tutti_claim_settings;
