/* The scores, tokens and domains of a run of rows, read into memory. */
#pragma once

#include "run/select/census.h"
#include "run/select/corpus.h"

#include <stdatomic.h>

typedef struct {
    const tutti_corpus *corpus;
    uint64_t first_row, row_count;
    _Atomic uint64_t *rows_done; /* is added to */

    /* Reading fills in the rest. */
    tutti_row_score *scores; /* null if every row is taken unscored */
    uint32_t *tokens;
    uint32_t *domains;    /* numbers in the census; null for none */
    GBytes *owner;        /* of those three */
    tutti_census *census; /* without domains, it has one for all rows */
} tutti_sheet;

bool tutti_sheet_read(tutti_sheet *sheet, GError **error);
void tutti_sheet_clear(tutti_sheet *sheet);

/* For tutti_sheet_read: what comes from the files of --metrics and --domains. */
bool tutti_sheet_read_arrays(tutti_sheet *sheet, GError **error);

/* Why a score cannot be used, or null. */
const char *tutti_sheet_fault(const tutti_sheet *sheet, double score);
