#include "formats/dataset/record.h"

#include "formats/dataset/tokens.h"

typedef tutti_record_parser parser;

/* Each function gives the place after what it read, or null after this. */
static const char *refuse(parser *self, const char *at, const char *problem)
{
    self->problem = problem;
    self->problem_at = at;
    return NULL;
}

static inline void note(const parser *self, tutti_json_shape *shape, tutti_seen seen)
{
    if (shape->first[seen] == 0)
        shape->first[seen] = self->place;
}

static const char *parse_value(parser *self, const char *at, tutti_json_shape *shape, int depth);

static void introduce(parser *self, const tutti_json_shape *object, tutti_json_shape *member,
                      const char *at)
{
    member->place = self->place;
    member->column = (uint64_t)(at - self->line);
    if (object == self->shape)
        member->path = g_strdup(member->name);
    else if (object->path != NULL)
        member->path = g_strconcat(object->path, ".", member->name, NULL);
    for (size_t column = self->column_count; column-- > 0;)
        if (g_strcmp0(member->path, self->columns[column].field) == 0)
            member->cell = &self->cells[column];
}

/* Keys mostly come in the order of the record before, so `guess` mostly saves the look-up. */
static const char *parse_key(parser *self, const char *at, tutti_json_shape *object, guint guess,
                             tutti_json_shape **member)
{
    if (*at != '"')
        return refuse(self, at, "expected a key in double quotes");
    tutti_json_string key;
    const char *end = tutti_json_string_scan(at, &key);
    if (end == NULL)
        return refuse(self, key.problem_at, key.problem);
    *member = guess < object->members->len ? object->members->pdata[guess] : NULL;
    if (*member != NULL && !key.has_escapes && (*member)->name_length == key.length &&
        memcmp((*member)->name, key.text, key.length) == 0)
        return end;

    tutti_json_string_decode(&key, g_string_truncate(self->scratch, 0));
    if (strlen(self->scratch->str) != self->scratch->len)
        return refuse(self, at, "a key that holds a zero character");
    *member = tutti_json_shape_member(object, self->scratch->str);
    if ((*member)->place == 0)
        introduce(self, object, *member, at);
    return end;
}

static const char *parse_object(parser *self, const char *at, tutti_json_shape *shape, int depth)
{
    const uint64_t object = ++self->objects;
    at = tutti_json_skip_spaces(at + 1);
    if (*at == '}')
        return at + 1;
    for (guint guess = 0;; at = tutti_json_skip_spaces(at + 1)) {
        tutti_json_shape *member = NULL;
        const char *key = at;
        at = parse_key(self, key, shape, guess, &member);
        if (at == NULL)
            return NULL;
        if (member->last_object == object)
            return refuse(self, key, "a duplicate key, so one of its values would be lost");
        member->last_object = object;
        guess = member->index + 1;
        at = tutti_json_skip_spaces(at);
        if (*at != ':')
            return refuse(self, at, "expected ':'");
        at = parse_value(self, tutti_json_skip_spaces(at + 1), member, depth + 1);
        if (at == NULL)
            return NULL;
        at = tutti_json_skip_spaces(at);
        if (*at != ',')
            return *at == '}' ? at + 1 : refuse(self, at, "expected ',' or '}'");
    }
}

static const char *parse_list(parser *self, const char *at, tutti_json_shape *shape, int depth)
{
    tutti_json_shape *item = tutti_json_shape_item(shape);
    at = tutti_json_skip_spaces(at + 1);
    if (*at == ']')
        return at + 1;
    for (;; at = tutti_json_skip_spaces(at + 1)) {
        at = parse_value(self, at, item, depth + 1);
        if (at == NULL)
            return NULL;
        at = tutti_json_skip_spaces(at);
        if (*at != ',')
            return *at == ']' ? at + 1 : refuse(self, at, "expected ',' or ']'");
    }
}

static const char *parse_text(parser *self, const char *at, bool is_wanted, tutti_cell *cell)
{
    tutti_json_string string;
    const char *end = tutti_json_string_scan(at, &string);
    if (end == NULL)
        return refuse(self, string.problem_at, string.problem);
    *cell = (tutti_cell){TUTTI_CELL_TEXT, .text = string.text, .length = string.length};
    if (is_wanted && string.has_escapes) {
        tutti_json_string_decode(&string, g_string_truncate(self->scratch, 0));
        cell->length = self->scratch->len;
        cell->text =
            g_string_chunk_insert_len(self->texts, self->scratch->str, (gssize)cell->length);
    }
    return end;
}

static bool is_exact(const tutti_cell *cell)
{
    if (cell->kind == TUTTI_CELL_UNSIGNED)
        return cell->real < 0x1p64 && (uint64_t)cell->real == (uint64_t)cell->integer;
    return cell->real < 0x1p63 && (int64_t)cell->real == cell->integer;
}

static const char *parse_number(parser *self, const char *at, tutti_json_shape *shape,
                                tutti_cell *cell)
{
    const char *end = tutti_json_number_scan(at, shape->cell != NULL, cell);
    if (end == NULL)
        return refuse(self, at, "expected a JSON value");
    note(self, shape, TUTTI_SEEN_NUMBER);
    if (cell->kind == TUTTI_CELL_REAL || cell->kind == TUTTI_CELL_HUGE) {
        note(self, shape, cell->kind == TUTTI_CELL_REAL ? TUTTI_SEEN_REAL : TUTTI_SEEN_HUGE);
        return end;
    }
    if (*at == '-')
        note(self, shape, TUTTI_SEEN_NEGATIVE);
    if (cell->kind == TUTTI_CELL_UNSIGNED)
        note(self, shape, TUTTI_SEEN_UNSIGNED);
    if (!is_exact(cell))
        note(self, shape, TUTTI_SEEN_INEXACT);
    return end;
}

static const char *parse_word(parser *self, const char *at, const char *word)
{
    return strncmp(at, word, strlen(word)) == 0 ? at + strlen(word)
                                                : refuse(self, at, "expected a JSON value");
}

static const char *parse_value(parser *self, const char *at, tutti_json_shape *shape, int depth)
{
    if (depth > TUTTI_JSON_DEPTH_MAX)
        return refuse(self, at,
                      "values nested more than " G_STRINGIFY(TUTTI_JSON_DEPTH_MAX) " deep");
    /* A key with a dot in it goes before a path of that spelling. */
    tutti_cell unwanted;
    const bool is_wanted =
        shape->cell != NULL && (depth == 1 || shape->cell->kind == TUTTI_CELL_MISSING);
    tutti_cell *cell = is_wanted ? shape->cell : &unwanted;
    switch (*at) {
    case '"':
        note(self, shape, TUTTI_SEEN_TEXT);
        return parse_text(self, at, is_wanted, cell);
    case '{':
        note(self, shape, TUTTI_SEEN_OBJECT);
        cell->kind = TUTTI_CELL_OBJECT;
        return parse_object(self, at, shape, depth);
    case '[':
        note(self, shape, TUTTI_SEEN_LIST);
        cell->kind = TUTTI_CELL_LIST;
        return parse_list(self, at, shape, depth);
    case 't':
    case 'f':
        note(self, shape, TUTTI_SEEN_BOOL);
        *cell = (tutti_cell){TUTTI_CELL_BOOL, *at == 't', *at == 't'};
        return parse_word(self, at, *at == 't' ? "true" : "false");
    case 'n':
        cell->kind = TUTTI_CELL_NULL;
        return parse_word(self, at, "null");
    default:
        return parse_number(self, at, shape, cell);
    }
}

bool tutti_record_parse(tutti_record_parser *self, const tutti_data_file *file,
                        const tutti_record_line *line, GError **error)
{
    self->place = (uint64_t)file->number << TUTTI_PLACE_LINE_BITS | line->number;
    self->line = line->start;
    for (size_t column = 0; column < self->column_count; column++)
        self->cells[column].kind = TUTTI_CELL_MISSING;
    const char *end = parse_value(self, line->start, self->shape, 0);
    if (end != NULL && tutti_json_skip_spaces(end) == line->end)
        return true;
    if (end != NULL)
        refuse(self, tutti_json_skip_spaces(end),
               "more follows the record, which must be alone on its line");

    const char *at = self->problem_at;
    if (tutti_json_skip_spaces(at) == line->end)
        return tutti_refuse(error,
                            "%s: line %" G_GUINT64_FORMAT
                            " ends inside its record: it is cut short, "
                            "or the JSON is spread over several lines (jq -c joins them)",
                            file->path, line->number);
    g_autofree char *excerpt = tutti_excerpt(at, (size_t)(line->end - at));
    return tutti_refuse(error, "%s: line %" G_GUINT64_FORMAT ", at '%s': %s", file->path,
                        line->number, excerpt, self->problem);
}

void tutti_record_parser_init(tutti_record_parser *self, const tutti_column *columns, size_t count)
{
    *self = (parser){
        .columns = columns,
        .column_count = count,
        .cells = g_new0(tutti_cell, count),
        .shape = tutti_json_shape_new(),
        .texts = g_string_chunk_new(1 << 16),
        .scratch = g_string_new(NULL),
    };
}

void tutti_record_parser_start(tutti_record_parser *self)
{
    tutti_json_shape_free(self->shape);
    self->shape = tutti_json_shape_new();
    g_string_chunk_clear(self->texts);
}

void tutti_record_parser_clear(tutti_record_parser *self)
{
    g_free(self->cells);
    tutti_json_shape_free(self->shape);
    g_string_chunk_free(self->texts);
    g_string_free(self->scratch, TRUE);
}
