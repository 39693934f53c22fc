#include "formats/dataset/shape.h"

#include <string.h>

/* An object with more keys is a map, and would take a column for each. */
#define MEMBERS_MAX 10000U
#define ADVICE "mend the line, or use --format jsonl, which copies lines as they are"

static const char *const seen_names[TUTTI_SEEN_COUNT] = {
    [TUTTI_SEEN_BOOL] = "true or false",
    [TUTTI_SEEN_NUMBER] = "a number",
    [TUTTI_SEEN_TEXT] = "a string",
    [TUTTI_SEEN_LIST] = "a list",
    [TUTTI_SEEN_OBJECT] = "an object",
    [TUTTI_SEEN_REAL] = "a floating-point number",
    [TUTTI_SEEN_NEGATIVE] = "a negative number",
    [TUTTI_SEEN_INEXACT] = "an integer that a double would round",
    [TUTTI_SEEN_UNSIGNED] = "an integer of 2^63 or more",
};

tutti_json_shape *tutti_json_shape_new(void)
{
    tutti_json_shape *self = g_new0(tutti_json_shape, 1);
    self->members = g_ptr_array_new_with_free_func(tutti_json_shape_free);
    return self;
}

void tutti_json_shape_free(void *shape)
{
    tutti_json_shape *self = shape;
    g_free(self->name);
    g_free(self->path);
    g_ptr_array_unref(self->members);
    g_clear_pointer(&self->members_by_name, g_hash_table_unref);
    g_clear_pointer(&self->item, tutti_json_shape_free);
    g_free(self);
}

tutti_json_shape *tutti_json_shape_member(tutti_json_shape *shape, const char *name)
{
    if (shape->members_by_name == NULL)
        shape->members_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    tutti_json_shape *member = g_hash_table_lookup(shape->members_by_name, name);
    if (member != NULL)
        return member;
    member = tutti_json_shape_new();
    member->name = g_strdup(name);
    member->name_length = strlen(name);
    member->index = shape->members->len;
    g_ptr_array_add(shape->members, member);
    g_hash_table_insert(shape->members_by_name, member->name, member);
    return member;
}

tutti_json_shape *tutti_json_shape_item(tutti_json_shape *shape)
{
    if (shape->item == NULL)
        shape->item = tutti_json_shape_new();
    return shape->item;
}

static bool is_earlier(uint64_t place, uint64_t other)
{
    return place != 0 && (other == 0 || place < other);
}

void tutti_json_shape_merge(tutti_json_shape *shape, const tutti_json_shape *other)
{
    if (is_earlier(other->place, shape->place)) {
        shape->place = other->place;
        shape->column = other->column;
    }
    for (int seen = 0; seen < TUTTI_SEEN_COUNT; seen++)
        if (is_earlier(other->first[seen], shape->first[seen]))
            shape->first[seen] = other->first[seen];
    if (other->item != NULL)
        tutti_json_shape_merge(tutti_json_shape_item(shape), other->item);
    for (guint index = 0; index < other->members->len && shape->members->len <= MEMBERS_MAX;
         index++) {
        const tutti_json_shape *member = other->members->pdata[index];
        tutti_json_shape_merge(tutti_json_shape_member(shape, member->name), member);
    }
}

void tutti_json_shape_paths(const tutti_json_shape *shape, GPtrArray *paths)
{
    for (guint index = 0; index < shape->members->len; index++) {
        const tutti_json_shape *member = shape->members->pdata[index];
        g_ptr_array_add(paths, g_strdup(member->path));
        tutti_json_shape_paths(member, paths);
    }
}

static char *name_place(const char *const *files, uint64_t place)
{
    return g_strdup_printf("%s: line %" G_GUINT64_FORMAT, files[place >> TUTTI_PLACE_LINE_BITS],
                           place & ((UINT64_C(1) << TUTTI_PLACE_LINE_BITS) - 1));
}

static bool check_pair(const tutti_json_shape *shape, tutti_seen one, tutti_seen other,
                       const char *path, const char *const *files, GError **error)
{
    if (shape->first[one] == 0 || shape->first[other] == 0)
        return true;
    const tutti_seen early = shape->first[one] <= shape->first[other] ? one : other;
    const tutti_seen late = early == one ? other : one;
    g_autofree char *here = name_place(files, shape->first[late]);
    g_autofree char *before = name_place(files, shape->first[early]);
    return tutti_refuse(error,
                        "%s: '%s' is %s, but was %s at %s; a column has one type, so " ADVICE, here,
                        path, seen_names[late], seen_names[early], before);
}

static bool check(const tutti_json_shape *shape, const char *path, const char *const *files,
                  GError **error)
{
    for (tutti_seen one = TUTTI_SEEN_BOOL; one < TUTTI_SEEN_OBJECT; one++)
        for (tutti_seen other = one + 1; other <= TUTTI_SEEN_OBJECT; other++)
            if (!check_pair(shape, one, other, path, files, error))
                return false;
    if (shape->first[TUTTI_SEEN_HUGE] != 0) {
        g_autofree char *place = name_place(files, shape->first[TUTTI_SEEN_HUGE]);
        return tutti_refuse(error, "%s: '%s' is a number that 64 bits cannot hold; " ADVICE, place,
                            path);
    }
    if (shape->members->len > MEMBERS_MAX) {
        g_autofree char *place = name_place(files, shape->first[TUTTI_SEEN_OBJECT]);
        return tutti_refuse(error,
                            "%s: the objects at '%s' have more than %u different keys, and each "
                            "would be a column; use --format jsonl",
                            place, path, MEMBERS_MAX);
    }
    return check_pair(shape, TUTTI_SEEN_REAL, TUTTI_SEEN_INEXACT, path, files, error) &&
           (shape->first[TUTTI_SEEN_REAL] != 0 ||
            check_pair(shape, TUTTI_SEEN_NEGATIVE, TUTTI_SEEN_UNSIGNED, path, files, error));
}

static const char *format_of(const tutti_json_shape *shape)
{
    static const struct {
        tutti_seen seen;
        const char *format;
    } formats[] = {
        {TUTTI_SEEN_BOOL, "b"},    {TUTTI_SEEN_REAL, "g"}, {TUTTI_SEEN_UNSIGNED, "L"},
        {TUTTI_SEEN_NUMBER, "l"},  {TUTTI_SEEN_TEXT, "u"}, {TUTTI_SEEN_LIST, "+l"},
        {TUTTI_SEEN_OBJECT, "+s"},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(formats); index++)
        if (shape->first[formats[index].seen] != 0)
            return formats[index].format;
    return "n";
}

static void release_schema(ArrowSchema *schema)
{
    for (int64_t index = 0; index < schema->n_children; index++) {
        release_schema(schema->children[index]);
        g_free(schema->children[index]);
    }
    g_free(schema->children);
    g_free((char *)schema->name);
    schema->release = NULL;
}

static int compare_members(const void *left, const void *right)
{
    const tutti_json_shape *one = *(tutti_json_shape *const *)left;
    const tutti_json_shape *other = *(tutti_json_shape *const *)right;
    if (one->place != other->place)
        return one->place < other->place ? -1 : 1;
    return (one->column > other->column) - (one->column < other->column);
}

static bool describe(tutti_json_shape *shape, const char *path, const char *const *files,
                     ArrowSchema *schema, GError **error)
{
    *schema = (ArrowSchema){.format = format_of(shape),
                            .name = g_strdup(shape->name != NULL ? shape->name : "item"),
                            .flags = ARROW_FLAG_NULLABLE,
                            .release = release_schema};
    if (!check(shape, path, files, error))
        return false;
    g_ptr_array_sort(shape->members, compare_members);
    const bool is_list = shape->first[TUTTI_SEEN_LIST] != 0;
    const guint count = is_list ? 1 : shape->members->len;
    schema->children = g_new(ArrowSchema *, count);
    for (guint index = 0; index < count; index++) {
        tutti_json_shape *child =
            is_list ? tutti_json_shape_item(shape) : shape->members->pdata[index];
        g_autofree char *child_path =
            is_list ? g_strconcat(path, "[]", NULL)
                    : g_strconcat(path, path[0] != '\0' ? "." : "", child->name, NULL);
        schema->children[schema->n_children++] = g_new(ArrowSchema, 1);
        if (!describe(child, child_path, files, schema->children[index], error))
            return false;
    }
    return true;
}

bool tutti_json_shape_schema(tutti_json_shape *shape, const char *const *files, ArrowSchema *schema,
                             GError **error)
{
    return describe(shape, "", files, schema, error);
}
