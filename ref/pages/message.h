/* What the ranks of <pages> tell each other and their referee. */
#pragma once

#include "base/random.h"
#include "ref/pages/fetch.h"
#include "ref/programs/letter.h"

typedef struct {
    tutti_fetch_request request;
    uint32_t is_reply, status, rows, flaw;
    uint64_t retry_after_ps;
    uint64_t content; /* stands for the good rows */
} tutti_page_message;

typedef enum {
    TUTTI_NOTE_PAGE,    /* the page's number and content */
    TUTTI_NOTE_GIVE_UP, /* the page's number and a tutti_fetch_cause */
} tutti_page_note;

/* Null for a letter that is none. */
static inline const tutti_page_message *tutti_page_message_read(const tutti_letter *letter)
{
    return letter->length == sizeof(tutti_page_message) && tutti_letter_is_whole(letter)
               ? letter->bytes
               : NULL;
}

/* The contents of adjacent runs of rows add up to that of both. */
static inline uint64_t tutti_page_content(uint32_t rank, uint64_t page, uint32_t skip,
                                          uint32_t rows)
{
    const uint64_t key = tutti_mix_in(rank, page);
    return tutti_mix_in(key, (uint64_t)skip + rows) - tutti_mix_in(key, skip);
}
