#include "formats/tokenizer/stage.h"

static const char space[] = " ";
static const char gpt2_words[] =
    "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?[^\\s\\p{L}\\p{N}]+|\\s+(?!\\S)|\\s+";

static tutti_stage *add_stage(GArray *stages, tutti_stage_type type)
{
    const tutti_stage stage = {type};
    g_array_append_val(stages, stage);
    return &g_array_index(stages, tutti_stage, stages->len - 1);
}

static tutti_stage *add_with_text(GArray *stages, tutti_stage_type type, tutti_utf8 text)
{
    tutti_stage *stage = add_stage(stages, type);
    stage->text = g_string_new_len(text.start, text.end - text.start);
    return stage;
}

static void add_split(GArray *stages, tutti_pattern *pattern, tutti_split_behavior behavior)
{
    tutti_stage *stage = add_stage(stages, TUTTI_STAGE_SPLIT);
    stage->pattern = pattern;
    stage->behavior = behavior;
}

static bool check_room(const GArray *stages, GError **error)
{
    return stages->len <= TUTTI_STAGES_MAX ||
           tutti_refuse(error, "it takes more than the limit of %u stages", TUTTI_STAGES_MAX);
}

static bool read_pattern(const json_t *part, tutti_stage *stage, GError **error)
{
    const json_t *pattern = json_object_get(part, "pattern");
    const json_t *literal = json_object_get(pattern, "String");
    const json_t *expression = json_object_get(pattern, "Regex");
    if (json_is_string(literal) == json_is_string(expression))
        return tutti_refuse(error, "'pattern' must hold a 'String' or a 'Regex'");
    stage->pattern = json_is_string(literal)
                         ? tutti_pattern_literal(tutti_document_string(literal), error)
                         : tutti_pattern_parse(tutti_document_string(expression), error);
    return stage->pattern != NULL;
}

static bool read_normalizer(const json_t *part, void *stages, GError **error)
{
    enum {
        PREPEND,
        REPLACE,
        NFC,
        NFD,
        NFKC,
        NFKD
    };
    static const char *const types[] = {"Prepend", "Replace", "NFC", "NFD", "NFKC", "NFKD", NULL};
    unsigned type = 0;
    tutti_utf8 text;
    if (!check_room(stages, error) || !tutti_document_choice(part, "type", types, &type, error))
        return false;
    if (type >= NFC) {
        add_stage(stages, TUTTI_STAGE_NORMALIZE)->form =
            (tutti_normal_form){type >= NFKC, type == NFC || type == NFKC};
        return true;
    }
    if (!tutti_document_text(part, type == PREPEND ? "prepend" : "content", &text, error))
        return false;
    if (type == REPLACE)
        return read_pattern(part, add_with_text(stages, TUTTI_STAGE_REPLACE, text), error);
    add_with_text(stages, TUTTI_STAGE_PREPEND, text);
    return true;
}

static bool read_byte_level(const json_t *part, GArray *stages, GError **error)
{
    bool leads = true, splits = true;
    if (!tutti_document_flag(part, "add_prefix_space", &leads, error) ||
        !tutti_document_flag(part, "use_regex", &splits, error))
        return false;
    if (leads)
        add_with_text(stages, TUTTI_STAGE_LEAD, tutti_utf8_until_zero(space));
    if (splits)
        add_split(stages, tutti_pattern_parse(tutti_utf8_until_zero(gpt2_words), NULL),
                  TUTTI_SPLIT_ISOLATED);
    add_stage(stages, TUTTI_STAGE_SPELL_BYTES);
    return true;
}

static bool read_split(const json_t *part, GArray *stages, GError **error)
{
    static const char *const behaviors[] = {"Isolated",       "Removed",    "MergedWithPrevious",
                                            "MergedWithNext", "Contiguous", NULL};
    unsigned behavior = 0;
    if (!tutti_document_choice(part, "behavior", behaviors, &behavior, error))
        return false;
    tutti_stage *stage = add_stage(stages, TUTTI_STAGE_SPLIT);
    stage->behavior = behavior;
    return tutti_document_flag(part, "invert", &stage->is_inverted, error) &&
           read_pattern(part, stage, error);
}

static bool read_digits(const json_t *part, GArray *stages, GError **error)
{
    bool is_individual = false;
    if (!tutti_document_flag(part, "individual_digits", &is_individual, error))
        return false;
    add_split(stages, tutti_pattern_of_kinds(tutti_kinds_of_numbers()),
              is_individual ? TUTTI_SPLIT_ISOLATED : TUTTI_SPLIT_CONTIGUOUS);
    return true;
}

static bool has_rewriting(const GArray *stages)
{
    for (guint index = 0; index < stages->len; index++)
        if (g_array_index(stages, tutti_stage, index).type > TUTTI_STAGE_ADDED)
            return true;
    return false;
}

typedef enum {
    LEAD_ALWAYS,
    LEAD_FIRST,
    LEAD_NEVER
} lead_scheme;

static bool read_scheme(const json_t *part, const GArray *stages, unsigned *scheme, GError **error)
{
    static const char *const schemes[] = {"always", "first", "never", NULL};
    bool leads = true;
    if (!tutti_document_flag(part, "add_prefix_space", &leads, error) ||
        (json_object_get(part, "prepend_scheme") != NULL &&
         !tutti_document_choice(part, "prepend_scheme", schemes, scheme, error)))
        return false;
    if (!leads && *scheme != LEAD_NEVER)
        return tutti_refuse(error, "'add_prefix_space' contradicts the 'prepend_scheme'");
    /* The library then goes by each letter's offset in the original, which is not kept here. */
    return *scheme != LEAD_FIRST || !has_rewriting(stages) ||
           tutti_refuse(error, "the prepend_scheme 'first' is not supported once a normalizer or "
                               "another pre-tokenizer has changed the text");
}

static bool read_metaspace(const json_t *part, GArray *stages, GError **error)
{
    tutti_utf8 mark;
    bool splits = true;
    unsigned scheme = LEAD_ALWAYS;
    if (!tutti_document_text(part, "replacement", &mark, error) ||
        !tutti_document_flag(part, "split", &splits, error) ||
        !read_scheme(part, stages, &scheme, error))
        return false;
    if (mark.start == mark.end || tutti_utf8_previous(mark.end) != mark.start)
        return tutti_refuse(error, "'replacement' must be one character");
    add_with_text(stages, TUTTI_STAGE_REPLACE, mark)->pattern =
        tutti_pattern_literal(tutti_utf8_until_zero(space), NULL);
    if (scheme != LEAD_NEVER)
        add_with_text(stages, scheme == LEAD_FIRST ? TUTTI_STAGE_LEAD_FIRST : TUTTI_STAGE_LEAD,
                      mark);
    if (splits)
        add_split(stages, tutti_pattern_literal(mark, NULL), TUTTI_SPLIT_MERGED_WITH_NEXT);
    return true;
}

static bool read_pre_tokenizer(const json_t *part, void *stages, GError **error)
{
    static const char *const types[] = {"ByteLevel", "Split", "Digits", "Metaspace", NULL};
    static bool (*const readers[])(const json_t *, GArray *, GError **) = {
        read_byte_level, read_split, read_digits, read_metaspace};
    unsigned type = 0;
    return check_room(stages, error) && tutti_document_choice(part, "type", types, &type, error) &&
           readers[type](part, stages, error);
}

bool tutti_stages_read_normalizer(GArray *stages, const json_t *normalizer, GError **error)
{
    return tutti_document_read_parts(normalizer, "normalizers", read_normalizer, stages, error);
}

bool tutti_stages_read_pre_tokenizer(GArray *stages, const json_t *pre_tokenizer, GError **error)
{
    return tutti_document_read_parts(pre_tokenizer, "pretokenizers", read_pre_tokenizer, stages,
                                     error) &&
           check_room(stages, error);
}
