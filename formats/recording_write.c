#include "base/file.h"
#include "formats/recording.h"
#include "formats/recording_lines.h"
#include "model/diary.h"

#include <string.h>

static int append(const char *bytes, size_t length, void *text)
{
    g_string_append_len(text, bytes, (gssize)length);
    return 0;
}

/* Takes over the line. A text that has passed the limit stops growing, and is refused at its end.
 */
static void add_line(GString *text, json_t *line)
{
    if (text->len <= TUTTI_RECORDING_BYTES_MAX) {
        json_dump_callback(line, append, text, JSON_COMPACT);
        g_string_append_c(text, '\n');
    }
    json_decref(line);
}

static json_t *with_fields(json_t *line, const tutti_field *fields, const void *source)
{
    tutti_fields_write(fields, source, line);
    return line;
}

GString *tutti_recording_start(void)
{
    GString *text = g_string_new(NULL);
    add_line(text, json_pack("{ss si ss}", "format", TUTTI_RECORDING_MARK, "version",
                             TUTTI_RECORDING_VERSION, "release", TUTTI_VERSION));
    return text;
}

void tutti_recording_add_case(GString *text, const tutti_recorded_case *recorded)
{
    add_line(text, with_fields(json_object(), tutti_case_fields, recorded));
}

static void add_diary(GString *text, const GPtrArray *diaries, uint32_t rank)
{
    size_t count = 0;
    const tutti_entry *entries = tutti_diary_of(diaries, rank, &count);
    for (size_t index = 0; index < count; index++) {
        const tutti_entry *entry = &entries[index];
        json_t *line = with_fields(json_object(), tutti_event_fields, entry);
        add_line(text, with_fields(line, tutti_fields_of_event(entry->kind), entry));
    }
}

void tutti_recording_add_outcome(GString *text, const tutti_outcome *outcome)
{
    add_line(text, with_fields(json_object(), tutti_task_fields, outcome));
    for (uint32_t rank = 0; rank < outcome->ranks; rank++) {
        json_t *line = json_pack("{si}", "rank", (int)rank);
        add_line(text, with_fields(line, tutti_rank_fields, &outcome->by_rank[rank]));
        if (outcome->diaries != NULL)
            add_diary(text, outcome->diaries, rank);
    }
}

bool tutti_recording_save(GString *text, const char *path, GError **error)
{
    uint64_t checksum = 0;
    for (const char *line = text->str, *end; (end = strchr(line, '\n')) != NULL; line = end + 1)
        checksum = tutti_recording_checksum(checksum, line, (size_t)(end - line));
    add_line(text, json_pack("{so}", "checksum", json_sprintf(TUTTI_DIGEST_FORMAT, checksum)));
    if (text->len > TUTTI_RECORDING_BYTES_MAX)
        return tutti_refuse(error, "%s: the recording would be longer than the limit of %u GiB",
                            path, TUTTI_RECORDING_BYTES_MAX >> 30);
    return tutti_file_write(path, text->str, text->len, error);
}
