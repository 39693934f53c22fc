/* NFC, NFD, NFKC and NFKD. Unicode never changes how an assigned character normalises, so GLib's
 * facts hold for those that the traits mark. g_utf8_normalize would also change newer characters,
 * stops at a zero, and takes quadratic time. */
#include "formats/tokenizer/unicode.h"

typedef struct {
    gunichar point;
    int class;
} mark;

static void decompose(gunichar point, const uint8_t *traits, bool is_compatible, GArray *marks)
{
    gunichar parts[G_UNICHAR_MAX_DECOMPOSITION_LENGTH] = {point};
    size_t count = 1;
    if (traits[point] & TUTTI_TRAIT_DECOMPOSES)
        count = g_unichar_fully_decompose(point, is_compatible, parts, G_N_ELEMENTS(parts));
    for (size_t index = 0; index < count; index++) {
        const bool may_move = traits[parts[index]] & TUTTI_TRAIT_UNSTABLE;
        const mark part = {parts[index], may_move ? g_unichar_combining_class(parts[index]) : 0};
        g_array_append_val(marks, part);
    }
}

static int compare_classes(const void *left, const void *right)
{
    return ((const mark *)left)->class - ((const mark *)right)->class;
}

static void compose(GArray *marks, const uint8_t *traits)
{
    mark *all = &g_array_index(marks, mark, 0);
    guint kept = 1;
    for (guint index = 1; index < marks->len; index++) {
        const mark next = all[index];
        const bool is_blocked = kept > 1 && all[kept - 1].class >= next.class;
        gunichar joined = 0;
        if (!is_blocked && all[0].class == 0 &&
            g_unichar_compose(all[0].point, next.point, &joined) &&
            (traits[joined] & TUTTI_TRAIT_DECOMPOSES))
            all[0].point = joined;
        else
            all[kept++] = next;
    }
    g_array_set_size(marks, kept);
}

static void write_marks(GArray *marks, GString *normal)
{
    for (guint index = 0; index < marks->len; index++)
        g_string_append_unichar(normal, g_array_index(marks, mark, index).point);
    g_array_set_size(marks, 0);
}

/* Puts a starter and the marks after it in their final form. The sort is stable. */
static void settle(GArray *cluster, const uint8_t *traits, tutti_normal_form form)
{
    if (cluster->len > 2 || (cluster->len == 2 && g_array_index(cluster, mark, 0).class != 0))
        g_array_sort(cluster, compare_classes);
    if (form.composes && cluster->len > 1)
        compose(cluster, traits);
}

static void add_starter(GArray *cluster, mark starter, const uint8_t *traits,
                        tutti_normal_form form, GString *normal)
{
    settle(cluster, traits, form);
    /* Two starters may join too, as the letters of a Hangul syllable do. */
    const bool may_join = form.composes && cluster->len == 1;
    if (may_join) {
        g_array_append_val(cluster, starter);
        compose(cluster, traits);
        if (cluster->len == 1)
            return;
        g_array_set_size(cluster, 1);
    }
    write_marks(cluster, normal);
    g_array_append_val(cluster, starter);
}

typedef struct {
    const uint8_t *traits;
    tutti_normal_form form;
    GArray *parts, *cluster;
} normalizer;

static void normalize_stretch(const normalizer *self, tutti_utf8 text, GString *normal)
{
    for (const char *at = text.start; at < text.end;) {
        g_array_set_size(self->parts, 0);
        decompose(tutti_utf8_take(&at), self->traits, self->form.is_compatible, self->parts);
        for (guint index = 0; index < self->parts->len; index++) {
            const mark part = g_array_index(self->parts, mark, index);
            if (part.class == 0)
                add_starter(self->cluster, part, self->traits, self->form, normal);
            else
                g_array_append_val(self->cluster, part);
        }
    }
    settle(self->cluster, self->traits, self->form);
    write_marks(self->cluster, normal);
}

/* Skips the characters that have one of the flags, or those that have none. */
static const char *skip(tutti_utf8 text, const uint8_t *traits, uint8_t flags, bool flagged)
{
    for (const char *at = text.start; at < text.end; text.start = at)
        if (((traits[tutti_utf8_take(&at)] & flags) != 0) != flagged)
            break;
    return text.start;
}

void tutti_normalize(tutti_utf8 text, tutti_normal_form form, GString *normal)
{
    g_autoptr(GArray) parts = g_array_new(false, false, sizeof(mark));
    g_autoptr(GArray) cluster = g_array_new(false, false, sizeof(mark));
    const normalizer self = {tutti_unicode_traits(), form, parts, cluster};
    const bool is_nfc = form.composes && !form.is_compatible;
    const uint8_t flags = TUTTI_TRAIT_UNSTABLE | (is_nfc ? 0 : TUTTI_TRAIT_DECOMPOSES);

    /* Only a run of flagged characters can change, with the character before it. */
    while (text.start < text.end) {
        const char *run = skip(text, self.traits, flags, false);
        const char *run_end = skip((tutti_utf8){run, text.end}, self.traits, flags, true);
        if (run > text.start && run < text.end)
            run = tutti_utf8_previous(run);
        tutti_utf8_append(normal, (tutti_utf8){text.start, run});
        normalize_stretch(&self, (tutti_utf8){run, run_end}, normal);
        text.start = run_end;
    }
}
