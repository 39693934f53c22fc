/* How the hosts of a protocol start together, and agree that no rank has work left.
 *
 * A rank that rests may get work again. So once rank 0 has heard that all rest, it has them hold
 * still, and ends the run only if they still all rest. Each then says goodbye to every other, after
 * which the streams hold no mail. Faults never touch these words. */
#pragma once

#include "backends/tcp/rank.h"

typedef enum {
    TUTTI_SESSION_GATHERING,
    TUTTI_SESSION_RUNNING, /* only now does the program get events */
    TUTTI_SESSION_HELD,
    TUTTI_SESSION_CLOSING,
    TUTTI_SESSION_CLOSED,
} tutti_session_phase;

/* The start of all mail. A letter's bytes follow it. */
typedef struct {
    uint64_t word;
    uint64_t serial, checksum;
    uint64_t time; /* when a letter was sent, in ps of the run; or rank 0's start, in its own ns */
} tutti_envelope;

typedef struct {
    tutti_tcp_rank *mesh;
    tutti_tcp_transport *transport;
    uint32_t rank, ranks;
    tutti_session_phase phase;
    uint64_t origin_ns;

    bool *owes_word; /* by rank */
    uint32_t words_owed;
    bool *rests; /* by rank: its own, and at rank 0 the others' */
    uint32_t resting;
} tutti_session;

tutti_session tutti_session_open(tutti_tcp_rank *mesh);
void tutti_session_clear(tutti_session *session);

/* Since the run began. On one machine all ranks read the same; elsewhere none is ahead of rank 0 at
 * the start. */
uint64_t tutti_session_now_ps(const tutti_session *session);

/* Returns the mail if the letter is for this rank itself, and else null. */
tutti_tcp_mail *tutti_session_post(tutti_session *session, const tutti_letter *letter,
                                   uint64_t serial, uint64_t now_ps);

/* Waits for one piece of mail, but while the session runs, not beyond `until_ps`. `letter` gets it
 * if it is a letter, and else null. */
bool tutti_session_listen(tutti_session *session, uint64_t until_ps, tutti_tcp_mail **letter,
                          GError **error);

/* After each turn of the program. */
void tutti_session_report(tutti_session *session, bool rests);

/* Ends the run for all, whatever work is left. */
void tutti_session_close(tutti_session *session);
