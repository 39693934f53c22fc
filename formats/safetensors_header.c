#include "formats/safetensors_header.h"

#include "base/json.h"
#include "base/limits.h"

#include <inttypes.h>
#include <string.h>

/* So that a reader can map the file and use the data where it lies. */
enum {
    DATA_ALIGNMENT_BYTES = 8
};

static const tutti_choice dtypes[] = {
    {"I8", TUTTI_INT8},
    {"U8", TUTTI_UINT8},
    {"I32", TUTTI_INT32},
    {"U32", TUTTI_UINT32},
    {"I64", TUTTI_INT64},
    {"U64", TUTTI_UINT64},
    {"F16", TUTTI_FLOAT16},
    {"BF16", TUTTI_BFLOAT16},
    {"F32", TUTTI_FLOAT32},
    {"F64", TUTTI_FLOAT64},
    {"F8_E4M3", TUTTI_FLOAT8_E4M3},
    {"F8_E5M2", TUTTI_FLOAT8_E5M2},
    {NULL, 0},
};

typedef struct {
    const char *name;
    tutti_type type;
    uint64_t begin, end; /* bytes from the start of the data */
} tensor;

static bool read_type(const char *dtype, tutti_type *type, GError **error)
{
    uint32_t value = 0;
    if (!tutti_choice_parse(dtypes, "dtype", dtype, &value, NULL)) {
        g_autofree char *known = tutti_choice_list(dtypes);
        return tutti_refuse(error, "the dtype %.20s is not supported; expected one of %s", dtype,
                            known);
    }
    *type = value;
    return true;
}

static bool measure_shape(const json_t *shape, tutti_type type, uint64_t *bytes, GError **error)
{
    if (!json_is_array(shape))
        return tutti_refuse(error, "expected a list as its shape");
    *bytes = tutti_type_bytes(type);
    for (size_t axis = 0; axis < json_array_size(shape); axis++) {
        const json_t *size = json_array_get(shape, axis);
        if (!json_is_integer(size) || json_integer_value(size) < 0)
            return tutti_refuse(error, "expected whole numbers from 0 up in its shape");
        if (__builtin_mul_overflow(*bytes, json_integer_value(size), bytes))
            return tutti_refuse(error, "its shape is too large");
    }
    return true;
}

static bool read_tensor(json_t *entry, tensor *read, GError **error)
{
    const char *dtype = NULL;
    json_t *shape = NULL;
    json_int_t begin = 0;
    json_int_t end = 0;
    json_error_t cause;
    if (json_unpack_ex(entry, &cause, 0, "{s:s, s:o, s:[II!]}", "dtype", &dtype, "shape", &shape,
                       "data_offsets", &begin, &end) != 0)
        return tutti_refuse(error, "expected a dtype, a shape and two data_offsets: %s",
                            cause.text);

    uint64_t bytes = 0;
    if (!read_type(dtype, &read->type, error) || !measure_shape(shape, read->type, &bytes, error))
        return false;
    read->begin = (uint64_t)begin;
    read->end = (uint64_t)end;
    if (begin < 0 || end < begin || read->end - read->begin != bytes)
        return tutti_refuse(
            error, "its shape takes %" PRIu64 " bytes, but its data_offsets are [%lld, %lld]",
            bytes, begin, end);
    return true;
}

static bool list_tensors(json_t *root, GArray *list, GError **error)
{
    for (void *item = json_object_iter(root); item != NULL;
         item = json_object_iter_next(root, item)) {
        tensor read = {json_object_iter_key(item)};
        if (strcmp(read.name, "__metadata__") == 0)
            continue;
        if (!read_tensor(json_object_iter_value(item), &read, error)) {
            g_prefix_error(error, "tensor '%.200s': ", read.name);
            return false;
        }
        g_array_append_val(list, read);
    }
    return list->len > 0 || tutti_refuse(error, "the file holds no tensor");
}

static int by_offsets(const void *left_tensor, const void *right_tensor)
{
    const tensor *left = left_tensor;
    const tensor *right = right_tensor;
    if (left->begin != right->begin)
        return left->begin < right->begin ? -1 : 1;
    return (left->end > right->end) - (left->end < right->end);
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const tensor *)left)->name, ((const tensor *)right)->name);
}

static bool check_coverage(GArray *list, uint64_t data_bytes, GError **error)
{
    g_array_sort(list, by_offsets);
    uint64_t covered = 0;
    for (uint32_t index = 0; index < list->len; index++) {
        const tensor *next = &g_array_index(list, tensor, index);
        if (next->begin != covered)
            return tutti_refuse(error,
                                "tensor '%.200s': its data_offsets start at %" PRIu64
                                ", but the data before it ends at %" PRIu64,
                                next->name, next->begin, covered);
        covered = next->end;
    }
    if (covered > TUTTI_BUFFER_BYTES_MAX)
        return tutti_refuse(error, "the tensors take %" PRIu64 " bytes; the limit is %" PRIu64,
                            covered, TUTTI_BUFFER_BYTES_MAX);
    if (covered != data_bytes)
        return tutti_refuse(error,
                            "the file is %s: its tensors take %" PRIu64 " bytes, but %" PRIu64
                            " follow the header",
                            covered > data_bytes ? "cut short" : "too long", covered, data_bytes);
    return true;
}

static bool flatten(GArray *list, uint64_t data_offset, tutti_tensors *tensors, GError **error)
{
    g_array_sort(list, by_name);
    const tensor *first = &g_array_index(list, tensor, 0);
    tensors->type = first->type;
    for (const tensor *next = first; next < first + list->len; next++) {
        if (next->type != first->type)
            return tutti_refuse(error,
                                "tensor '%.200s' is %s, but '%.200s' is %s; a buffer has one dtype",
                                next->name, tutti_choice_name(dtypes, next->type), first->name,
                                tutti_choice_name(dtypes, first->type));
        const tutti_extent extent = {data_offset + next->begin, next->end - next->begin};
        g_array_append_val(tensors->extents, extent);
        tensors->count += extent.bytes / tutti_type_bytes(next->type);
    }
    return true;
}

bool tutti_tensors_parse_header(tutti_tensors *tensors, const char *header, uint64_t header_bytes,
                                uint64_t file_bytes, GError **error)
{
    json_error_t cause;
    g_autoptr(json_t) root = json_loadb(header, header_bytes, JSON_REJECT_DUPLICATES, &cause);
    if (!json_is_object(root))
        return tutti_refuse(error, "not a safetensors file: its header is no JSON object%s%s",
                            root == NULL ? ": " : "", root == NULL ? cause.text : "");

    const uint64_t data_offset = sizeof header_bytes + header_bytes;
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(tensor));
    return list_tensors(root, list, error) &&
           check_coverage(list, file_bytes - data_offset, error) &&
           flatten(list, data_offset, tensors, error);
}

GString *tutti_tensors_format_header(tutti_type type, uint64_t count)
{
    GString *header = g_string_new(NULL);
    g_string_printf(header,
                    "{\"data\":{\"dtype\":\"%s\",\"shape\":[%" PRIu64
                    "],\"data_offsets\":[0,%" PRIu64 "]}}",
                    tutti_choice_name(dtypes, type), count, count * tutti_type_bytes(type));
    while (header->len % DATA_ALIGNMENT_BYTES != 0)
        g_string_append_c(header, ' ');
    return header;
}
