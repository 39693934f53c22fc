#include "base/random.h"
#include "base/units.h"
#include "run/select/sheet.h"

#include <inttypes.h>
#include <math.h>

enum {
    BATCH_ROWS = 1 << 16
};

typedef struct {
    tutti_sheet *sheet;
    const tutti_array *array;
    uint64_t first, count; /* of the array's elements */
    uint64_t start;        /* the first one's place in the sheet */
    tutti_array_value *values;
    GHashTable *numbers; /* of the domains that this array has shown, by their bits */
} batch;

static double real_of(const tutti_array *array, tutti_array_value value)
{
    if (array->kind == TUTTI_ARRAY_FLOAT)
        return value.real;
    return array->kind == TUTTI_ARRAY_SIGNED ? (double)value.integer : (double)value.whole;
}

/* Signed integers beside uint64 are never ordinal, so one offset orders all that can meet. */
static uint64_t ordinal_offset(const GArray *arrays)
{
    for (uint32_t index = 0; index < arrays->len; index++)
        if (g_array_index(arrays, tutti_array, index).kind == TUTTI_ARRAY_SIGNED)
            return tutti_sign_bit(TUTTI_INT64);
    return 0;
}

static bool take_scores(const batch *self, GError **error)
{
    const tutti_corpus *corpus = self->sheet->corpus;
    const uint64_t offset = ordinal_offset(corpus->metric_files);
    tutti_row_score *scores = self->sheet->scores + self->start;
    for (uint64_t index = 0; index < self->count; index++) {
        const double score = real_of(self->array, self->values[index]);
        if (!isfinite(score) && tutti_sheet_fault(self->sheet, score) != NULL)
            return tutti_refuse(error, "%s: row %" PRIu64 ": %s", self->array->path,
                                self->first + index, tutti_sheet_fault(self->sheet, score));
        if (corpus->scoring.type == TUTTI_SCORES_ORDINAL)
            scores[index].key = self->values[index].whole + offset;
        else
            scores[index].value = score;
    }
    return true;
}

/* Equal numbers get one name, whatever their types. */
static char *name_of(const tutti_array *array, tutti_array_value value)
{
    if (array->kind == TUTTI_ARRAY_SIGNED)
        return g_strdup_printf("%" PRId64, value.integer);
    if (array->kind != TUTTI_ARRAY_FLOAT)
        return g_strdup_printf("%" PRIu64, value.whole);
    if (isnan(value.real))
        return g_strdup("null");
    if (value.real == trunc(value.real))
        return g_strdup_printf("%.0f", value.real + 0.0);
    return tutti_format_real(value.real);
}

static bool take_domains(const batch *self, GError **error)
{
    for (uint64_t index = 0; index < self->count; index++) {
        uint32_t *number = &self->sheet->domains[self->start + index];
        void *bits = GSIZE_TO_POINTER(self->values[index].whole);
        void *found = NULL;
        if (g_hash_table_lookup_extended(self->numbers, bits, NULL, &found)) {
            *number = GPOINTER_TO_UINT(found);
            continue;
        }
        g_autofree char *name = name_of(self->array, self->values[index]);
        if (!tutti_census_number(self->sheet->census, name, number, error))
            return false;
        g_hash_table_insert(self->numbers, bits, GUINT_TO_POINTER(*number));
    }
    return true;
}

G_STATIC_ASSERT(sizeof(void *) == sizeof(uint64_t));

static unsigned hash_bits(const void *bits)
{
    return (unsigned)tutti_mix_in(0, GPOINTER_TO_SIZE(bits));
}

static bool read_files(tutti_sheet *sheet, const GArray *arrays,
                       bool (*take)(const batch *, GError **), GError **error)
{
    g_autofree tutti_array_value *values = g_new(tutti_array_value, BATCH_ROWS);
    uint64_t file_start = 0;
    for (uint32_t index = 0; index < arrays->len; index++) {
        const tutti_array *array = &g_array_index(arrays, tutti_array, index);
        g_autoptr(GHashTable) numbers = g_hash_table_new(hash_bits, NULL);
        const uint64_t end = MIN(file_start + array->count, sheet->first_row + sheet->row_count);
        for (uint64_t row = MAX(file_start, sheet->first_row); row < end; row += BATCH_ROWS) {
            const batch next = {sheet,
                                array,
                                row - file_start,
                                MIN(end - row, BATCH_ROWS),
                                row - sheet->first_row,
                                values,
                                numbers};
            if (!tutti_array_read(array, next.first, next.count, values, error) ||
                !take(&next, error))
                return false;
        }
        file_start += array->count;
    }
    return true;
}

bool tutti_sheet_read_arrays(tutti_sheet *sheet, GError **error)
{
    return read_files(sheet, sheet->corpus->metric_files, take_scores, error) &&
           read_files(sheet, sheet->corpus->domain_files, take_domains, error);
}
