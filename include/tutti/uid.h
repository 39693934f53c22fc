/* Expert uids: their grammar, and draws from a pattern.
 *
 * A uid is a name and then one or more coordinates, each after a dot: "ffn.24.215". A name is any
 * text without a dot. A coordinate is a decimal number of any size, with no sign or leading zero.
 * A prefix is a name, any number of coordinates and a last dot: "ffn." or "ffn.24.". */
#ifndef TUTTI_UID_H
#define TUTTI_UID_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <tutti/base.h>
#include <tutti/store.h>

/* TUTTI_OK if the text is valid, and otherwise TUTTI_FAILED with the reason. */
TUTTI_API tutti_status tutti_uid_check(const char *text, tutti_error *error);
TUTTI_API tutti_status tutti_uid_check_prefix(const char *text, tutti_error *error);

/* For "ffn.24.215" or "ffn.24.215.", the prefix "ffn.24." and the coordinate "215". */
typedef struct tutti_uid_parts {
    size_t prefix_bytes;    /* the prefix is so much of the text's start */
    const char *coordinate; /* within the text; digits, as it may not fit any integer type */
    size_t coordinate_bytes;
} tutti_uid_parts;

/* Splits a uid or a prefix before its last coordinate. TUTTI_FAILED if the text is neither, or is a
 * prefix without a coordinate. */
TUTTI_API tutti_status tutti_uid_split(const char *text, tutti_uid_parts *parts,
                                       tutti_error *error);

/* Uids that the library has allocated. */
typedef struct tutti_uids {
    size_t count;
    const char *const *texts;
    bool grid_is_full; /* there are fewer than were asked for, and no other uid is free */
} tutti_uids;

/* Frees the uids and leaves the list empty. It takes a list that is all zeros, too. */
TUTTI_API void tutti_uids_clear(tutti_uids *uids);

/* Sets taken[i], which starts as false, for each of the `count` uids that is in use. It is called
 * once a round, and never twice for one uid. The texts last until it returns. Returning false ends
 * the draw with TUTTI_FAILED and no uids. */
typedef bool (*tutti_uid_lookup)(const char *const *uids, size_t count, bool *taken, void *context);

/* Zero is the default of every field. */
typedef struct tutti_uid_sample_options {
    /* Blocks between dots, each fixed text or a range that leaves out its end, as in
     * "ffn.[0:32].[0:256]". Null stands for expert.0, expert.1 and so on, in order. */
    const char *pattern;
    size_t count;
    /* The draws are those of hivemind's generate_uids_from_pattern after Python's
     * random.seed(*seed). With null, every call draws differently. */
    const uint64_t *seed;
    /* Gives up after `attempts` draws for each uid. With 0 it finds a uid whenever one is free. */
    uint64_t attempts;
    tutti_uid_lookup lookup;  /* with null, nothing is taken */
    void *context;            /* for the lookup */
    const tutti_store *store; /* in place of a lookup: what is claimed there is taken */
} tutti_uid_sample_options;

/* Draws distinct uids that are not taken. It reserves nothing: another process may draw the same.
 * If the grid is full or the attempts run out, it returns TUTTI_FAILED with those that it found.
 * Whatever the status, `uids` is set, and the caller clears it. */
TUTTI_API tutti_status tutti_uid_sample(const tutti_uid_sample_options *options, tutti_uids *uids,
                                        tutti_error *error);

#endif
