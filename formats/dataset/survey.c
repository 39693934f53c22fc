/* What only all the lines of JSON files can tell. */
#include "base/parallel.h"
#include "formats/dataset/cursor.h"

#define PIECES_PER_JOB 16U

typedef struct {
    tutti_record_parser parser;
    const tutti_data_file *file;
    bool found; /* the parser's one column */
} surveyor;

void tutti_survey_note(tutti_dataset *dataset, tutti_piece *piece, const tutti_json_shape *shape)
{
    g_mutex_lock(&dataset->lock);
    tutti_json_shape_merge(dataset->shape, shape);
    piece->surveyed = true;
    g_mutex_unlock(&dataset->lock);
}

static bool parse_line(void *context, const tutti_record_line *line, GError **error)
{
    surveyor *self = context;
    if (!tutti_record_parse(&self->parser, self->file, line, error))
        return false;
    self->found |=
        self->parser.column_count > 0 && self->parser.cells[0].kind != TUTTI_CELL_MISSING;
    return true;
}

static bool survey_piece(surveyor *self, tutti_dataset *dataset, tutti_data_cursor *cursor,
                         tutti_data_file *file, guint number, GError **error)
{
    tutti_piece *piece = &g_array_index(file->pieces, tutti_piece, number);
    cursor->stretch.file = file;
    cursor->stretch.piece = piece;
    cursor->stretch.count = (uint32_t)MIN(piece->rows, TUTTI_STRETCH_ROWS_MAX);
    for (uint32_t index = 0; index < cursor->stretch.count; index++)
        cursor->stretch.rows[index] = piece->first_row + index;
    self->file = file;
    tutti_record_parser_start(&self->parser);
    if (!tutti_data_cursor_lines(cursor, parse_line, self, error))
        return false;
    tutti_survey_note(dataset, piece, self->parser.shape);
    return true;
}

typedef struct {
    tutti_dataset *dataset;
    tutti_data_file *file;
    guint first_piece, end_piece;
} survey_job;

static bool survey(void *jobs, size_t number, uint32_t worker G_GNUC_UNUSED, GError **error)
{
    const survey_job *job = (survey_job *)jobs + number;
    g_autoptr(tutti_data_cursor) cursor = tutti_data_cursor_new();
    surveyor self = {0};
    tutti_record_parser_init(&self.parser, NULL, 0);
    bool done = true;
    for (guint piece = job->first_piece; done && piece < job->end_piece; piece++)
        done = g_array_index(job->file->pieces, tutti_piece, piece).surveyed ||
               survey_piece(&self, job->dataset, cursor, job->file, piece, error);
    tutti_record_parser_clear(&self.parser);
    return done;
}

bool tutti_survey_finish(tutti_dataset *dataset, GError **error)
{
    g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(survey_job));
    for (guint number = 0; number < dataset->files->len; number++) {
        tutti_data_file *file = dataset->files->pdata[number];
        const guint pieces = file->format == TUTTI_DATA_LINES ? file->pieces->len : 0;
        const guint step = file->packing == TUTTI_PACKING_NONE ? PIECES_PER_JOB : pieces;
        for (guint first = 0; first < pieces; first += step) {
            const survey_job job = {dataset, file, first, MIN(first + step, pieces)};
            g_array_append_val(jobs, job);
        }
    }
    return tutti_parallel(dataset->threads, jobs->len, survey, jobs->data, error);
}

bool tutti_survey_find(tutti_dataset *dataset, tutti_data_file *file, const char *field,
                       GError **error)
{
    g_mutex_lock(&dataset->lock);
    surveyor self = {.found =
                         g_ptr_array_find_with_equal_func(file->fields, field, g_str_equal, NULL)};
    g_mutex_unlock(&dataset->lock);
    if (self.found)
        return true;

    const tutti_column column = {.field = field};
    tutti_record_parser_init(&self.parser, &column, 1);
    g_autoptr(tutti_data_cursor) cursor = tutti_data_cursor_new();
    bool done = true;
    for (guint piece = 0; done && !self.found && piece < file->pieces->len; piece++)
        done = survey_piece(&self, dataset, cursor, file, piece, error);
    g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);
    tutti_json_shape_paths(self.parser.shape, known);
    tutti_record_parser_clear(&self.parser);
    if (!done || !self.found)
        return done && tutti_field_refuse(file->path, field, known, error);
    g_mutex_lock(&dataset->lock);
    g_ptr_array_add(file->fields, g_strdup(field));
    g_mutex_unlock(&dataset->lock);
    return true;
}
