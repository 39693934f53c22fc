#include "reports/account.h"

#include "base/units.h"

#include <inttypes.h>

/* Each topic keeps only its last lines, so that chatter cannot push out what is rare. */
typedef enum {
    TOPIC_FAULTS,
    TOPIC_RANKS,
    TOPIC_NOTES,
    TOPIC_LOSSES,
    TOPIC_MESSAGES,
    TOPIC_COUNT,
} topic;

static const uint32_t lines_max[TOPIC_COUNT] = {
    [TOPIC_FAULTS] = 16, [TOPIC_RANKS] = 8,     [TOPIC_NOTES] = 12,
    [TOPIC_LOSSES] = 4,  [TOPIC_MESSAGES] = 14,
};

enum {
    TIME_COLUMNS = 10
};

typedef struct {
    uint64_t at_ps, last_ps;
    uint64_t place; /* among all lines; a fault's is 0, so that it comes before its effects */
    uint64_t times;
    GString *text;
} line;

struct tutti_account {
    tutti_observer observer;
    tutti_account_subject subject;
    GQueue topics[TOPIC_COUNT];
    uint64_t lines, left_out, now_ps;
    GHashTable *crashed; /* ranks */
};

static void line_free(void *data)
{
    g_string_free(((line *)data)->text, TRUE);
    g_free(data);
}

static line *line_new(uint64_t at_ps, uint64_t place, GString *text)
{
    return g_memdup2(&(line){at_ps, at_ps, place, 1, text}, sizeof(line));
}

/* A line that repeats one that is still kept only counts there. */
static void add_line(tutti_account *self, topic kind, GString *text)
{
    GQueue *kept = &self->topics[kind];
    for (GList *each = kept->tail; kind >= TOPIC_LOSSES && each != NULL; each = each->prev) {
        line *earlier = each->data;
        const line *rank_line = g_queue_peek_tail(&self->topics[TOPIC_RANKS]);
        if (rank_line != NULL && rank_line->place > earlier->place)
            break;
        if (g_string_equal(earlier->text, text)) {
            earlier->times++;
            earlier->last_ps = self->now_ps;
            g_string_free(text, TRUE);
            return;
        }
    }
    g_queue_push_tail(kept, line_new(self->now_ps, ++self->lines, text));
    if (kept->length > lines_max[kind]) {
        self->left_out += ((line *)kept->head->data)->times;
        line_free(g_queue_pop_head(kept));
    }
}

static void append_letter(const tutti_account *self, const tutti_letter *letter, GString *text)
{
    const tutti_account_subject *subject = &self->subject;
    if (subject->protocol == NULL || letter->bytes == NULL)
        g_string_append(text, "a message");
    else if (!tutti_letter_is_whole(letter))
        g_string_append(text, "a damaged letter");
    else
        subject->protocol->describe_letter(subject->setup, letter, text);
}

static void append_note(const tutti_account *self, const tutti_happening *happening, GString *text)
{
    self->subject.protocol->describe_note(self->subject.setup, happening->note, text);
    if (happening->note->lasts_ps == 0 || happening->until_ps == TUTTI_NEVER)
        return;
    g_autofree char *until = tutti_describe_time(happening->until_ps);
    g_string_append_printf(text, ", until %s", until);
}

/* What follows the rank. Returns TOPIC_COUNT for what is not worth a line. */
static topic describe(tutti_account *self, const tutti_happening *happening, GString *text)
{
    void *rank = GUINT_TO_POINTER(happening->rank);
    switch (happening->kind) {
    case TUTTI_HAPPENING_RECEIVED:
    case TUTTI_HAPPENING_MOVED:
        g_string_append_printf(text, "gets from rank %u ", happening->letter->peer);
        append_letter(self, happening->letter, text);
        return TOPIC_MESSAGES;
    case TUTTI_HAPPENING_LOST:
        g_string_append_printf(text, "fails to reach rank %u with ", happening->letter->peer);
        append_letter(self, happening->letter, text);
        return TOPIC_LOSSES;
    case TUTTI_HAPPENING_NOTED:
        append_note(self, happening, text);
        return TOPIC_NOTES;
    case TUTTI_HAPPENING_CRASHED:
        g_hash_table_add(self->crashed, rank);
        g_string_append(text, "is down");
        return self->subject.faults.count == 0 ? TOPIC_RANKS : TOPIC_COUNT;
    case TUTTI_HAPPENING_STARTED:
        g_string_append(text, "starts anew");
        return g_hash_table_remove(self->crashed, rank) ? TOPIC_RANKS : TOPIC_COUNT;
    case TUTTI_HAPPENING_RESUMED:
        g_string_append(text, "goes on");
        return TOPIC_RANKS;
    case TUTTI_HAPPENING_FINISHED:
        g_string_append(text, "is done");
        return self->subject.protocol == NULL ? TOPIC_RANKS : TOPIC_COUNT;
    default:
        return TOPIC_COUNT;
    }
}

static bool see(tutti_observer *observer, const tutti_happening *happening)
{
    tutti_account *self = (tutti_account *)observer;
    self->now_ps = happening->at_ps;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "rank %u ", happening->rank);
    const topic kind = describe(self, happening, text);
    if (kind != TOPIC_COUNT)
        add_line(self, kind, g_steal_pointer(&text));
    return true;
}

tutti_account *tutti_account_new(const tutti_account_subject *subject)
{
    tutti_account *self = g_new(tutti_account, 1);
    *self = (tutti_account){{see}, *subject, .crashed = g_hash_table_new(NULL, NULL)};
    for (uint32_t index = 0; index < subject->faults.count; index++) {
        const tutti_fault *fault = &subject->faults.list[index];
        if (index >= lines_max[TOPIC_FAULTS]) {
            self->left_out++;
            continue;
        }
        g_autofree char *text = tutti_fault_describe(fault, subject->topology);
        g_queue_push_tail(
            &self->topics[TOPIC_FAULTS],
            line_new(fault->at_ps, 0, g_string_prepend(g_string_new(text), "FAULT: ")));
    }
    return self;
}

void tutti_account_free(tutti_account *account)
{
    for (topic kind = 0; kind < TOPIC_COUNT; kind++)
        g_queue_clear_full(&account->topics[kind], line_free);
    g_hash_table_unref(account->crashed);
    g_free(account);
}

tutti_observer *tutti_account_observer(tutti_account *account)
{
    return &account->observer;
}

static int compare_lines(const void *left, const void *right)
{
    const line *first = *(const line *const *)left, *second = *(const line *const *)right;
    if (first->at_ps != second->at_ps)
        return first->at_ps < second->at_ps ? -1 : 1;
    return (first->place > second->place) - (first->place < second->place);
}

static void append_line(GString *text, const line *each)
{
    g_autofree char *time = tutti_describe_time(each->at_ps);
    g_string_append_printf(text, "  %*s  %s", TIME_COLUMNS, time, each->text->str);
    if (each->times > 1) {
        g_autofree char *last = tutti_describe_time(each->last_ps);
        g_string_append_printf(text, " (%" PRIu64 " times, the last at %s)", each->times, last);
    }
    g_string_append_c(text, '\n');
}

char *tutti_account_text(const tutti_account *account)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    for (topic kind = 0; kind < TOPIC_COUNT; kind++)
        for (const GList *each = account->topics[kind].head; each != NULL; each = each->next)
            g_ptr_array_add(lines, each->data);
    g_ptr_array_sort(lines, compare_lines);

    GString *text = g_string_new(NULL);
    if (account->left_out > 0)
        g_string_printf(text,
                        "  %*s  (%" PRIu64 " events are left out; the last of each kind stay)\n",
                        TIME_COLUMNS, "", account->left_out);
    for (uint32_t index = 0; index < lines->len; index++)
        append_line(text, lines->pdata[index]);
    return g_string_free(text, FALSE);
}
