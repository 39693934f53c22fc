#include "formats/dataset/lines.h"

#include "formats/dataset/tokens.h"

#include <fcntl.h>
#include <unistd.h>

#define PIECE_BYTES (1U << 20)
#define READ_BYTES (256U << 10)
#define LINE_BYTES_MAX (1U << 30)
#define UTF8_MARK "\xef\xbb\xbf"

struct tutti_line_stream {
    int fd;
    tutti_arrow_inflater *inflater;
    uint64_t offset; /* in the text */
    bool can_seek;

    const char *encoding; /* unless it is UTF-8 */
    uint64_t encoded_offset;
    GString *decoded; /* what comes next */
};

tutti_line_stream *tutti_line_stream_open(const tutti_data_file *file, GError **error)
{
    g_autoptr(tutti_line_stream) self = g_new0(tutti_line_stream, 1);
    self->can_seek = file->packing == TUTTI_PACKING_NONE;
    self->decoded = g_string_new(NULL);
    if (file->packing == TUTTI_PACKING_UTF16LE || file->packing == TUTTI_PACKING_UTF16BE)
        self->encoding = file->packing == TUTTI_PACKING_UTF16LE ? "UTF-16LE" : "UTF-16BE";
    const bool is_compressed = tutti_is_compressed(file->packing);
    self->fd = is_compressed ? -1 : open(file->path, O_RDONLY | O_CLOEXEC);
    if (is_compressed)
        self->inflater = tutti_arrow_loaded()->open_inflater(
            file->path, file->packing == TUTTI_PACKING_ZSTD, error);
    else if (self->fd < 0)
        (void)tutti_refuse(error, "%s", g_strerror(errno));
    return self->fd >= 0 || self->inflater != NULL ? g_steal_pointer(&self) : NULL;
}

void tutti_line_stream_free(tutti_line_stream *stream)
{
    if (stream->inflater != NULL)
        tutti_arrow_loaded()->close_inflater(stream->inflater);
    if (stream->fd >= 0)
        close(stream->fd);
    g_string_free(stream->decoded, TRUE);
    g_free(stream);
}

/* Gives fewer bytes than `*length` only at the end. */
static bool decode(tutti_line_stream *self, char *text, size_t *length, GError **error)
{
    g_autofree char *block = g_malloc(READ_BYTES);
    while (self->decoded->len < *length) {
        const ssize_t got = pread(self->fd, block, READ_BYTES, (off_t)self->encoded_offset);
        if (got < 0)
            return tutti_refuse(error, "%s", g_strerror(errno));
        if (got == 0)
            break;
        gsize used = 0, made = 0;
        g_autoptr(GError) cause = NULL;
        g_autofree char *part =
            g_convert(block, got, "UTF-8", self->encoding, &used, &made, &cause);
        self->encoded_offset += used;
        if (part == NULL || used == 0)
            return tutti_refuse(error, "cannot be read as UTF-16 at byte %" G_GUINT64_FORMAT ": %s",
                                self->encoded_offset,
                                cause != NULL ? cause->message : "it is cut short");
        g_string_append_len(self->decoded, part, (gssize)made);
    }
    *length = MIN(*length, self->decoded->len);
    memcpy(text, self->decoded->str, *length);
    g_string_erase(self->decoded, 0, (gssize)*length);
    return true;
}

/* Appends fewer bytes only at the end. */
static bool append(tutti_line_stream *self, GString *text, size_t bytes, GError **error)
{
    const size_t held = text->len;
    g_string_set_size(text, held + bytes);
    if (self->encoding != NULL) {
        if (!decode(self, text->str + held, &bytes, error))
            return false;
    } else if (self->inflater == NULL) {
        const ssize_t got = pread(self->fd, text->str + held, bytes, (off_t)self->offset);
        if (got < 0)
            return tutti_refuse(error, "%s", g_strerror(errno));
        bytes = (size_t)got;
    } else if (!tutti_arrow_loaded()->inflate(self->inflater, text->str + held, &bytes, error)) {
        g_prefix_error(error, "the compressed data is damaged or cut short: ");
        return false;
    }
    g_string_truncate(text, held + bytes);
    self->offset += bytes;
    return true;
}

bool tutti_line_stream_read(tutti_line_stream *stream, const tutti_piece *piece, GString *text,
                            GError **error)
{
    if (stream->can_seek)
        stream->offset = piece->span.offset;
    do {
        const uint64_t gap = piece->span.offset - stream->offset;
        g_string_truncate(text, 0);
        if (!append(stream, text, gap > 0 ? MIN(gap, READ_BYTES) : piece->span.bytes, error))
            return false;
    } while (text->len > 0 && stream->offset <= piece->span.offset);
    if (text->len != piece->span.bytes)
        return tutti_refuse(error, "it changed while it was being read");
    g_string_append(text, "\n        ");
    return true;
}

bool tutti_record_line_next(tutti_record_line *line, const char *limit)
{
    for (;;) {
        const char *start = line->end != NULL ? line->end + 1 : line->start;
        const char *end = memchr(start, '\n', (size_t)(limit - start));
        if (end == NULL)
            return false;
        /* Files that were joined have a mark at each seam. */
        if (start[0] == UTF8_MARK[0] && strncmp(start, UTF8_MARK, strlen(UTF8_MARK)) == 0)
            start += strlen(UTF8_MARK);
        start = tutti_json_skip_spaces(start);
        *line = (tutti_record_line){start, end, line->number + 1};
        if (start < end)
            return true;
    }
}

static bool check_start(const tutti_record_line *line, GError **error)
{
    const char *start = line->start;
    const bool stands_alone = start[1] == '\n' || (start[1] == '\r' && start[2] == '\n');
    if (start[0] == '{' && start[1] != '\0' && !stands_alone)
        return true;
    const char *cause = NULL;
    if (start[0] == '{' && stands_alone)
        cause = "the record is cut short, or spread over several lines (jq -c joins them)";
    else if (g_str_has_prefix(start, "\xff\xfe") || g_str_has_prefix(start, "\xfe\xff") ||
             (start[0] == '{' || (start[0] == '\0' && start[1] == '{')))
        cause = "UTF-16 is read only uncompressed and with a byte order mark; save it as UTF-8";
    else if (start[0] == '[' && strchr("{]\n", start[1 + strspn(start + 1, " \t\r")]) != NULL)
        cause = "a JSON array, where JSON Lines has one object a line; jq -c '.[]' converts it";
    if (cause != NULL)
        return tutti_refuse(error, "line %" G_GUINT64_FORMAT ": %s", line->number, cause);
    g_autofree char *excerpt = tutti_excerpt(start, (size_t)(line->end - start));
    return tutti_refuse(error,
                        "line %" G_GUINT64_FORMAT ": '%s' is not a JSON object; a file that is "
                        "neither Arrow nor Parquet must hold one object a line, and nothing else",
                        line->number, excerpt);
}

typedef struct {
    tutti_data_file *file;
    tutti_piece piece;
    uint64_t offset, lines; /* before the text that is held */
} counter;

static void end_piece(counter *self, uint64_t end_offset, uint64_t last_line)
{
    self->piece.span.bytes = end_offset - self->piece.span.offset;
    tutti_data_file_add(self->file, self->piece);
    self->piece = (tutti_piece){.span.offset = end_offset, .first_line = last_line + 1};
}

/* Counts the whole lines of the text, and drops them. */
static bool count_lines(counter *self, GString *text, uint64_t bytes_read, GError **error)
{
    tutti_record_line line = tutti_record_line_before(text->str, self->lines + 1);
    while (tutti_record_line_next(&line, text->str + text->len)) {
        if (!check_start(&line, error))
            return false;
        const uint64_t end = MIN(self->offset + (uint64_t)(line.end + 1 - text->str), bytes_read);
        self->piece.rows++;
        self->piece.span.bytes = end - self->piece.span.offset;
        if (self->piece.span.bytes >= PIECE_BYTES || self->piece.rows == TUTTI_STRETCH_ROWS_MAX)
            end_piece(self, end, line.number);
    }
    const ptrdiff_t used = line.end != NULL ? line.end + 1 - text->str : 0;
    self->offset += (uint64_t)used;
    self->lines = line.number;
    g_string_erase(text, 0, used);
    /* Blank lines, however many, make no piece large. */
    if (self->offset - self->piece.span.offset >= 2 * PIECE_BYTES)
        end_piece(self, MIN(self->offset, bytes_read), self->lines);
    return true;
}

bool tutti_lines_count(tutti_data_file *file, GError **error)
{
    g_autoptr(tutti_line_stream) stream = tutti_line_stream_open(file, error);
    if (stream == NULL)
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    counter self = {.file = file, .piece.first_line = 1};
    for (bool ended = false; !ended;) {
        const size_t held = text->len;
        if (held >= LINE_BYTES_MAX)
            return tutti_refuse(error, "line %" G_GUINT64_FORMAT " is longer than 1 GiB",
                                self.lines + 1);
        if (!append(stream, text, READ_BYTES, error)) {
            g_prefix_error(error, "after line %" G_GUINT64_FORMAT ": ", self.lines);
            return false;
        }
        ended = text->len == held;
        if (ended)
            g_string_append_c(text, '\n');
        if (memchr(text->str + held, '\n', text->len - held) != NULL &&
            !count_lines(&self, text, stream->offset, error))
            return false;
    }
    end_piece(&self, stream->offset, self.lines);
    return true;
}
