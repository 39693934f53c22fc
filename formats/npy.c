#include "formats/npy.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OPEN_FILES "/proc/self/fd"

enum {
    MAGIC_BYTES = sizeof TUTTI_NPY_MAGIC - 1,
    LENGTH_AT = MAGIC_BYTES + 2,
    HEADER_BYTES_MAX = 1 << 16,
    ITEM_AXES_MAX = 4,
    /* Room for any shape, so that the count can be filled in last. A multiple of 64. */
    WRITTEN_HEADER_BYTES = 192,
};

/* The header is a Python dictionary. Returns the first group of `value` after the key, or null. */
static char *find_entry(const char *header, const char *key, const char *value)
{
    g_autofree char *pattern = g_strdup_printf("['\"]%s['\"]\\s*:\\s*%s", key, value);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, header, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static bool read_type(const char *header, tutti_array *array, GError **error)
{
    g_autofree char *type = find_entry(header, "descr", "['\"]([<>|=](b1|[iu][1248]|f[248]))['\"]");
    if (type == NULL)
        return tutti_refuse(error, "expected an array of bools, integers, or floats of 16 to 64 "
                                   "bits");
    array->is_big_endian = type[0] == '>' || (type[0] == '=' && G_BYTE_ORDER == G_BIG_ENDIAN);
    array->kind = (tutti_array_kind)type[1];
    array->stride_bytes = array->element_bytes = (uint32_t)(type[2] - '0');
    return true;
}

/* A column of shape (N, 1) is a list too. Python 2 wrote an L after a length. */
static bool read_count(const char *header, tutti_array *array, GError **error)
{
    g_autofree char *count =
        find_entry(header, "shape", "\\(\\s*(\\d{1,18})L?\\s*(,\\s*1L?\\s*){0,8},?\\s*\\)");
    if (count == NULL)
        return tutti_refuse(error,
                            "expected an array of one dimension, with a number for each row");
    array->count = g_ascii_strtoull(count, NULL, 10);
    return true;
}

bool tutti_npy_describe(const uint8_t *file, size_t file_bytes, tutti_array *array, GError **error)
{
    if (file_bytes < LENGTH_AT + 4)
        return tutti_refuse(error, "the file is cut short");
    const uint32_t version = file[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return tutti_refuse(error, "version %u of the .npy format is not known", version);
    const uint32_t length_bytes = version == 1 ? 2 : 4;
    uint32_t length = 0;
    memcpy(&length, file + LENGTH_AT, length_bytes);
    length = GUINT32_FROM_LE(length);
    array->start_bytes = (uint64_t)LENGTH_AT + length_bytes + length;
    if (length > HEADER_BYTES_MAX)
        return tutti_refuse(error, "the header passes the limit of %d bytes", HEADER_BYTES_MAX);
    if (array->start_bytes > file_bytes)
        return tutti_refuse(error, "the file is cut short");
    g_autofree char *header = g_strndup((const char *)file + LENGTH_AT + length_bytes, length);
    return read_type(header, array, error) && read_count(header, array, error);
}

struct tutti_npy_writer {
    char *path, *draft_path; /* the draft's is null while it has no name of its own */
    FILE *draft;
    tutti_array_kind kind;
    uint32_t element_bytes;
    GString *item_shape;
    uint64_t item_bytes, count;
};

static bool refuse_writing(const tutti_npy_writer *writer, GError **error)
{
    return tutti_refuse(error, "%s: %s", writer->path, g_strerror(errno));
}

static bool write_header(const tutti_npy_writer *writer)
{
    const char order = G_BYTE_ORDER == G_BIG_ENDIAN ? '>' : '<';
    g_autofree char *entries =
        g_strdup_printf("{'descr': '%c%c%u', 'fortran_order': False, 'shape': (%" PRIu64 ",%s), }",
                        writer->element_bytes == 1 ? '|' : order, writer->kind,
                        writer->element_bytes, writer->count, writer->item_shape->str);
    const int length = WRITTEN_HEADER_BYTES - LENGTH_AT - 2;
    return fprintf(writer->draft, "%s%c%c%c%c%-*s\n", TUTTI_NPY_MAGIC, 1, 0, length, 0, length - 1,
                   entries) == WRITTEN_HEADER_BYTES;
}

static char *draft_path_of(const char *path)
{
    return g_strdup_printf("%s.part-%08x", path, g_random_int());
}

/* A draft without a name ends with its process, however that ends. NFS, for one, has none. */
static int open_draft(tutti_npy_writer *writer)
{
    g_autofree char *folder = g_path_get_dirname(writer->path);
    int fd = g_file_test(OPEN_FILES, G_FILE_TEST_IS_DIR)
                 ? open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666)
                 : -1;
    if (fd >= 0)
        return fd;
    g_autofree char *draft_path = draft_path_of(writer->path);
    fd = open(draft_path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    if (fd >= 0)
        writer->draft_path = g_steal_pointer(&draft_path);
    return fd;
}

/* A link cannot replace a file, so the draft gets a name first. */
static bool name_draft(tutti_npy_writer *writer)
{
    if (writer->draft_path != NULL)
        return true;
    g_autofree char *handle = g_strdup_printf(OPEN_FILES "/%d", fileno(writer->draft));
    g_autofree char *draft_path = draft_path_of(writer->path);
    if (linkat(AT_FDCWD, handle, AT_FDCWD, draft_path, AT_SYMLINK_FOLLOW) != 0)
        return false;
    writer->draft_path = g_steal_pointer(&draft_path);
    return true;
}

tutti_npy_writer *tutti_npy_create(const char *path, tutti_array_kind kind, uint32_t element_bytes,
                                   const uint64_t *item_shape, uint32_t axes, GError **error)
{
    g_assert(axes <= ITEM_AXES_MAX);
    g_autoptr(tutti_npy_writer) writer = g_new(tutti_npy_writer, 1);
    g_autofree char *target = realpath(path, NULL);
    *writer = (tutti_npy_writer){g_strdup(target != NULL ? target : path), .kind = kind,
                                 .element_bytes = element_bytes, .item_shape = g_string_new(NULL),
                                 .item_bytes = element_bytes};
    for (uint32_t axis = 0; axis < axes; axis++) {
        g_string_append_printf(writer->item_shape, "%s %" PRIu64, axis > 0 ? "," : "",
                               item_shape[axis]);
        writer->item_bytes *= item_shape[axis];
    }
    /* The finish would replace a device or a pipe by a file. */
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        g_set_error(error, TUTTI_ERROR, TUTTI_ERROR_INPUT, "%s: not a regular file", path);
        return NULL;
    }
    const int fd = open_draft(writer);
    writer->draft = fd >= 0 ? fdopen(fd, "w") : NULL;
    if (writer->draft != NULL && write_header(writer))
        return g_steal_pointer(&writer);
    refuse_writing(writer, error);
    return NULL;
}

bool tutti_npy_append(tutti_npy_writer *writer, const void *items, uint64_t count, GError **error)
{
    const size_t bytes = count * writer->item_bytes;
    writer->count += count;
    return bytes == 0 || fwrite(items, 1, bytes, writer->draft) == bytes ||
           refuse_writing(writer, error);
}

bool tutti_npy_finish(tutti_npy_writer *writer, GError **error)
{
    if (fseek(writer->draft, 0, SEEK_SET) != 0 || !write_header(writer) ||
        fflush(writer->draft) != 0 || fsync(fileno(writer->draft)) != 0 || !name_draft(writer) ||
        rename(writer->draft_path, writer->path) != 0)
        return refuse_writing(writer, error);
    g_clear_pointer(&writer->draft_path, g_free);
    return true;
}

void tutti_npy_writer_free(tutti_npy_writer *writer)
{
    if (writer->draft != NULL)
        fclose(writer->draft);
    if (writer->draft_path != NULL)
        unlink(writer->draft_path);
    g_string_free(writer->item_shape, TRUE);
    g_free(writer->draft_path);
    g_free(writer->path);
    g_free(writer);
}
