/* The layouts are those of torch.serialization, and of PKWARE's APPNOTE for zip archives. */
#include "formats/torch.h"

#include "formats/pickle.h"

#define LEGACY_MAGIC "12135548400906861676 " /* the low 64 bits of 0x1950a86a20f9469cfc6c */

enum {
    LOCAL_SIGNATURE = 0x04034b50,
    ENTRY_SIGNATURE = 0x02014b50,
    LOCATOR_SIGNATURE = 0x07064b50,
    END_SIGNATURE = 0x06054b50,
    LOCATOR_BYTES = 20,
    END_BYTES = 22,
    ZIP64_FIELD = 1,
};

static const struct {
    const char *name;
    tutti_array_kind kind;
    uint32_t element_bytes;
} types[] = {
    {"Bool", TUTTI_ARRAY_BOOL, 1},       {"Char", TUTTI_ARRAY_SIGNED, 1},
    {"Short", TUTTI_ARRAY_SIGNED, 2},    {"Int", TUTTI_ARRAY_SIGNED, 4},
    {"Long", TUTTI_ARRAY_SIGNED, 8},     {"Byte", TUTTI_ARRAY_UNSIGNED, 1},
    {"uint16", TUTTI_ARRAY_UNSIGNED, 2}, {"uint32", TUTTI_ARRAY_UNSIGNED, 4},
    {"uint64", TUTTI_ARRAY_UNSIGNED, 8}, {"Half", TUTTI_ARRAY_FLOAT, 2},
    {"Float", TUTTI_ARRAY_FLOAT, 4},     {"Double", TUTTI_ARRAY_FLOAT, 8},
};

/* Newer types have untyped storage, and their name last. Protocol 4 names "torch" only once. */
static const char tensor_pattern[] =
    "^torch\\._utils _rebuild_tensor_v[23] storage torch(?:\\.storage)? (?<type>\\w+)Storage "
    "(?<key>\\d+) \\S+ \\d+ \\) (?<offset>\\d{1,15}) (?<count>\\d{1,15}) (1 )*\\) "
    "(?<stride>\\d{1,15}) (\\d+ )*\\) collections OrderedDict \\) (torch )?(?<dtype>uint\\d+)? ?"
    "\\) $";

static uint64_t number_named(const GMatchInfo *match, const char *name)
{
    g_autofree char *text = g_match_info_fetch_named(match, name);
    return g_ascii_strtoull(text, NULL, 10);
}

/* Returns the key of the storage, from whose start the array's own then counts. */
static char *read_tensor(tutti_byte_span *pickle, tutti_array *array, GError **error)
{
    g_autofree char *spelling = tutti_pickle_spell(pickle);
    g_autoptr(GRegex) regex = g_regex_new(tensor_pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (spelling == NULL || !g_regex_match(regex, spelling, 0, &match)) {
        g_set_error(error, TUTTI_ERROR, TUTTI_ERROR_INPUT,
                    "expected one plain tensor of one dimension, with a number for each row");
        return NULL;
    }
    g_autofree char *type = g_match_info_fetch_named(match, "type");
    g_autofree char *dtype = g_match_info_fetch_named(match, "dtype");
    for (size_t index = 0; index < G_N_ELEMENTS(types); index++) {
        if (g_strcmp0(types[index].name, strcmp(type, "Untyped") == 0 ? dtype : type) != 0)
            continue;
        array->kind = types[index].kind;
        array->element_bytes = types[index].element_bytes;
        array->count = number_named(match, "count");
        array->start_bytes = number_named(match, "offset") * array->element_bytes;
        array->stride_bytes = number_named(match, "stride") * array->element_bytes;
        return g_match_info_fetch_named(match, "key");
    }
    g_set_error(error, TUTTI_ERROR, TUTTI_ERROR_INPUT, "numpy has no type for a %.40s tensor",
                type);
    return NULL;
}

static bool place_in(tutti_byte_span storage, const uint8_t *file, tutti_array *array,
                     GError **error)
{
    if (storage.is_overrun || !tutti_array_fits(array, storage.length))
        return tutti_refuse(error, "the tensor's data is missing, compressed or cut short");
    array->start_bytes += (uint64_t)(storage.start - file);
    return true;
}

/* Five pickles: magic, version, the machine, the tensor, and its storage's key. Then the storage's
 * length in 8 bytes, and its data, which is always little-endian. */
static bool describe_legacy(tutti_byte_span rest, tutti_array *array, GError **error)
{
    const uint8_t *file = rest.start;
    g_autofree char *magic = tutti_pickle_spell(&rest);
    if (g_strcmp0(magic, LEGACY_MAGIC) != 0)
        return tutti_refuse(error, "neither a .npy file nor a tensor that torch saved");
    g_free(tutti_pickle_spell(&rest));
    g_free(tutti_pickle_spell(&rest));
    g_autofree char *key = read_tensor(&rest, array, error);
    if (key == NULL)
        return false;
    g_autofree char *keys = tutti_pickle_spell(&rest);
    rest.is_overrun |= keys == NULL;
    return place_in(tutti_span_from(rest, sizeof(uint64_t)), file, array, error);
}

static uint64_t number_at(tutti_byte_span span, uint64_t offset, uint32_t bytes)
{
    span = tutti_span_from(span, offset);
    return tutti_span_number(&span, bytes);
}

/* torch writes no comment, so the end record is last. */
static tutti_byte_span directory_of(tutti_byte_span zip)
{
    const tutti_byte_span end = tutti_span_from(zip, zip.length - END_BYTES);
    const tutti_byte_span locator = tutti_span_from(zip, zip.length - END_BYTES - LOCATOR_BYTES);
    if (number_at(end, 0, 4) != END_SIGNATURE)
        return tutti_span_from(zip, UINT64_MAX);
    if (number_at(locator, 0, 4) != LOCATOR_SIGNATURE)
        return tutti_span_from(zip, number_at(end, 16, 4));
    return tutti_span_from(zip, number_at(tutti_span_from(zip, number_at(locator, 8, 8)), 48, 8));
}

static tutti_byte_span data_of(tutti_byte_span zip, tutti_byte_span entry, tutti_byte_span extra)
{
    /* The length, the stored length and the place. Those that pass 32 bits are in `extra`. */
    uint64_t values[] = {number_at(entry, 24, 4), number_at(entry, 20, 4), number_at(entry, 42, 4)};
    const bool has_wide = tutti_span_number(&extra, 2) == ZIP64_FIELD;
    tutti_span_take(&extra, 2);
    for (size_t index = 0; has_wide && index < G_N_ELEMENTS(values); index++)
        if (values[index] == UINT32_MAX)
            values[index] = tutti_span_number(&extra, 8);
    const tutti_byte_span local = tutti_span_from(zip, values[2]);
    tutti_byte_span data =
        tutti_span_from(local, 30 + number_at(local, 26, 2) + number_at(local, 28, 2));
    const bool is_compressed = number_at(entry, 10, 2) != 0;
    return tutti_span_take(&data, is_compressed ? UINT64_MAX : values[0]);
}

/* The data of the first member whose name has this end. It is overrun if there is none. */
static tutti_byte_span find_member(tutti_byte_span zip, const char *name_end)
{
    for (tutti_byte_span rest = directory_of(zip); number_at(rest, 0, 4) == ENTRY_SIGNATURE;) {
        const tutti_byte_span entry = tutti_span_take(&rest, 46);
        const tutti_byte_span name = tutti_span_take(&rest, number_at(entry, 28, 2));
        const tutti_byte_span extra = tutti_span_take(&rest, number_at(entry, 30, 2));
        tutti_span_take(&rest, number_at(entry, 32, 2));
        if (tutti_span_ends_with(name, name_end))
            return data_of(zip, entry, extra);
    }
    return tutti_span_take(&zip, UINT64_MAX);
}

bool tutti_torch_describe(const uint8_t *file, size_t file_bytes, tutti_array *array,
                          GError **error)
{
    const tutti_byte_span whole = {file_bytes > 0 ? file : (const uint8_t *)"", file_bytes};
    if (number_at(whole, 0, 4) != LOCAL_SIGNATURE)
        return describe_legacy(whole, array, error);
    tutti_byte_span pickle = find_member(whole, "/data.pkl");
    if (pickle.is_overrun)
        return tutti_refuse(error, "this zip archive is cut short, or was not written by torch");
    g_autofree char *key = read_tensor(&pickle, array, error);
    if (key == NULL)
        return false;
    g_autofree char *name = g_strconcat("/data/", key, NULL);
    array->is_big_endian = tutti_span_ends_with(find_member(whole, "/byteorder"), "big");
    return place_in(find_member(whole, name), file, array, error);
}
