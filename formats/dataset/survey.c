/* What only all the lines of JSON files can tell. */
#include "base/parallel.h"
#include "formats/dataset/cursor.h"
#include "formats/dataset/room.h"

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

static bool run_job(void *jobs, size_t number, uint32_t worker G_GNUC_UNUSED, GError **error)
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

static void add_jobs(GArray *jobs, survey_job whole)
{
    const guint step = whole.file->packing == TUTTI_PACKING_NONE ? PIECES_PER_JOB : G_MAXINT;
    for (guint first = whole.first_piece; first < whole.end_piece; first += step) {
        const survey_job job = {whole.dataset, whole.file, first,
                                MIN(first + step, whole.end_piece)};
        g_array_append_val(jobs, job);
    }
}

/* How many of a file's pieces start before a row, where the file starts at `base`. */
static guint pieces_before(const tutti_data_file *file, uint64_t base, uint64_t row)
{
    guint count = 0;
    while (count < file->pieces->len &&
           base + g_array_index(file->pieces, tutti_piece, count).first_row < row)
        count++;
    return count;
}

bool tutti_survey_range(tutti_dataset *dataset, uint64_t first_row, uint64_t rows, GError **error)
{
    g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(survey_job));
    for (guint number = 0; number < dataset->inputs->len; number++) {
        const tutti_data_input *input = &g_array_index(dataset->inputs, tutti_data_input, number);
        for (guint index = 0; index < input->files->len; index++) {
            tutti_data_file *file = &g_array_index(input->files, tutti_data_file, index);
            const uint64_t base = input->first_row + file->first_row;
            if (file->format == TUTTI_DATA_LINES)
                add_jobs(jobs, (survey_job){dataset, file, pieces_before(file, base, first_row),
                                            pieces_before(file, base, first_row + rows)});
        }
    }
    return tutti_parallel(tutti_threads_to_scan(dataset), jobs->len, run_job, jobs->data, error);
}

/* A shape is packed as this, its name, its members, and its item. */
typedef struct {
    uint64_t place, column, first[TUTTI_SEEN_COUNT];
    uint64_t name_length, members, has_item;
} packed_shape;

static void pack(const tutti_json_shape *shape, GString *bytes)
{
    packed_shape packed = {shape->place,       shape->column,       {0},
                           shape->name_length, shape->members->len, shape->item != NULL};
    memcpy(packed.first, shape->first, sizeof packed.first);
    g_string_append_len(bytes, (const char *)&packed, sizeof packed);
    g_string_append(bytes, shape->name != NULL ? shape->name : "");
    for (guint index = 0; index < shape->members->len; index++)
        pack(shape->members->pdata[index], bytes);
    if (shape->item != NULL)
        pack(shape->item, bytes);
}

GBytes *tutti_dataset_survey(tutti_dataset *dataset, uint64_t first_row, uint64_t rows,
                             GError **error)
{
    if (!tutti_survey_range(dataset, first_row, rows, error))
        return NULL;
    GString *bytes = g_string_new(NULL);
    pack(dataset->shape, bytes);
    return g_string_free_to_bytes(bytes);
}

typedef struct {
    const char *next, *end;
    uint64_t files;
} unpacker;

/* Merges into `shape`, or into one of its members. */
static bool unpack(unpacker *self, tutti_json_shape *shape, bool is_member, int depth)
{
    packed_shape packed;
    if (depth > TUTTI_JSON_DEPTH_MAX + 1 || (size_t)(self->end - self->next) < sizeof packed)
        return false;
    memcpy(&packed, self->next, sizeof packed);
    self->next += sizeof packed;
    if (packed.name_length > (size_t)(self->end - self->next))
        return false;
    g_autofree char *name = g_strndup(self->next, packed.name_length);
    self->next += packed.name_length;

    g_autoptr(tutti_json_shape) seen = tutti_json_shape_new();
    seen->place = packed.place;
    seen->column = packed.column;
    bool is_sound = true;
    for (int kind = 0; kind < TUTTI_SEEN_COUNT; kind++) {
        seen->first[kind] = packed.first[kind];
        is_sound &=
            packed.first[kind] == 0 || packed.first[kind] >> TUTTI_PLACE_LINE_BITS < self->files;
    }
    if (is_member)
        shape = tutti_json_shape_member(shape, name);
    tutti_json_shape_merge(shape, seen);
    while (is_sound && packed.members-- > 0)
        is_sound = unpack(self, shape, true, depth + 1);
    return is_sound &&
           (packed.has_item == 0 || unpack(self, tutti_json_shape_item(shape), false, depth + 1));
}

bool tutti_dataset_adopt(tutti_dataset *dataset, GBytes *survey, GError **error)
{
    size_t length = 0;
    const char *bytes = g_bytes_get_data(survey, &length);
    unpacker self = {bytes, bytes + length, dataset->files->len};
    if (!unpack(&self, dataset->shape, false, 0))
        return tutti_fail(error, TUTTI_ERROR_FAILED,
                          "another rank's survey of the inputs is damaged");
    dataset->is_surveyed = true;
    return true;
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
