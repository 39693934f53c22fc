/* Reads a few columns, and holds each value to its column's kind. */
#include "base/parallel.h"
#include "formats/dataset/cursor.h"
#include "formats/dataset/room.h"

#include <math.h>

#define JOBS_PER_THREAD 8U
#define RECENT_DOMAINS 64U

/* A short text, and its domain's number. */
typedef struct {
    char text[52];
    uint32_t length, number;
} recent_domain;

struct tutti_dataset_reader {
    tutti_dataset *dataset;
    const tutti_scan *scan;
    tutti_data_cursor *cursor;
    tutti_record_parser parser;
    size_t *cell_of; /* each column's among the parser's */
    void **values;
    uint64_t first_row; /* of the values */
    size_t rows;

    GString *name;
    GHashTable *domain_numbers; /* part of the dataset's, without its lock */
    recent_domain recent[RECENT_DOMAINS];
};

typedef tutti_dataset_reader reader;

uint32_t tutti_dataset_domain_count(const tutti_dataset *dataset)
{
    return dataset->domains->len;
}

const char *tutti_dataset_domain(const tutti_dataset *dataset, uint32_t number)
{
    return dataset->domains->pdata[number];
}

void tutti_dataset_forget_domains(tutti_dataset *dataset)
{
    g_hash_table_remove_all(dataset->domain_numbers);
    g_ptr_array_set_size(dataset->domains, 0);
}

static uint32_t number_domain(reader *self, tutti_cell cell)
{
    if (cell.kind == TUTTI_CELL_REAL && cell.real == floor(cell.real) && fabs(cell.real) < 0x1p63)
        cell = (tutti_cell){TUTTI_CELL_INTEGER, (int64_t)cell.real};
    tutti_cell_append(g_string_truncate(self->name, 0), &cell);
    void *name = NULL, *number = NULL;
    if (g_hash_table_lookup_extended(self->domain_numbers, self->name->str, NULL, &number))
        return GPOINTER_TO_UINT(number);

    tutti_dataset *dataset = self->dataset;
    g_mutex_lock(&dataset->lock);
    if (!g_hash_table_lookup_extended(dataset->domain_numbers, self->name->str, &name, &number)) {
        name = g_strdup(self->name->str);
        number = GUINT_TO_POINTER(dataset->domains->len);
        g_ptr_array_add(dataset->domains, name);
        g_hash_table_insert(dataset->domain_numbers, name, number);
    }
    g_mutex_unlock(&dataset->lock);
    g_hash_table_insert(self->domain_numbers, name, number);
    return GPOINTER_TO_UINT(number);
}

static uint32_t find_domain(reader *self, const tutti_cell *cell)
{
    if (cell->kind != TUTTI_CELL_TEXT || cell->length == 0 ||
        cell->length > sizeof self->recent->text)
        return number_domain(self, *cell);
    const unsigned char *text = (const unsigned char *)cell->text;
    const size_t slot = text[0] + 5U * text[cell->length - 1] + 11 * cell->length;
    recent_domain *recent = &self->recent[slot % RECENT_DOMAINS];
    if (recent->length != cell->length || memcmp(recent->text, text, cell->length) != 0) {
        recent->length = (uint32_t)cell->length;
        recent->number = number_domain(self, *cell);
        memcpy(recent->text, text, cell->length);
    }
    return recent->number;
}

/* False for a value that does not suit the column. */
static inline bool store(reader *self, size_t column, size_t row, const tutti_cell *cell)
{
    void *values = self->values[column];
    const bool is_number = cell->kind >= TUTTI_CELL_INTEGER && cell->kind <= TUTTI_CELL_HUGE;
    switch (self->scan->columns[column].kind) {
    case TUTTI_COLUMN_LENGTH:
        if (!is_number || !(cell->real >= 0 && cell->real <= INT32_MAX))
            return false;
        ((uint32_t *)values)[row] = (uint32_t)cell->real;
        return (uint32_t)cell->real == cell->real;
    case TUTTI_COLUMN_SCORE:
        ((float *)values)[row] = (float)cell->real;
        return (is_number || cell->kind == TUTTI_CELL_BOOL) && !isnan(cell->real);
    case TUTTI_COLUMN_DOMAIN:
        if (cell->kind >= TUTTI_CELL_LIST)
            return false;
        ((uint32_t *)values)[row] = find_domain(self, cell);
        return true;
    default:
        ((tutti_cell_text *)values)[row] = (tutti_cell_text){cell->text, cell->length};
        return cell->kind == TUTTI_CELL_TEXT;
    }
}

/* `line` is 0 for a row that has none. */
static bool refuse_value(const reader *self, size_t column, size_t row, uint64_t line,
                         const tutti_cell *cell, GError **error)
{
    static const char *const rules[] = {
        [TUTTI_COLUMN_LENGTH] = "a length must be a whole number, not negative and below 2^31",
        [TUTTI_COLUMN_SCORE] = "a score must be a number",
        [TUTTI_COLUMN_DOMAIN] = "a domain must be one value, such as a name or a number",
        [TUTTI_COLUMN_TEXT] = "a text must be a string",
    };
    g_autofree char *where = tutti_dataset_place(self->dataset, self->first_row + row);
    g_autofree char *place = line != 0
                                 ? g_strdup_printf("%s (line %" G_GUINT64_FORMAT ")", where, line)
                                 : g_strdup(where);
    const tutti_column *wanted = &self->scan->columns[column];
    g_autoptr(GString) value = g_string_new(NULL);
    if (cell->kind == TUTTI_CELL_MISSING) {
        g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);
        tutti_json_shape_paths(self->parser.shape, known);
        if (!g_ptr_array_find_with_equal_func(known, wanted->field, g_str_equal, NULL))
            return tutti_field_refuse(place, wanted->field, known, error);
        g_string_assign(value, "missing");
    } else if (cell->kind >= TUTTI_CELL_LIST) {
        g_string_assign(value, cell->kind == TUTTI_CELL_LIST ? "a list" : "a struct");
    } else {
        tutti_cell_append(value, cell);
    }
    g_autofree char *excerpt = tutti_excerpt(value->str, value->len);
    return tutti_refuse(error, "%s: '%s' is %s, but %s", place, wanted->field, excerpt,
                        rules[wanted->kind]);
}

static bool hand_over(reader *self, size_t rows, GError **error)
{
    self->first_row += rows;
    return self->scan->visit(self->scan->context, self->first_row - rows, rows,
                             (const void *const *)self->values, error);
}

static bool read_batch(void *context, const ArrowSchema *type, ArrowArray *batch, GError **error)
{
    reader *self = context;
    size_t good_rows = (size_t)batch->length, bad_column = 0;
    for (size_t column = 0; column < self->scan->column_count; column++) {
        const ArrowSchema column_type = *type->children[column];
        const ArrowArray array = *batch->children[column];
        for (size_t row = 0; row < good_rows; row++) {
            const tutti_cell cell = tutti_cell_at(&column_type, &array, (int64_t)row);
            if (!store(self, column, row, &cell)) {
                good_rows = row;
                bad_column = column;
            }
        }
    }
    if (good_rows == (size_t)batch->length)
        return hand_over(self, good_rows, error);
    const tutti_cell cell =
        tutti_cell_at(type->children[bad_column], batch->children[bad_column], (int64_t)good_rows);
    return refuse_value(self, bad_column, good_rows, 0, &cell, error);
}

static bool read_line(void *context, const tutti_record_line *line, GError **error)
{
    reader *self = context;
    if (!tutti_record_parse(&self->parser, self->cursor->stretch.file, line, error))
        return false;
    for (size_t column = 0; column < self->scan->column_count; column++) {
        const tutti_cell *cell = &self->parser.cells[self->cell_of[column]];
        if (!store(self, column, self->rows, cell))
            return refuse_value(self, column, self->rows, line->number, cell, error);
    }
    self->rows++;
    return true;
}

static bool read_lines(reader *self, GError **error)
{
    const tutti_stretch *stretch = &self->cursor->stretch;
    self->rows = 0;
    tutti_record_parser_start(&self->parser);
    if (!tutti_data_cursor_lines(self->cursor, read_line, self, error))
        return false;
    if (stretch->count == stretch->piece->rows)
        tutti_survey_note(self->dataset, stretch->piece, self->parser.shape);
    /* A line may lack a domain, but a file may not. */
    for (size_t column = 0; column < self->scan->column_count; column++)
        if (self->parser.cells[self->cell_of[column]].kind == TUTTI_CELL_MISSING &&
            !tutti_survey_find(self->dataset, stretch->file, self->scan->columns[column].field,
                               error))
            return false;
    return hand_over(self, self->rows, error);
}

bool tutti_dataset_read(tutti_dataset_reader *self, uint64_t first_row, uint64_t rows,
                        GError **error)
{
    const tutti_batch_reading reading = {self->scan, .plain = true, read_batch, self};
    self->first_row = first_row;
    for (tutti_row_set left = {NULL, first_row, rows}; left.count > 0;) {
        tutti_stretch_take(self->dataset, &left, &self->cursor->stretch);
        if (!(self->cursor->stretch.file->format == TUTTI_DATA_LINES
                  ? read_lines(self, error)
                  : tutti_data_cursor_batches(self->cursor, &reading, error)))
            return false;
    }
    return true;
}

tutti_dataset_reader *tutti_dataset_reader_new(tutti_dataset *dataset, const tutti_scan *scan)
{
    reader *self = g_new0(reader, 1);
    self->dataset = dataset;
    self->scan = scan;
    self->cursor = tutti_data_cursor_new();
    tutti_record_parser_init(&self->parser, scan->columns, scan->column_count);
    self->cell_of = g_new0(size_t, scan->column_count);
    self->values = g_new(void *, scan->column_count);
    for (size_t column = 0; column < scan->column_count; column++) {
        self->values[column] = g_new(tutti_cell_text, TUTTI_STRETCH_ROWS_MAX);
        while (strcmp(scan->columns[self->cell_of[column]].field, scan->columns[column].field) != 0)
            self->cell_of[column]++;
    }
    self->name = g_string_new(NULL);
    self->domain_numbers = g_hash_table_new(g_str_hash, g_str_equal);
    return self;
}

void tutti_dataset_reader_free(tutti_dataset_reader *self)
{
    for (size_t column = 0; column < self->parser.column_count; column++)
        g_free(self->values[column]);
    g_free(self->values);
    g_free(self->cell_of);
    tutti_data_cursor_free(self->cursor);
    tutti_record_parser_clear(&self->parser);
    g_string_free(self->name, TRUE);
    g_hash_table_unref(self->domain_numbers);
    g_free(self);
}

typedef struct {
    GArray *cuts;
    reader **readers;
} shared_scan;

static bool scan_job(void *context, size_t job, uint32_t worker, GError **error)
{
    const shared_scan *self = context;
    const uint64_t *cuts = &g_array_index(self->cuts, uint64_t, job);
    return tutti_dataset_read(self->readers[worker], cuts[0], cuts[1] - cuts[0], error);
}

bool tutti_dataset_scan(tutti_dataset *dataset, const tutti_scan *scan, uint64_t first_row,
                        uint64_t rows, GError **error)
{
    g_autoptr(GPtrArray) readers =
        g_ptr_array_new_with_free_func((GDestroyNotify)tutti_dataset_reader_free);
    const uint32_t threads = tutti_threads_to_scan(dataset);
    while (readers->len < threads)
        g_ptr_array_add(readers, tutti_dataset_reader_new(dataset, scan));
    g_autoptr(GArray) cuts = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    const uint64_t end = first_row + rows, step = rows / threads / JOBS_PER_THREAD;
    g_array_append_val(cuts, first_row);
    while (first_row < end) {
        first_row = tutti_dataset_piece_end(dataset, MIN(first_row + step, end - 1));
        first_row = MIN(first_row, end);
        g_array_append_val(cuts, first_row);
    }
    shared_scan self = {cuts, (reader **)readers->pdata};
    return tutti_parallel(threads, cuts->len - 1, scan_job, &self, error);
}
