#include "formats/dataset/shard.h"

#include "formats/dataset/room.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* `datasets` takes a folder for finished by the last of these. */
static const char *const folder_files[] = {TUTTI_SHARD_DATA, TUTTI_SHARD_INFO, TUTTI_SHARD_STATE};

typedef struct {
    tutti_durable *file;
    tutti_arrow_writer *batches; /* null for lines */
    GString *lines;
} destination;

static bool copy_line(void *lines, const tutti_record_line *line, GError **error G_GNUC_UNUSED)
{
    const char *end = line->end;
    while (g_ascii_isspace(end[-1]))
        end--;
    g_string_append_len(lines, line->start, end - line->start);
    g_string_append_c((GString *)lines, '\n');
    return true;
}

static bool write_lines(destination *self, GError **error)
{
    const bool done = tutti_durable_write(self->file, self->lines->str, self->lines->len, error);
    g_string_truncate(self->lines, 0);
    return done;
}

static bool write_batch(void *context, const ArrowSchema *type, ArrowArray *batch, GError **error)
{
    destination *self = context;
    if (self->batches != NULL)
        return tutti_arrow_loaded()->write(self->batches, batch, error);
    for (int64_t row = 0; row < batch->length; row++) {
        tutti_cell_append_row(self->lines, type, batch, row);
        g_string_append_c(self->lines, '\n');
    }
    return write_lines(self, error);
}

static bool write_stretch(const tutti_shard_writer *writer, destination *to, GError **error)
{
    const tutti_data_file *from = writer->cursor->stretch.file;
    const bool as_lines = to->batches == NULL;
    if (as_lines && from->format == TUTTI_DATA_LINES)
        return tutti_data_cursor_lines(writer->cursor, copy_line, to->lines, error) &&
               write_lines(to, error);
    const tutti_batch_reading reading = {.schema =
                                             as_lines ? &from->schema : &writer->layout->schema,
                                         .line_schema = &writer->layout->line_schema,
                                         .plain = as_lines,
                                         .visit = write_batch,
                                         .context = to};
    return tutti_data_cursor_batches(writer->cursor, &reading, error);
}

static bool write_rows(const tutti_shard_writer *writer, const tutti_output_shard *shard,
                       destination *to, GError **error)
{
    const uint64_t rows_max = tutti_rows_to_convert(&writer->layout->line_schema);
    for (uint64_t done = 0; done < shard->row_count; done += writer->cursor->stretch.count) {
        tutti_row_set next = {shard->rows + done, 0, MIN(shard->row_count - done, rows_max)};
        tutti_stretch_take(writer->layout->dataset, &next, &writer->cursor->stretch);
        if (!write_stretch(writer, to, error))
            return false;
        if (writer->progress != NULL)
            writer->progress(writer->context, writer->cursor->stretch.count);
    }
    return to->batches == NULL || tutti_arrow_loaded()->write(to->batches, NULL, error);
}

static bool write_data(const tutti_shard_writer *writer, const tutti_output_shard *shard,
                       const char *path, tutti_file_digest *digest, GError **error)
{
    const tutti_shard_layout *layout = writer->layout;
    g_autoptr(tutti_durable) file = tutti_durable_create(path, error);
    g_autoptr(GString) lines = g_string_new(NULL);
    destination to = {.file = file, .lines = lines};
    if (file == NULL)
        return false;
    if (layout->format != TUTTI_SHARDS_JSONL) {
        to.batches = tutti_arrow_loaded()->open_writer(
            &layout->schema, layout->metadata, layout->format == TUTTI_SHARDS_PARQUET,
            (tutti_arrow_sink){tutti_durable_write, file}, error);
        if (to.batches == NULL)
            return tutti_blame(error, "the format of the shards cannot hold these columns");
    }
    const bool written = write_rows(writer, shard, &to, error);
    if (to.batches != NULL)
        tutti_arrow_loaded()->close_writer(to.batches);
    return written && tutti_durable_finish(file, digest, error);
}

bool tutti_shard_write(const tutti_shard_writer *writer, const tutti_output_shard *shard,
                       const char *path, tutti_file_digest *digest, GError **error)
{
    if (path == NULL || writer->layout->format != TUTTI_SHARDS_ARROW)
        return write_data(writer, shard, path, digest, error);
    if (mkdir(path, 0777) != 0)
        return tutti_blame_errno(error, path);
    g_autofree char *data_path = g_build_filename(path, TUTTI_SHARD_DATA, NULL);
    if (!write_data(writer, shard, data_path, digest, error))
        return false;
    g_autofree char *info_path = g_build_filename(path, TUTTI_SHARD_INFO, NULL);
    g_autofree char *state_path = g_build_filename(path, TUTTI_SHARD_STATE, NULL);
    g_autofree char *state = tutti_shard_state(writer->layout, digest->hex);
    return tutti_durable_save(info_path, writer->layout->info, error) &&
           tutti_durable_save(state_path, state, error) && tutti_durable_sync(path, error);
}

bool tutti_shard_is_whole(const tutti_shard_layout *layout, const char *path, const char *digest)
{
    if (layout->format != TUTTI_SHARDS_ARROW)
        return tutti_file_has_digest(path, digest);
    g_autofree char *data_path = g_build_filename(path, TUTTI_SHARD_DATA, NULL);
    g_autofree char *state = tutti_shard_state(layout, digest);
    return tutti_folder_has_text(path, TUTTI_SHARD_STATE, state) &&
           tutti_folder_has_text(path, TUTTI_SHARD_INFO, layout->info) &&
           tutti_file_has_digest(data_path, digest);
}

bool tutti_shard_move(tutti_shard_format format, const char *from, const char *to, GError **error)
{
    if (format != TUTTI_SHARDS_ARROW || !g_file_test(to, G_FILE_TEST_IS_DIR))
        return tutti_durable_rename(from, to, error);
    g_autofree char *state = g_build_filename(to, TUTTI_SHARD_STATE, NULL);
    unlink(state);
    for (size_t index = 0; index < G_N_ELEMENTS(folder_files); index++) {
        g_autofree char *newer = g_build_filename(from, folder_files[index], NULL);
        g_autofree char *older = g_build_filename(to, folder_files[index], NULL);
        if (!tutti_durable_rename(newer, older, error) || !tutti_durable_sync(to, error))
            return false;
    }
    return true;
}

void tutti_shard_remove(const char *path)
{
    if (unlink(path) == 0 || errno == ENOENT)
        return;
    for (size_t index = G_N_ELEMENTS(folder_files); index-- > 0;) {
        g_autofree char *file = g_build_filename(path, folder_files[index], NULL);
        unlink(file);
    }
    rmdir(path);
}
