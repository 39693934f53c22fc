/* Runs the selection's program on the ranks of one process. */
#pragma once

#include "run/cast.h"
#include "run/select/sheet.h"

typedef struct {
    GArray *shards;   /* tutti_output_shard, of these ranks */
    GPtrArray *lists; /* which own the shards' rows */
    uint64_t time_ps;
} tutti_select_choice;

/* The sheet has the cast's rows, and gives up its memory. `all` is the sorted census of all ranks.
 * The sheet's chosen rows are added to `chosen`, which goes by its numbers. */
bool tutti_select_choose(tutti_sheet *sheet, const tutti_census_view *all, tutti_amount *chosen,
                         tutti_cast *cast, uint32_t ranks, tutti_select_choice *choice,
                         GError **error);
void tutti_select_choice_clear(tutti_select_choice *choice);
