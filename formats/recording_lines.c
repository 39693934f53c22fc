#include "formats/recording_lines.h"

#include "formats/recording.h"
#include "model/diary.h"

#include <string.h>

enum {
    NOTE_VALUES = G_N_ELEMENTS((tutti_note){0}.values)
};

static const tutti_choice event_names[] = {
    {"start", TUTTI_HAPPENING_STARTED},
    {"letter", TUTTI_HAPPENING_RECEIVED},
    {"timer", TUTTI_HAPPENING_TIMER},
    {"note", TUTTI_HAPPENING_NOTED},
    {"loss", TUTTI_HAPPENING_LOST},
    {"pause", TUTTI_HAPPENING_PAUSED},
    {"resume", TUTTI_HAPPENING_RESUMED},
    {"crash", TUTTI_HAPPENING_CRASHED},
    {NULL},
};

static const tutti_choice end_names[] = {
    {"finished", TUTTI_END_FINISHED},
    {"crashed", TUTTI_END_CRASHED},
    {"error", TUTTI_END_ERROR},
    {NULL},
};

const tutti_field tutti_case_fields[] = {
    {"case", TUTTI_FIELD_TEXT, offsetof(tutti_recorded_case, title)},
    {"backend", TUTTI_FIELD_CHOICE, offsetof(tutti_recorded_case, backend), tutti_backend_names},
    {"error", TUTTI_FIELD_TEXT, offsetof(tutti_recorded_case, error)},
    {"expected_failure", TUTTI_FIELD_TEXT, offsetof(tutti_recorded_case, expected_failure)},
    {"scenario", TUTTI_FIELD_TEXT, offsetof(tutti_recorded_case, scenario)},
    {NULL},
};

const tutti_field tutti_task_fields[] = {
    {"task", TUTTI_FIELD_SMALL, offsetof(tutti_outcome, task_index)},
    {"ranks", TUTTI_FIELD_SMALL, offsetof(tutti_outcome, ranks)},
    {"time_ps", TUTTI_FIELD_NUMBER, offsetof(tutti_outcome, time_ps)},
    {"digest", TUTTI_FIELD_DIGEST, offsetof(tutti_outcome, digest)},
    {"wrong", TUTTI_FIELD_NUMBER, offsetof(tutti_outcome, wrong)},
    {"first_wrong", TUTTI_FIELD_TEXT, offsetof(tutti_outcome, first_wrong)},
    {"summary", TUTTI_FIELD_TEXT, offsetof(tutti_outcome, summary)},
    {"breakdown", TUTTI_FIELD_TEXT, offsetof(tutti_outcome, breakdown)},
    {"faults_left_out", TUTTI_FIELD_TEXT, offsetof(tutti_outcome, faults_left_out)},
    {"not_replayed", TUTTI_FIELD_TEXT, offsetof(tutti_outcome, not_replayed)},
    {"files", TUTTI_FIELD_TEXT, offsetof(tutti_outcome, files_digest)},
    {NULL},
};

const tutti_field tutti_rank_fields[] = {
    {"end", TUTTI_FIELD_CHOICE, offsetof(tutti_rank_outcome, end), end_names},
    {"digest", TUTTI_FIELD_DIGEST, offsetof(tutti_rank_outcome, digest)},
    {NULL},
};

#define ENTRY(key, type, member) {key, TUTTI_FIELD_##type, offsetof(tutti_entry, member)}
#define SENT_FIELD ENTRY("sent", NUMBER, sent)
#define LETTER_FIELDS ENTRY("from", SMALL, subject), ENTRY("serial", NUMBER, serial)
#define PROGRAM_FIELDS \
    ENTRY("clock_ps", NUMBER, clock_ps), SENT_FIELD, ENTRY("actions", DIGEST, digest)

const tutti_field tutti_event_fields[] = {
    {"event", TUTTI_FIELD_CHOICE, offsetof(tutti_entry, kind), event_names},
    ENTRY("at_ps", NUMBER, at_ps),
    {NULL},
};

const tutti_field *tutti_fields_of_event(uint32_t kind)
{
    static const tutti_field by_kind[][7] = {
        [TUTTI_HAPPENING_STARTED] = {PROGRAM_FIELDS},
        [TUTTI_HAPPENING_RECEIVED] = {LETTER_FIELDS, ENTRY("flipped_bit", OR_NONE, flipped_bit),
                                      PROGRAM_FIELDS},
        [TUTTI_HAPPENING_TIMER] = {ENTRY("timer", SMALL, subject), PROGRAM_FIELDS},
        [TUTTI_HAPPENING_NOTED] = {ENTRY("kind", SMALL, note.kind),
                                   ENTRY("values", VALUES, note.values),
                                   ENTRY("lasts_ps", OR_NONE, note.lasts_ps),
                                   ENTRY("until_ps", OR_NONE, until_ps)},
        [TUTTI_HAPPENING_LOST] = {LETTER_FIELDS, SENT_FIELD},
        [TUTTI_HAPPENING_PAUSED] = {SENT_FIELD},
        [TUTTI_HAPPENING_RESUMED] = {SENT_FIELD},
        [TUTTI_HAPPENING_CRASHED] = {SENT_FIELD},
    };
    return by_kind[kind];
}

static json_t *text_json(const char *text)
{
    g_autofree char *valid = text == NULL ? NULL : g_utf8_make_valid(text, -1);
    return valid == NULL ? NULL : json_string(valid);
}

static json_t *values_json(const uint64_t *values)
{
    json_t *list = json_array();
    for (size_t index = 0; index < NOTE_VALUES; index++)
        json_array_append_new(list, json_integer((json_int_t)values[index]));
    return list;
}

/* Null for a value that is left out. */
static json_t *json_of(const tutti_field *field, const void *value)
{
    const uint64_t *number = value;
    switch (field->type) {
    case TUTTI_FIELD_NUMBER:
        return json_integer((json_int_t)*number);
    case TUTTI_FIELD_OR_NONE:
        return *number == UINT64_MAX ? NULL : json_integer((json_int_t)*number);
    case TUTTI_FIELD_SMALL:
        return json_integer(*(const uint32_t *)value);
    case TUTTI_FIELD_VALUES:
        return values_json(number);
    case TUTTI_FIELD_DIGEST:
        return json_sprintf(TUTTI_DIGEST_FORMAT, *number);
    case TUTTI_FIELD_CHOICE:
        return json_string(tutti_choice_name(field->choices, *(const uint32_t *)value));
    case TUTTI_FIELD_TEXT:
        return text_json(*(char *const *)value);
    }
    g_assert_not_reached();
}

void tutti_fields_write(const tutti_field *fields, const void *source, json_t *line)
{
    for (const tutti_field *field = fields; field->key != NULL; field++) {
        json_t *value = json_of(field, (const char *)source + field->offset);
        if (value != NULL)
            json_object_set_new_nocheck(line, field->key, value);
    }
}

char *tutti_recorded_text(const char *text)
{
    char *copy = g_strdup(text);
    for (char *letter = copy; letter != NULL && *letter != '\0'; letter++)
        if (g_ascii_iscntrl(*letter) && *letter != '\n')
            *letter = ' ';
    return copy;
}

static bool read_number(const json_t *value, uint64_t *number)
{
    *number = (uint64_t)json_integer_value(value);
    return json_is_integer(value);
}

static bool read_values(const json_t *list, uint64_t *values)
{
    bool is_read = json_array_size(list) == NOTE_VALUES;
    for (size_t index = 0; is_read && index < NOTE_VALUES; index++)
        is_read = read_number(json_array_get(list, index), &values[index]);
    return is_read;
}

static bool read_value(const tutti_field *field, const json_t *value, void *target)
{
    const char *text = json_string_value(value);
    uint64_t small = 0;
    switch (field->type) {
    case TUTTI_FIELD_NUMBER:
        return read_number(value, target);
    case TUTTI_FIELD_OR_NONE:
        *(uint64_t *)target = UINT64_MAX;
        return value == NULL || read_number(value, target);
    case TUTTI_FIELD_SMALL:
        *(uint32_t *)target = (uint32_t)json_integer_value(value);
        return read_number(value, &small) && small <= UINT32_MAX;
    case TUTTI_FIELD_VALUES:
        return read_values(value, target);
    case TUTTI_FIELD_DIGEST:
        return text != NULL && g_ascii_string_to_unsigned(text, 16, 0, UINT64_MAX, target, NULL);
    case TUTTI_FIELD_CHOICE:
        return text != NULL && tutti_choice_parse(field->choices, field->key, text, target, NULL);
    case TUTTI_FIELD_TEXT:
        *(char **)target = tutti_recorded_text(text);
        return value == NULL || text != NULL;
    }
    g_assert_not_reached();
}

bool tutti_fields_read(const tutti_field *fields, const json_t *line, void *target, GError **error)
{
    for (const tutti_field *field = fields; field->key != NULL; field++)
        if (!read_value(field, json_object_get(line, field->key), (char *)target + field->offset))
            return tutti_refuse(error, "'%s' is missing or malformed", field->key);
    return true;
}

uint64_t tutti_recording_checksum(uint64_t checksum, const char *line, size_t length)
{
    return XXH3_64bits_withSeed(line, length, checksum);
}
