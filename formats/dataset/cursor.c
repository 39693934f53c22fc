#include "formats/dataset/cursor.h"

#include "base/names.h"
#include "formats/dataset/builder.h"

tutti_data_cursor *tutti_data_cursor_new(void)
{
    tutti_data_cursor *self = g_new0(tutti_data_cursor, 1);
    self->fields = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    self->text = g_string_new(NULL);
    return self;
}

static void leave_file(tutti_data_cursor *self)
{
    g_clear_pointer(&self->source, tutti_arrow_source_close);
    g_clear_pointer(&self->stream, tutti_line_stream_free);
    g_ptr_array_set_size(self->fields, 0);
    self->file = NULL;
    self->piece = NULL;
}

void tutti_data_cursor_free(tutti_data_cursor *cursor)
{
    leave_file(cursor);
    g_ptr_array_unref(cursor->fields);
    g_string_free(cursor->text, TRUE);
    g_free(cursor);
}

static bool load_text(tutti_data_cursor *self, GError **error)
{
    const tutti_data_file *file = self->stretch.file;
    const tutti_piece *piece = self->stretch.piece;
    if (piece == self->piece)
        return true;
    if (file != self->file || piece < self->piece)
        leave_file(self);
    if (!tutti_data_file_check(file, error))
        return false;
    if (self->stream == NULL)
        self->stream = tutti_line_stream_open(file, error);
    if (self->stream == NULL || !tutti_line_stream_read(self->stream, piece, self->text, error)) {
        leave_file(self);
        return tutti_blame(error, file->path);
    }
    self->file = file;
    self->piece = piece;
    return true;
}

bool tutti_data_cursor_lines(tutti_data_cursor *cursor, tutti_line_visitor visit, void *context,
                             GError **error)
{
    if (!load_text(cursor, error))
        return false;
    const tutti_stretch *stretch = &cursor->stretch;
    const GString *text = cursor->text;
    tutti_record_line line = tutti_record_line_before(text->str, stretch->piece->first_line);
    uint64_t row = stretch->piece->first_row;
    for (uint32_t index = 0; index < stretch->count; index++) {
        for (; row <= stretch->rows[index]; row++)
            if (!tutti_record_line_next(&line, text->str + text->len))
                return tutti_refuse(error, "%s: it changed while it was being read",
                                    stretch->file->path);
        if (!visit(context, &line, error))
            return false;
    }
    return true;
}

/* Appends the names that lead to a field. A name with a dot in it goes before a path. */
static bool find_field(const ArrowSchema *type, const char *field, GStrvBuilder *names)
{
    const ArrowSchema *parent = NULL;
    for (int64_t index = 0; strcmp(type->format, "+s") == 0 && index < type->n_children; index++) {
        const char *name = type->children[index]->name;
        if (strcmp(field, name) == 0) {
            g_strv_builder_add(names, name);
            return true;
        }
        if (g_str_has_prefix(field, name) && field[strlen(name)] == '.')
            parent = type->children[index];
    }
    if (parent == NULL)
        return false;
    g_strv_builder_add(names, parent->name);
    return find_field(parent, field + strlen(parent->name) + 1, names);
}

static void list_fields(const ArrowSchema *type, const char *prefix, GPtrArray *paths)
{
    for (int64_t index = 0; strcmp(type->format, "+s") == 0 && index < type->n_children; index++) {
        g_ptr_array_add(paths, g_strconcat(prefix, type->children[index]->name, NULL));
        g_autofree char *deeper = g_strconcat(paths->pdata[paths->len - 1], ".", NULL);
        list_fields(type->children[index], deeper, paths);
    }
}

bool tutti_field_refuse(const char *place, const char *field, GPtrArray *known, GError **error)
{
    g_ptr_array_add(known, NULL);
    tutti_name_unknown("field", field, (const char *const *)known->pdata, error);
    return tutti_blame(error, place);
}

static bool find_fields(tutti_data_cursor *self, const tutti_scan *scan, GError **error)
{
    const tutti_data_file *file = self->stretch.file;
    for (size_t column = 0; scan != NULL && column < scan->column_count; column++) {
        g_autoptr(GStrvBuilder) names = g_strv_builder_new();
        if (!find_field(&file->schema, scan->columns[column].field, names)) {
            g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);
            list_fields(&file->schema, "", known);
            return tutti_field_refuse(file->path, scan->columns[column].field, known, error);
        }
        g_ptr_array_add(self->fields, g_strv_builder_end(names));
    }
    g_ptr_array_add(self->fields, NULL);
    return true;
}

static tutti_arrow_source *open_source(const tutti_data_cursor *self, GError **error)
{
    const tutti_data_file *file = self->stretch.file;
    const tutti_piece *piece = self->stretch.piece;
    const tutti_arrow_fields fields = (tutti_arrow_fields)self->fields->pdata;
    if (file->format == TUTTI_DATA_PARQUET)
        return tutti_arrow_loaded()->open_parquet(file->path, fields, NULL, error);
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(tutti_arrow_span));
    g_array_append_vals(spans,
                        &g_array_index(file->preambles, tutti_arrow_span, piece->first_preamble),
                        piece->preamble_count);
    g_array_append_val(spans, piece->span);
    return tutti_arrow_loaded()->open_messages(file->path, (void *)spans->data, spans->len, fields,
                                               error);
}

static bool reach_source(tutti_data_cursor *self, const tutti_scan *scan, GError **error)
{
    const tutti_stretch *stretch = &self->stretch;
    const bool is_open = stretch->file->format == TUTTI_DATA_PARQUET
                             ? stretch->file == self->file
                             : stretch->piece == self->piece;
    if (!is_open || stretch->rows[0] < self->next_row) {
        leave_file(self);
        if (!tutti_data_file_check(stretch->file, error) || !find_fields(self, scan, error))
            return false;
        self->source = open_source(self, error);
        if (self->source == NULL)
            return tutti_blame(error, stretch->file->path);
    }
    self->file = stretch->file;
    self->piece = stretch->piece;
    self->next_row = stretch->rows[stretch->count - 1];
    return true;
}

static void clear_stream(ArrowArrayStream *stream)
{
    if (stream->release != NULL)
        stream->release(stream);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ArrowArrayStream, clear_stream)

static bool drain(const tutti_stretch *stretch, tutti_arrow_source *source,
                  const tutti_arrow_request *request, const tutti_batch_reading *reading,
                  GError **error)
{
    g_auto(ArrowArrayStream) stream = {0};
    g_auto(ArrowSchema) type = {0};
    if (!tutti_arrow_loaded()->take(source, request, &stream, error))
        return tutti_blame(error, stretch->file->path);
    int status = stream.get_schema(&stream, &type);
    uint32_t done = 0;
    for (ArrowArray batch; status == 0 && (status = stream.get_next(&stream, &batch)) == 0;) {
        if (batch.release == NULL)
            return true;
        done += (uint32_t)batch.length;
        const bool visited = reading->visit(reading->context, &type, &batch, error);
        if (batch.release != NULL)
            batch.release(&batch);
        if (!visited)
            return false;
    }
    g_autofree char *cause = g_utf8_make_valid(stream.get_last_error(&stream), -1);
    return tutti_refuse(error, "%s: cannot be read from row %" G_GUINT64_FORMAT " on: %s",
                        stretch->file->path, stretch->rows[MIN(done, stretch->count - 1)],
                        g_strdelimit(g_strchomp(cause), "\n", ' '));
}

static bool build_line(void *builder, const tutti_record_line *line, GError **error)
{
    return tutti_batch_builder_add(builder, line) ||
           tutti_refuse(error,
                        "line %" G_GUINT64_FORMAT " of an input changed while it was being read",
                        line->number);
}

static bool convert_lines(tutti_data_cursor *self, tutti_arrow_request *request,
                          const tutti_batch_reading *reading, GError **error)
{
    g_autoptr(tutti_batch_builder) builder = tutti_batch_builder_new(reading->line_schema);
    if (!tutti_data_cursor_lines(self, build_line, builder, error))
        return false;
    g_autoptr(tutti_arrow_source) source = tutti_arrow_loaded()->open_batch(
        tutti_batch_builder_view(builder), reading->line_schema, error);
    if (source == NULL)
        return tutti_blame(error, self->file->path);
    g_autofree uint64_t *every_row = g_new(uint64_t, request->count);
    for (uint64_t row = 0; row < request->count; row++)
        every_row[row] = row;
    request->rows = every_row;
    return drain(&self->stretch, source, request, reading, error);
}

bool tutti_data_cursor_batches(tutti_data_cursor *cursor, const tutti_batch_reading *reading,
                               GError **error)
{
    const tutti_stretch *stretch = &cursor->stretch;
    tutti_arrow_request request = {stretch->rows, stretch->count, 0, reading->schema,
                                   reading->plain};
    if (stretch->file->format == TUTTI_DATA_LINES)
        return convert_lines(cursor, &request, reading, error);
    if (stretch->file->format == TUTTI_DATA_MESSAGES)
        request.base = stretch->piece->first_row;
    if (reach_source(cursor, reading->scan, error) &&
        drain(stretch, cursor->source, &request, reading, error))
        return true;
    leave_file(cursor);
    return false;
}
