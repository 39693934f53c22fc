#include "base/limits.h"
#include "formats/recording.h"
#include "formats/recording_lines.h"
#include "formats/xml.h"
#include "model/diary.h"

#include <stdio.h>
#include <string.h>

enum {
    MARK_WITHIN_BYTES = 64,
    /* A case's line holds a scenario, in which a quotation mark takes two bytes. */
    LINE_BYTES_MAX = 2 * TUTTI_XML_BYTES_MAX,
};

bool tutti_is_recording(GBytes *text)
{
    size_t length = 0;
    const char *bytes = g_bytes_get_data(text, &length);
    length = MIN(length, MARK_WITHIN_BYTES);
    return length > 0 && memchr(bytes, '<', length) == NULL &&
           memmem(bytes, length, TUTTI_RECORDING_MARK, strlen(TUTTI_RECORDING_MARK)) != NULL;
}

bool tutti_is_recording_file(const char *path)
{
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
    if (file == NULL)
        return false;
    char start[MARK_WITHIN_BYTES];
    g_autoptr(GBytes) text = g_bytes_new(start, fread(start, 1, sizeof start, file));
    fclose(file);
    return tutti_is_recording(text);
}

typedef struct {
    const char *rest, *end;
    size_t number;
    const char *text; /* of this line, without its ending; null after the last */
    size_t length;
    json_t *line; /* once it is parsed */
} reader;

static reader reader_of(GBytes *text)
{
    size_t length = 0;
    const char *bytes = g_bytes_get_data(text, &length);
    const size_t skipped = length >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    return (reader){bytes + skipped, bytes + length};
}

static void reader_clear(reader *self)
{
    g_clear_pointer(&self->line, json_decref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reader, reader_clear)

/* Passes over empty lines, and the blanks that an editor may leave at the end of one. */
static bool skip_line(reader *self)
{
    for (self->length = 0; self->length == 0 && self->rest < self->end; self->number++) {
        const char *end = memchr(self->rest, '\n', (size_t)(self->end - self->rest));
        self->text = self->rest;
        self->rest = end == NULL ? self->end : end + 1;
        self->length = (size_t)(self->rest - self->text);
        while (self->length > 0 && g_ascii_isspace(self->text[self->length - 1]))
            self->length--;
    }
    return self->length > 0;
}

static bool parse_line(reader *self, GError **error)
{
    json_error_t cause = {.text = "it is too long"};
    reader_clear(self);
    if (self->length <= LINE_BYTES_MAX)
        self->line = json_loadb(self->text, self->length, JSON_REJECT_DUPLICATES, &cause);
    return self->line != NULL || tutti_refuse(error, "the recording is damaged: %s", cause.text);
}

/* The seal has been seen, so there is always one more. */
static bool next_line(reader *self, GError **error)
{
    return (skip_line(self) || tutti_refuse(error, "the recording ends too early")) &&
           parse_line(self, error);
}

static bool is_at(const reader *self, const char *key)
{
    return json_object_get(self->line, key) != NULL;
}

static bool read_start(reader *self, tutti_recording *recording, GError **error)
{
    const char *format = NULL;
    const char *release = NULL;
    json_int_t version = 0;
    if (!next_line(self, error))
        return false;
    if (json_unpack(self->line, "{ss sI ss}", "format", &format, "version", &version, "release",
                    &release) != 0 ||
        strcmp(format, TUTTI_RECORDING_MARK) != 0 || version < 1)
        return tutti_refuse(error, "the recording is damaged: its first line is malformed");
    recording->release = tutti_recorded_text(release);
    return version <= TUTTI_RECORDING_VERSION ||
           tutti_refuse(error,
                        "the recording has version %" JSON_INTEGER_FORMAT
                        ", from tutti %.40s; this tutti reads up to version %d",
                        version, recording->release, TUTTI_RECORDING_VERSION);
}

static bool check_seal(GBytes *text, GError **error)
{
    g_auto(reader) last = {0};
    uint64_t checksum = 0;
    for (reader self = reader_of(text); skip_line(&self); last = self)
        if (last.text != NULL)
            checksum = tutti_recording_checksum(checksum, last.text, last.length);
    const char *stated =
        parse_line(&last, NULL) ? json_string_value(json_object_get(last.line, "checksum")) : NULL;
    if (stated == NULL)
        return tutti_refuse(error, "the recording is cut short: it does not end with its checksum");
    g_autofree char *actual = g_strdup_printf(TUTTI_DIGEST_FORMAT, checksum);
    return strcmp(stated, actual) == 0 ||
           tutti_refuse(error,
                        "the recording is damaged or was edited: its checksum does not match");
}

static bool read_diary(reader *self, uint32_t rank, tutti_outcome *outcome, GError **error)
{
    g_autoptr(GArray) diary = g_array_new(FALSE, FALSE, sizeof(tutti_entry));
    for (tutti_entry before = {0}; is_at(self, "event");) {
        tutti_entry entry = {0};
        if (diary->len == tutti_diary_entries_max(rank, outcome->ranks))
            return tutti_refuse(error, "rank %u has more events than the limit of %u", rank,
                                diary->len);
        if (!tutti_fields_read(tutti_event_fields, self->line, &entry, error) ||
            !tutti_fields_read(tutti_fields_of_event(entry.kind), self->line, &entry, error) ||
            !tutti_entry_check(&entry, diary->len > 0 ? &before : NULL, outcome->ranks, error) ||
            !next_line(self, error))
            return false;
        g_array_append_val(diary, entry);
        before = entry;
    }
    g_ptr_array_add(outcome->diaries, tutti_diary_take(g_steal_pointer(&diary)));
    return true;
}

static bool read_rank(reader *self, uint32_t rank, tutti_outcome *outcome, GError **error)
{
    const json_t *number = json_object_get(self->line, "rank");
    if (!json_is_integer(number) || json_integer_value(number) != rank)
        return tutti_refuse(error, "expected rank %u", rank);
    return tutti_fields_read(tutti_rank_fields, self->line, &outcome->by_rank[rank], error) &&
           next_line(self, error) && read_diary(self, rank, outcome, error);
}

static bool read_outcome(reader *self, tutti_recorded_case *recorded, GError **error)
{
    const uint32_t index = recorded->outcomes->len;
    g_array_set_size(recorded->outcomes, index + 1);
    tutti_outcome *outcome = &g_array_index(recorded->outcomes, tutti_outcome, index);
    if (!tutti_fields_read(tutti_task_fields, self->line, outcome, error))
        return false;
    if (outcome->ranks == 0 || outcome->ranks > TUTTI_RANKS_MAX)
        return tutti_refuse(error, "a task has 1 to %u ranks", TUTTI_RANKS_MAX);
    if (outcome->wrong > 0 && outcome->first_wrong == NULL)
        return tutti_refuse(error, "'first_wrong' is missing");
    outcome->backend = recorded->backend;
    outcome->by_rank = g_new0(tutti_rank_outcome, outcome->ranks);
    outcome->diaries = tutti_diaries_new();
    bool is_read = next_line(self, error);
    for (uint32_t rank = 0; is_read && rank < outcome->ranks; rank++)
        is_read = read_rank(self, rank, outcome, error);
    return is_read;
}

static void case_clear(void *data)
{
    tutti_recorded_case *recorded = data;
    g_free(recorded->title);
    g_free(recorded->scenario);
    g_free(recorded->error);
    g_free(recorded->expected_failure);
    g_array_unref(recorded->outcomes);
}

static bool read_case(reader *self, GArray *cases, GError **error)
{
    g_array_set_size(cases, cases->len + 1);
    tutti_recorded_case *recorded = &g_array_index(cases, tutti_recorded_case, cases->len - 1);
    recorded->outcomes = g_array_new(FALSE, TRUE, sizeof(tutti_outcome));
    g_array_set_clear_func(recorded->outcomes, (GDestroyNotify)tutti_outcome_clear);
    bool is_read =
        tutti_fields_read(tutti_case_fields, self->line, recorded, error) && next_line(self, error);
    while (is_read && is_at(self, "task"))
        is_read = read_outcome(self, recorded, error);
    return is_read &&
           ((recorded->outcomes->len > 0 ? recorded->scenario : recorded->error) != NULL ||
            tutti_refuse(error, "the case before this line lacks its scenario or its tasks"));
}

static bool read_cases(reader *self, GArray *cases, GError **error)
{
    bool is_read = next_line(self, error);
    while (is_read && json_is_string(json_object_get(self->line, "case")))
        is_read = read_case(self, cases, error);
    return is_read && ((cases->len > 0 && is_at(self, "checksum") && !skip_line(self)) ||
                       tutti_refuse(error, "this line is out of place"));
}

tutti_recording *tutti_recording_parse(GBytes *text, const char *name, GError **error)
{
    g_autoptr(tutti_recording) recording = g_new0(tutti_recording, 1);
    recording->cases = g_array_new(FALSE, TRUE, sizeof(tutti_recorded_case));
    g_array_set_clear_func(recording->cases, case_clear);
    g_auto(reader) self = reader_of(text);
    if (!read_start(&self, recording, error) || !check_seal(text, error)) {
        g_prefix_error(error, "%s: ", name);
        return NULL;
    }
    if (!read_cases(&self, recording->cases, error)) {
        g_prefix_error(error, "%s:%zu: ", name, self.number);
        return NULL;
    }
    return g_steal_pointer(&recording);
}

void tutti_recording_free(tutti_recording *recording)
{
    g_free(recording->release);
    g_array_unref(recording->cases);
    g_free(recording);
}
