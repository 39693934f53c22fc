/* The lines of a recording. One table of fields serves both reading and writing. */
#pragma once

#include "base/json.h"
#include "base/names.h"

#define TUTTI_RECORDING_MARK "tutti-recording"

typedef enum {
    TUTTI_FIELD_NUMBER,  /* uint64_t, in two's complement */
    TUTTI_FIELD_OR_NONE, /* the same, and left out if it is UINT64_MAX */
    TUTTI_FIELD_SMALL,   /* uint32_t */
    TUTTI_FIELD_VALUES,  /* those of a note */
    TUTTI_FIELD_DIGEST,  /* uint64_t, as 16 hexadecimal digits */
    TUTTI_FIELD_CHOICE,  /* an enum, by its name */
    TUTTI_FIELD_TEXT,    /* char *, and left out if it is null */
} tutti_field_type;

typedef struct {
    const char *key;
    tutti_field_type type;
    size_t offset;
    const tutti_choice *choices;
} tutti_field;

/* Each list ends with a null key, and a line is known by its first. */
extern const tutti_field tutti_case_fields[];  /* of a tutti_recorded_case */
extern const tutti_field tutti_task_fields[];  /* of a tutti_outcome */
extern const tutti_field tutti_rank_fields[];  /* of a tutti_rank_outcome */
extern const tutti_field tutti_event_fields[]; /* of any tutti_entry */

/* The further fields of an entry of that kind. */
const tutti_field *tutti_fields_of_event(uint32_t kind);

void tutti_fields_write(const tutti_field *fields, const void *source, json_t *line);

/* Texts that it has read are the target's to free, also after an error. */
bool tutti_fields_read(const tutti_field *fields, const json_t *line, void *target, GError **error);

/* A copy without the control characters that would steer a terminal. Null stays so. */
char *tutti_recorded_text(const char *text);

/* Of the lines so far and one more, which is without its ending. */
uint64_t tutti_recording_checksum(uint64_t checksum, const char *line, size_t length);
