#include "formats/array.h"

#include "formats/npy.h"
#include "formats/torch.h"
#include "ref/arithmetic/element.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_BYTES = 1 << 18
};

static bool describe(GMappedFile *mapped, tutti_array *array, GError **error)
{
    const uint8_t *file = (const uint8_t *)g_mapped_file_get_contents(mapped);
    const size_t file_bytes = g_mapped_file_get_length(mapped);
    const size_t magic_bytes = strlen(TUTTI_NPY_MAGIC);
    const bool is_npy =
        file_bytes >= magic_bytes && memcmp(file, TUTTI_NPY_MAGIC, magic_bytes) == 0;
    if (!(is_npy ? tutti_npy_describe : tutti_torch_describe)(file, file_bytes, array, error))
        return false;
    return tutti_array_fits(array, file_bytes) ||
           tutti_refuse(error, "the file is too short for its %" PRIu64 " numbers", array->count);
}

bool tutti_array_open(const char *path, tutti_array *array, GError **error)
{
    *array = (tutti_array){path};
    struct stat status;
    if (stat(path, &status) != 0)
        return tutti_refuse(error, "%s: %s", path, g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return tutti_refuse(error, "%s: not a regular file", path);
    g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, FALSE, error);
    if (mapped == NULL)
        return false;
    if (describe(mapped, array, error))
        return true;
    g_prefix_error(error, "%s: ", path);
    return false;
}

static tutti_array_value decode(const tutti_array *array, const uint8_t *element)
{
    /* The buffer has room for a whole word after its last element. */
    uint64_t bits = 0;
    memcpy(&bits, element, sizeof bits);
    const uint32_t spare = 64 - 8 * array->element_bytes;
    bits = array->is_big_endian ? GUINT64_FROM_BE(bits) >> spare
                                : GUINT64_FROM_LE(bits) << spare >> spare;
    if (array->kind == TUTTI_ARRAY_BOOL)
        return (tutti_array_value){.whole = bits != 0};
    if (array->kind == TUTTI_ARRAY_SIGNED)
        return (tutti_array_value){.integer = (int64_t)(bits << spare) >> spare};
    if (array->kind == TUTTI_ARRAY_UNSIGNED || spare == 0)
        return (tutti_array_value){.whole = bits};
    return (tutti_array_value){.real = array->element_bytes == 2
                                           ? tutti_widen(TUTTI_FLOAT16, (uint32_t)bits)
                                           : tutti_float_of((uint32_t)bits)};
}

static bool read_from(int fd, const tutti_array *array, uint64_t first, uint64_t count,
                      tutti_array_value *values, GError **error)
{
    g_autofree uint8_t *buffer = g_malloc0(READ_BYTES + sizeof(uint64_t));
    const uint64_t stride = array->stride_bytes;
    const uint64_t piece_max = MAX(READ_BYTES / MAX(stride, 1), 1);
    for (uint64_t done = 0; done < count; done += piece_max) {
        const uint64_t piece = MIN(piece_max, count - done);
        const size_t bytes = (piece - 1) * stride + array->element_bytes;
        const ssize_t got =
            pread(fd, buffer, bytes, (off_t)(array->start_bytes + (first + done) * stride));
        if (got != (ssize_t)bytes)
            return tutti_refuse(error, "%s: %s", array->path,
                                got < 0 ? g_strerror(errno) : "the file is cut short");
        for (uint64_t index = 0; index < piece; index++)
            values[done + index] = decode(array, buffer + index * stride);
    }
    return true;
}

bool tutti_array_read(const tutti_array *array, uint64_t first, uint64_t count,
                      tutti_array_value *values, GError **error)
{
    g_assert(first + count <= array->count);
    const int fd = open(array->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return tutti_refuse(error, "%s: %s", array->path, g_strerror(errno));
    const bool is_read = read_from(fd, array, first, count, values, error);
    close(fd);
    return is_read;
}
