/* Cuts an Arrow IPC stream into pieces, from the headers of its messages alone. Arrow's own reader
 * would load, and unpack, each batch to count it. A header is a FlatBuffers table. */
#include "formats/dataset/cursor.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define PIECE_BYTES (4U << 20)
#define HEADER_BYTES_MAX (256U << 20)
#define CONTINUATION UINT32_MAX

/* From Arrow's Message.fbs. */
enum {
    MESSAGE_KIND = 1,
    MESSAGE_HEADER = 2,
    MESSAGE_BODY_BYTES = 3
};
enum {
    KIND_END = 0,
    KIND_SCHEMA = 1,
    KIND_DICTIONARY = 2,
    KIND_BATCH = 3
};
enum {
    BATCH_ROWS = 0,
    DICTIONARY_ID = 0,
    DICTIONARY_IS_DELTA = 2
};

typedef struct {
    tutti_arrow_span span;
    uint64_t kind, rows, id;
    bool is_delta;
} message;

typedef struct {
    tutti_data_file *file;
    int fd;
    GString *header;
    GArray *in_force; /* the messages that the next batch depends on */
    bool in_force_changed;
    tutti_piece piece;
} walker;

/* What lies out of bounds reads as 0. Arrow verifies a header before it trusts it. */
static uint64_t number_at(const GString *header, uint64_t offset, size_t bytes)
{
    uint64_t number = 0;
    if (offset < header->len && bytes <= header->len - offset)
        memcpy(&number, header->str + offset, bytes);
    return GUINT64_FROM_LE(number);
}

static uint64_t field_offset(const GString *header, uint64_t table, uint64_t field)
{
    const uint64_t layout = table - (uint64_t)(int32_t)number_at(header, table, 4);
    const uint64_t slot = 4 + 2 * field;
    const uint64_t offset =
        slot < number_at(header, layout, 2) ? number_at(header, layout + slot, 2) : 0;
    return offset != 0 ? table + offset : header->len;
}

static uint64_t field_value(const GString *header, uint64_t table, uint64_t field, size_t bytes)
{
    return number_at(header, field_offset(header, table, field), bytes);
}

static bool read_header(walker *self, uint64_t offset, size_t bytes, GError **error)
{
    g_string_set_size(self->header, bytes);
    const ssize_t got = pread(self->fd, self->header->str, bytes, (off_t)offset);
    if (got < 0)
        return tutti_refuse(error, "%s", g_strerror(errno));
    return (size_t)got == bytes || tutti_refuse(error, "the Arrow file is cut short");
}

static bool refuse_damage(uint64_t offset, GError **error)
{
    return tutti_refuse(error, "the Arrow message at byte %" G_GUINT64_FORMAT " is damaged",
                        offset);
}

static bool read_message(walker *self, uint64_t offset, message *read, GError **error)
{
    const GString *header = self->header;
    *read = (message){.span.offset = offset};
    if (!read_header(self, offset, 8, error))
        return false;
    const uint64_t header_bytes = number_at(header, 4, 4);
    if (number_at(header, 0, 4) != CONTINUATION || header_bytes > HEADER_BYTES_MAX)
        return refuse_damage(offset, error);
    if (header_bytes == 0)
        return true;
    if (!read_header(self, offset + 8, header_bytes, error))
        return false;

    const uint64_t root = number_at(header, 0, 4);
    const uint64_t link = field_offset(header, root, MESSAGE_HEADER);
    const uint64_t table = link + number_at(header, link, 4);
    const uint64_t body_bytes = field_value(header, root, MESSAGE_BODY_BYTES, 8);
    if (body_bytes > self->file->bytes)
        return tutti_refuse(error, "the Arrow file is cut short");
    read->span.bytes = 8 + header_bytes + body_bytes;
    read->kind = field_value(header, root, MESSAGE_KIND, 1);
    if (read->kind == KIND_BATCH) {
        read->rows = field_value(header, table, BATCH_ROWS, 8);
    } else if (read->kind == KIND_DICTIONARY) {
        read->id = field_value(header, table, DICTIONARY_ID, 8);
        read->is_delta = field_value(header, table, DICTIONARY_IS_DELTA, 1) != 0;
    }
    const bool is_in_turn = self->in_force->len == 0
                                ? read->kind == KIND_SCHEMA
                                : read->kind == KIND_BATCH || read->kind == KIND_DICTIONARY;
    const uint64_t rows_left = TUTTI_DATASET_ROWS_MAX - self->file->rows - self->piece.rows;
    return (is_in_turn && read->rows <= rows_left) || refuse_damage(offset, error);
}

static void put_in_force(walker *self, const message *newer)
{
    for (guint index = self->in_force->len; index-- > 1 && !newer->is_delta;)
        if (g_array_index(self->in_force, message, index).id == newer->id)
            g_array_remove_index(self->in_force, index);
    g_array_append_vals(self->in_force, newer, 1);
    self->in_force_changed = true;
}

static void add_batch(walker *self, const message *batch)
{
    tutti_piece *piece = &self->piece;
    const uint64_t end = batch->span.offset + batch->span.bytes;
    if (piece->rows > 0 && end - piece->span.offset > PIECE_BYTES) {
        tutti_data_file_add(self->file, *piece);
        piece->rows = 0;
    }
    if (piece->rows == 0 && self->in_force_changed) {
        piece->first_preamble = self->file->preambles->len;
        piece->preamble_count = self->in_force->len;
        for (guint index = 0; index < self->in_force->len; index++)
            g_array_append_val(self->file->preambles,
                               g_array_index(self->in_force, message, index).span);
        self->in_force_changed = false;
    }
    if (piece->rows == 0)
        piece->span.offset = batch->span.offset;
    piece->span.bytes = end - piece->span.offset;
    piece->rows += batch->rows;
}

static bool walk(walker *self, GError **error)
{
    /* The file format is a stream between a magic word and a footer. */
    if (!read_header(self, 0, 8, error))
        return false;
    const bool has_footer = g_str_has_prefix(self->header->str, "ARROW1");
    message next;
    for (uint64_t offset = has_footer ? 8 : 0;; offset += next.span.bytes) {
        if (!read_message(self, offset, &next, error))
            return false;
        if (next.kind == KIND_END)
            break;
        if (next.kind == KIND_BATCH)
            add_batch(self, &next);
        else
            put_in_force(self, &next);
    }
    if (self->in_force->len == 0 || (!has_footer && next.span.offset + 8 != self->file->bytes))
        return refuse_damage(next.span.offset, error);
    tutti_data_file_add(self->file, self->piece);

    const tutti_arrow_module *arrow = tutti_arrow_loaded();
    g_autoptr(tutti_arrow_source) source = arrow->open_messages(
        self->file->path, &g_array_index(self->in_force, message, 0).span, 1, NULL, error);
    return source != NULL && arrow->describe(source, &self->file->schema, error);
}

bool tutti_messages_count(tutti_data_file *file, GError **error)
{
    g_autoptr(GString) header = g_string_new(NULL);
    g_autoptr(GArray) in_force = g_array_new(FALSE, FALSE, sizeof(message));
    walker self = {file, open(file->path, O_RDONLY | O_CLOEXEC), header, in_force};
    if (self.fd < 0)
        return tutti_refuse(error, "%s", g_strerror(errno));
    const bool walked = walk(&self, error);
    close(self.fd);
    return walked;
}
