#include "formats/dataset/builder.h"

#include "formats/dataset/tokens.h"

struct tutti_batch_builder {
    const ArrowSchema *type;
    char kind; /* the last letter of its format, but '[' for a list */
    size_t name_length;
    GString *validity, *values, *text; /* the values of strings and lists are offsets */
    GPtrArray *children;
    GHashTable *numbers; /* of a struct's children, by name */

    ArrowArray array;
    const void *buffers[3];
};

typedef tutti_batch_builder builder;

static void add_bit(GString *bits, int64_t index, bool is_set)
{
    if (index % 8 == 0)
        g_string_append_c(bits, 0);
    bits->str[index / 8] = (char)(bits->str[index / 8] | is_set << (index % 8));
}

static void add_offset(builder *self)
{
    const builder *items = self->kind == '[' ? self->children->pdata[0] : NULL;
    const int32_t offset = items != NULL ? (int32_t)items->array.length : (int32_t)self->text->len;
    g_string_append_len(self->values, (const char *)&offset, sizeof offset);
}

/* What a string, list or struct holds has been added. */
static void end_value(builder *self, const tutti_cell *cell)
{
    const int64_t index = self->array.length++;
    add_bit(self->validity, index, cell->kind != TUTTI_CELL_NULL);
    self->array.null_count += cell->kind == TUTTI_CELL_NULL;
    if (self->kind == 'b')
        add_bit(self->values, index, cell->integer != 0);
    else if (self->kind == 'g')
        g_string_append_len(self->values, (const char *)&cell->real, sizeof cell->real);
    else if (self->kind == 'l' || self->kind == 'L')
        g_string_append_len(self->values, (const char *)&cell->integer, sizeof cell->integer);
    else if (self->kind == 'u' || self->kind == '[')
        add_offset(self);
    for (guint number = 0; self->kind == 's' && number < self->children->len; number++) {
        builder *member = self->children->pdata[number];
        if (member->array.length == index)
            end_value(member, &(tutti_cell){TUTTI_CELL_NULL});
    }
}

/* Each function gives the place after what it added, or null. */
static const char *add_value(builder *self, const char *at);

static builder *find_member(builder *self, const tutti_json_string *key, guint *number)
{
    builder *guess = *number < self->children->len ? self->children->pdata[*number] : NULL;
    if (guess != NULL && !key->has_escapes && guess->name_length == key->length &&
        memcmp(guess->type->name, key->text, key->length) == 0)
        return guess;
    tutti_json_string_decode(key, g_string_truncate(self->text, 0));
    void *found = NULL;
    if (!g_hash_table_lookup_extended(self->numbers, self->text->str, NULL, &found))
        return NULL;
    *number = GPOINTER_TO_UINT(found);
    return self->children->pdata[*number];
}

static const char *add_member(builder *self, const char *at, guint *number)
{
    tutti_json_string key;
    at = *at == '"' ? tutti_json_string_scan(at, &key) : NULL;
    if (at == NULL)
        return NULL;
    builder *member = find_member(self, &key, number);
    at = tutti_json_skip_spaces(at);
    return member != NULL && *at == ':' ? add_value(member, tutti_json_skip_spaces(at + 1)) : NULL;
}

static const char *add_children(builder *self, const char *at, char closer)
{
    for (guint number = 0; *(at = tutti_json_skip_spaces(at)) != closer; number++) {
        at =
            closer == '}' ? add_member(self, at, &number) : add_value(self->children->pdata[0], at);
        if (at == NULL)
            return NULL;
        at = tutti_json_skip_spaces(at);
        at += *at == ',';
    }
    return at + 1;
}

static const char *add_text(builder *self, const char *at)
{
    tutti_json_string string;
    at = tutti_json_string_scan(at, &string);
    if (at != NULL)
        tutti_json_string_decode(&string, self->text);
    return at;
}

static const char *skip_word(const char *at, const char *word)
{
    return strncmp(at, word, strlen(word)) == 0 ? at + strlen(word) : NULL;
}

static const char *add_value(builder *self, const char *at)
{
    tutti_cell cell = {*at == 'n' ? TUTTI_CELL_NULL : TUTTI_CELL_BOOL, *at == 't'};
    if (*at == 'n')
        at = skip_word(at, "null");
    else if (self->kind == 'b')
        at = skip_word(at, *at == 't' ? "true" : "false");
    else if (self->kind == 'u')
        at = *at == '"' ? add_text(self, at) : NULL;
    else if (self->kind == '[')
        at = *at == '[' ? add_children(self, at + 1, ']') : NULL;
    else if (self->kind == 's')
        at = *at == '{' ? add_children(self, at + 1, '}') : NULL;
    else
        at = tutti_json_number_scan(at, true, &cell);
    end_value(self, &cell);
    return at;
}

bool tutti_batch_builder_add(tutti_batch_builder *self, const tutti_record_line *line)
{
    return add_value(self, line->start) != NULL;
}

static void release_nothing(ArrowArray *array)
{
    array->release = NULL;
}

const ArrowArray *tutti_batch_builder_view(tutti_batch_builder *self)
{
    self->buffers[0] = self->validity->str;
    self->buffers[1] = self->values->str;
    self->buffers[2] = self->text->str;
    for (guint number = 0; number < self->children->len; number++)
        tutti_batch_builder_view(self->children->pdata[number]);
    return &self->array;
}

static int64_t buffer_count(char kind)
{
    if (kind == 'n' || kind == 's')
        return kind == 's';
    return kind == 'u' ? 3 : 2;
}

tutti_batch_builder *tutti_batch_builder_new(const ArrowSchema *type)
{
    builder *self = g_new0(builder, 1);
    self->type = type;
    self->kind =
        (char)(strcmp(type->format, "+l") == 0 ? '[' : type->format[type->format[0] == '+']);
    self->name_length = strlen(type->name);
    self->validity = g_string_new(NULL);
    self->values = g_string_new(NULL);
    self->text = g_string_new(NULL);
    self->children = g_ptr_array_new_with_free_func((GDestroyNotify)tutti_batch_builder_free);
    self->numbers = g_hash_table_new(g_str_hash, g_str_equal);
    self->array = (ArrowArray){.n_buffers = buffer_count(self->kind),
                               .buffers = self->buffers,
                               .n_children = type->n_children,
                               .children = g_new(ArrowArray *, (size_t)type->n_children),
                               .release = release_nothing};
    for (guint number = 0; number < type->n_children; number++) {
        builder *child = tutti_batch_builder_new(type->children[number]);
        g_ptr_array_add(self->children, child);
        g_hash_table_insert(self->numbers, (char *)child->type->name, GUINT_TO_POINTER(number));
        self->array.children[number] = &child->array;
    }
    if (self->kind == 'u' || self->kind == '[')
        add_offset(self);
    return self;
}

void tutti_batch_builder_free(tutti_batch_builder *self)
{
    g_string_free(self->validity, TRUE);
    g_string_free(self->values, TRUE);
    g_string_free(self->text, TRUE);
    g_ptr_array_unref(self->children);
    g_hash_table_unref(self->numbers);
    g_free(self->array.children);
    g_free(self);
}
