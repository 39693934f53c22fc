/* <claim method="lease">: the ranks of rank.h, before a referee of holders, fences and ledger. */
#pragma once

#include "ref/programs/protocol.h"

#define TUTTI_LEASE_UIDS_MAX (UINT64_C(1) << 28) /* over all ranks and rounds */
#define TUTTI_LEASE_TERMS_MAX 1000000U           /* lease times in a rank's work */

extern const tutti_protocol tutti_lease_protocol;
