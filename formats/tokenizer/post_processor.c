/* For a single text, a post-processor only puts ids before and after it. */
#include "formats/tokenizer/parts.h"

#define SPECIAL_IDS_MAX 4096U

typedef struct {
    tutti_bpe *bpe;
    bool has_template;
} reader;

static bool add_id(tutti_bpe *bpe, const json_t *number, GArray *ids, GError **error)
{
    uint32_t id = 0;
    if (!tutti_document_id(number, &id, error))
        return false;
    g_array_append_val(ids, id);
    bpe->id_count = MAX(bpe->id_count, id + 1);
    return ids->len <= SPECIAL_IDS_MAX ||
           tutti_refuse(error, "it adds more than the limit of %u ids", SPECIAL_IDS_MAX);
}

static bool add_special(tutti_bpe *bpe, const json_t *processor, const json_t *piece, GArray *ids,
                        GError **error)
{
    tutti_utf8 name;
    if (!tutti_document_text(json_object_get(piece, "SpecialToken"), "id", &name, error))
        return false;
    const json_t *token = json_object_get(json_object_get(processor, "special_tokens"), name.start);
    const json_t *numbers = json_object_get(token, "ids");
    for (size_t index = 0; index < json_array_size(numbers); index++)
        if (!add_id(bpe, json_array_get(numbers, index), ids, error))
            return false;
    g_autofree char *quoted = tutti_document_quote(name);
    return json_is_array(numbers) || tutti_refuse(error, "the special token %s has no ids", quoted);
}

static bool read_template(tutti_bpe *bpe, const json_t *processor, GError **error)
{
    static const char *const sequences[] = {"A", NULL};
    const json_t *pieces = json_object_get(processor, "single");
    unsigned texts = 0, choice = 0;
    for (size_t index = 0; index < json_array_size(pieces); index++) {
        const json_t *piece = json_array_get(pieces, index);
        const json_t *sequence = json_object_get(piece, "Sequence");
        GArray *ids = texts == 0 ? bpe->opening_ids : bpe->closing_ids;
        if (!(sequence != NULL ? tutti_document_choice(sequence, "id", sequences, &choice, error)
                               : add_special(bpe, processor, piece, ids, error)))
            return false;
        texts += sequence != NULL;
    }
    return texts == 1 || tutti_refuse(error, "the template 'single' must hold the text once");
}

static bool read_processor(const json_t *processor, void *context, GError **error)
{
    enum {
        BYTE_LEVEL,
        TEMPLATE
    };
    static const char *const types[] = {"ByteLevel", "TemplateProcessing", "RobertaProcessing",
                                        "BertProcessing", NULL};
    reader *self = context;
    tutti_bpe *bpe = self->bpe;
    unsigned type = 0;
    if (!tutti_document_choice(processor, "type", types, &type, error))
        return false;
    if (type == BYTE_LEVEL)
        return true;
    if (self->has_template)
        return tutti_refuse(error, "a second processor that adds tokens is not supported");
    self->has_template = true;
    if (type == TEMPLATE)
        return read_template(bpe, processor, error);
    const json_t *opening = json_array_get(json_object_get(processor, "cls"), 1);
    const json_t *closing = json_array_get(json_object_get(processor, "sep"), 1);
    return add_id(bpe, opening, bpe->opening_ids, error) &&
           add_id(bpe, closing, bpe->closing_ids, error);
}

bool tutti_bpe_read_post_processor(tutti_bpe *bpe, const json_t *processor, GError **error)
{
    reader self = {bpe};
    return tutti_document_read_parts(processor, "processors", read_processor, &self, error);
}
