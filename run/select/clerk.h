/* Does a selection's work for the ranks of one process, a step at a time as the leader asks.
 *
 * Steps that touch files go on in the background, and the leader asks again until they are over. So
 * it can show progress, and no rank waits in a collective, or seems stalled, while another reads.
 */
#pragma once

#include "run/cast.h"
#include "run/select/census.h"
#include "run/select/corpus.h"

/* In order, each with what its request holds and what its last reply yields. */
typedef enum {
    TUTTI_CLERK_READ,   /* TUTTI_CLERK_READ_TYPE; the census of the process's rows */
    TUTTI_CLERK_CHOOSE, /* the sorted census of all rows; TUTTI_CLERK_CHOSEN_TYPE */
    TUTTI_CLERK_SURVEY, /* "()"; "ay", the survey of the process's rows */
    TUTTI_CLERK_REVIEW, /* "(uay)", the number of shards and the survey; "(tt)", kept and damaged */
    TUTTI_CLERK_WRITE,  /* "()"; "()" */
    TUTTI_CLERK_GO_ON,  /* "()"; that of the step that is under way */
} tutti_clerk_step;

/* The ranks, the job, and the index of its corpus. */
#define TUTTI_CLERK_READ_TYPE "(u" TUTTI_SELECT_JOB_TYPE TUTTI_CORPUS_INDEX_TYPE ")"
/* The process's shards, the exchange's picoseconds, and its chosen rows and tokens by domain. */
#define TUTTI_CLERK_CHOSEN_TYPE "(tta(tt))"

/* The step and its contents. */
#define TUTTI_CLERK_REQUEST_TYPE "(uv)"
/* The rows done so far; a failure's code, or 0, and its message; the yield, once it is there. */
#define TUTTI_CLERK_REPLY_TYPE "(tuaymv)"

typedef struct tutti_clerk tutti_clerk;

/* In the leader's process it borrows that one's corpus and output. Elsewhere both are null. */
tutti_clerk *tutti_clerk_new(tutti_cast *cast, tutti_corpus *corpus, tutti_output *output);
void tutti_clerk_free(tutti_clerk *clerk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_clerk, tutti_clerk_free)

/* A failure that others may be waiting behind is an error here, and not a reply. */
GBytes *tutti_clerk_answer(tutti_clerk *clerk, GBytes *request, GError **error);

/* Takes a floating message. */
GBytes *tutti_clerk_encode(GVariant *message);
