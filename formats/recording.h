/* Recordings of real runs: lines of JSON, sealed by a checksum. docs/recording.md has the format.
 */
#pragma once

#include "model/result.h"

#define TUTTI_RECORDING_VERSION 1
#define TUTTI_RECORDING_BYTES_MAX (1U << 30)

/* One case of a scenario, as it ran on a real backend. */
typedef struct {
    char *title;
    tutti_backend_kind backend;
    char *scenario;         /* XML with one pinned task for each outcome; null if there is none */
    char *error;            /* that ended the case after these tasks, or null */
    char *expected_failure; /* if the case passed because its scenario expected that */
    GArray *outcomes;       /* tutti_outcome, without their tasks */
} tutti_recorded_case;

typedef struct {
    char *release; /* of the tutti that made it */
    GArray *cases; /* tutti_recorded_case */
} tutti_recording;

/* Whether the text, or the regular file, begins as one does. */
bool tutti_is_recording(GBytes *text);
bool tutti_is_recording_file(const char *path);

/* `name` stands for the file in messages. */
tutti_recording *tutti_recording_parse(GBytes *text, const char *name, GError **error);
void tutti_recording_free(tutti_recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_recording, tutti_recording_free)

/* A recording's text is its start, then for each case that and its outcomes, then its seal. */
GString *tutti_recording_start(void);
void tutti_recording_add_case(GString *text, const tutti_recorded_case *recorded);
void tutti_recording_add_outcome(GString *text, const tutti_outcome *outcome);

/* Seals it, and writes it whole or not at all. */
bool tutti_recording_save(GString *text, const char *path, GError **error);
