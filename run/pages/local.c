/* Pages from dataset files. */
#include "formats/pages/texts.h"
#include "run/pages/reading.h"

#include <inttypes.h>

#define DEFAULT_SPLIT "train"

enum {
    /* Pages of so many rows are read in the files' order, as going back is slow in some formats. */
    GROUP_ROWS = 1 << 15
};

typedef struct {
    const char *config, *split; /* interned */
    bool is_unnamed;
    GPtrArray *paths; /* null-terminated */
    tutti_dataset *dataset;
    tutti_dataset_reader *reader;
} shelf;

static void shelf_free(void *data)
{
    shelf *self = data;
    g_clear_pointer(&self->reader, tutti_dataset_reader_free);
    g_clear_pointer(&self->dataset, tutti_dataset_free);
    g_ptr_array_unref(self->paths);
    g_free(self);
}

static shelf *find_shelf(const GPtrArray *shelves, const char *config, const char *split)
{
    for (uint32_t index = 0; index < shelves->len; index++) {
        shelf *self = shelves->pdata[index];
        if (self->config == config && self->split == split)
            return self;
    }
    return NULL;
}

/* A path such as "data/year=2024" has no name before it. */
const char *tutti_local_path(const char *entry)
{
    const char *equals = g_file_test(entry, G_FILE_TEST_EXISTS) ? NULL : strchr(entry, '=');
    return equals != NULL ? equals + 1 : entry;
}

static bool shelve(GPtrArray *shelves, const char *entry, GError **error)
{
    const char *path = tutti_local_path(entry);
    g_autofree char *name = path != entry ? g_strndup(entry, (size_t)(path - entry) - 1)
                                          : g_strdup(TUTTI_DEFAULT_CONFIG);
    char *colon = strchr(name, ':');
    if (colon != NULL)
        *colon = '\0';
    const char *config = tutti_page_name(name, error);
    const char *split =
        config != NULL ? tutti_page_name(colon != NULL ? colon + 1 : DEFAULT_SPLIT, error) : NULL;
    if (split == NULL)
        return false;
    shelf *self = find_shelf(shelves, config, split);
    if (self == NULL) {
        self = g_new(shelf, 1);
        *self = (shelf){config, split, path == entry, g_ptr_array_new()};
        g_ptr_array_add(self->paths, NULL);
        g_ptr_array_add(shelves, self);
    }
    g_ptr_array_insert(self->paths, (int)self->paths->len - 1, (char *)path);
    return true;
}

static GPtrArray *shelves_of(const tutti_page_origin *origin, GError **error)
{
    g_autoptr(GPtrArray) shelves = g_ptr_array_new_with_free_func(shelf_free);
    for (const char *const *entry = origin->data; *entry != NULL; entry++)
        if (!shelve(shelves, *entry, error))
            return NULL;
    return g_steal_pointer(&shelves);
}

static bool open_shelf(shelf *self, GError **error)
{
    if (self->dataset == NULL)
        self->dataset = tutti_dataset_open((const char *const *)self->paths->pdata, 0, error);
    return self->dataset != NULL;
}

GArray *tutti_local_sizes(const tutti_page_origin *origin, GError **error)
{
    g_autoptr(GPtrArray) shelves = shelves_of(origin, error);
    if (shelves == NULL)
        return NULL;
    g_autoptr(GArray) sizes = g_array_new(false, false, sizeof(tutti_split_size));
    for (uint32_t index = 0; index < shelves->len; index++) {
        shelf *self = shelves->pdata[index];
        if (!open_shelf(self, error))
            return NULL;
        const tutti_split_size size = {self->config, self->split,
                                       tutti_dataset_rows(self->dataset)};
        g_array_append_val(sizes, size);
    }
    return g_steal_pointer(&sizes);
}

typedef struct {
    tutti_page_reading *reading;
    GPtrArray *shelves;
    tutti_scan scan;
    GString *texts; /* of the page that is being read */
} library;

typedef struct {
    uint64_t index, offset;
    GString *texts;
} errand;

static bool take_rows(void *context, G_GNUC_UNUSED uint64_t first_row, size_t rows,
                      const void *const *values, G_GNUC_UNUSED GError **error)
{
    const tutti_cell_text *cells = values[0];
    for (size_t row = 0; row < rows; row++)
        tutti_texts_add(((library *)context)->texts, cells[row].bytes, cells[row].length);
    return true;
}

static bool read_page(library *self, const tutti_page_place *page, GError **error)
{
    shelf *place = find_shelf(self->shelves, page->config, page->split);
    if (place == NULL)
        return tutti_refuse(error, "no local data is named %s:%s", page->config, page->split);
    if (!open_shelf(place, error))
        return false;
    const uint64_t rows = tutti_dataset_rows(place->dataset);
    if (page->offset >= rows)
        return tutti_refuse(error, "the split has only %" PRIu64 " rows", rows);
    if (place->reader == NULL)
        place->reader = tutti_dataset_reader_new(place->dataset, &self->scan);
    return tutti_dataset_read(place->reader, page->offset,
                              MIN(self->reading->origin->rows_per_page, rows - page->offset),
                              error);
}

static int compare_offsets(const void *left, const void *right)
{
    const errand *first = *(errand *const *)left, *second = *(errand *const *)right;
    return (first->offset > second->offset) - (first->offset < second->offset);
}

static bool run_errands(library *self, errand *errands, uint32_t count, GError **error)
{
    const tutti_page_reading *reading = self->reading;
    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(count);
    for (uint32_t index = 0; index < count; index++)
        g_ptr_array_add(sorted, &errands[index]);
    g_ptr_array_sort(sorted, compare_offsets);
    for (uint32_t index = 0; index < count; index++) {
        const errand *next = sorted->pdata[index];
        const tutti_page_place *page = tutti_reading_page(reading, next->index);
        self->texts = next->texts;
        if (!read_page(self, page, error)) {
            g_autofree char *name = tutti_page_describe(page);
            g_prefix_error(error, "%s: ", name);
            return false;
        }
        if (!tutti_origin_advance(reading->origin, reading->done, reading->pages->len, NULL, error))
            return false;
    }
    return true;
}

static bool read_group(library *self, GError **error)
{
    tutti_page_reading *reading = self->reading;
    const uint32_t count = (uint32_t)MIN(GROUP_ROWS / reading->origin->rows_per_page + 1,
                                         reading->pages->len - reading->done);
    g_autofree errand *errands = g_new(errand, count);
    for (uint32_t index = 0; index < count; index++)
        errands[index] = (errand){reading->done + index,
                                  tutti_reading_page(reading, reading->done + index)->offset,
                                  g_string_new(NULL)};
    bool is_read = run_errands(self, errands, count, error);
    for (uint32_t index = 0; index < count; index++) {
        is_read = is_read && tutti_reading_deliver(reading, errands[index].texts, error);
        g_string_free(errands[index].texts, true);
    }
    return is_read;
}

bool tutti_local_read(tutti_page_reading *reading, GError **error)
{
    g_autoptr(GPtrArray) shelves = shelves_of(reading->origin, error);
    if (shelves == NULL)
        return false;
    /* Data without a name stands for the one split that the pages are of. */
    shelf *first = shelves->pdata[0];
    if (shelves->len == 1 && first->is_unnamed && reading->pages->len > 0) {
        first->config = tutti_reading_page(reading, 0)->config;
        first->split = tutti_reading_page(reading, 0)->split;
    }
    const tutti_column column = {reading->origin->field, TUTTI_COLUMN_TEXT};
    library self = {reading, shelves, {&column, 1, take_rows, &self}};
    while (reading->done < reading->pages->len)
        if (!read_group(&self, error))
            return false;
    return true;
}
