#include "api/pages.h"
#include "run/pages/coder.h"

#include <string.h>

/* Padding is added only as a batch is read. */
struct tutti_batches {
    tutti_batch_shape shape;
    uint32_t *ids;
    size_t id_count, id_room;
    GArray *starts; /* size_t: each batch's place in `ids`, and then that of the dropped rest */
};

typedef struct {
    tutti_page_coder coder;
    const tutti_batch_options *options;
    tutti_encoder *encoder;
    tutti_batches *batches;
} loader;

static bool pass_on(const tutti_error *flaw, GError **error)
{
    return flaw->status == TUTTI_OK || tutti_fail(error, flaw->status, "%s", flaw->message);
}

static bool encode(tutti_page_coder *coder, tutti_cell_text text, size_t ids_max,
                   const uint32_t **ids, size_t *count, GError **error)
{
    const loader *self = (loader *)coder;
    const tutti_encode_options limit = {ids_max != SIZE_MAX ? ids_max : 0};
    tutti_token_ids found = {0};
    if (self->encoder != NULL) {
        tutti_error flaw;
        if (tutti_encode(self->encoder, text.bytes, text.length, &limit, &found, &flaw) != TUTTI_OK)
            return pass_on(&flaw, error);
    } else if (!self->options->tokenize(text.bytes, text.length, limit.max_length, &found,
                                        self->options->context)) {
        return tutti_fail(error, TUTTI_ERROR_FAILED, "the callback for tokens failed");
    }
    *ids = found.ids;
    *count = found.count;
    return found.count == 0 || tutti_api_require(found.ids, error);
}

static bool keep_ids(tutti_page_coder *coder, const uint32_t *ids, size_t count, GError **error)
{
    tutti_batches *batches = ((loader *)coder)->batches;
    if (count > batches->id_room - batches->id_count) {
        const size_t room = (batches->id_count + count) * 3 / 2;
        uint32_t *grown = g_try_renew(uint32_t, batches->ids, room);
        if (grown == NULL)
            return tutti_refuse(error, "too little memory for %zu tokens", room);
        batches->ids = grown;
        batches->id_room = room;
    }
    memcpy(batches->ids + batches->id_count, ids, count * sizeof *ids);
    batches->id_count += count;
    return true;
}

static bool find_starts(tutti_batches *batches, GError **error)
{
    const tutti_batch_shape shape = batches->shape;
    g_autofree int64_t *scratch = g_try_new(int64_t, shape.batch_size *shape.sequence_length);
    if (scratch == NULL)
        return tutti_refuse(error, "too little memory for a batch");
    size_t start = 0;
    g_array_append_val(batches->starts, start);
    while (start < batches->id_count) {
        tutti_batch batch = {shape, scratch};
        start += tutti_batch_fill(&batch, batches->ids + start, batches->id_count - start);
        if (tutti_batch_is_full(&batch))
            g_array_append_val(batches->starts, start);
    }
    return true;
}

static bool prepare(loader *self, GError **error)
{
    const tutti_batch_options *options = self->options;
    if ((options->tokenizer == NULL) == (options->tokenize == NULL))
        return tutti_refuse(error, "give either a tokenizer or a callback for tokens");
    if (options->tokenizer == NULL && !tutti_api_require(options->eos, error))
        return false;
    self->coder = (tutti_page_coder){
        {options->sequence_length, options->batch_size, .is_packed = options->packs_samples},
        options->keeps_whole_texts,
        encode,
        keep_ids};
    tutti_error flaw = {TUTTI_OK};
    if (options->eos != NULL)
        self->coder.shape.eos = *options->eos;
    else
        tutti_tokenizer_find_eos(options->tokenizer, &self->coder.shape.eos, &flaw);
    if (flaw.status == TUTTI_OK && options->tokenizer != NULL)
        tutti_encoder_new(options->tokenizer, &self->encoder, &flaw);
    self->batches->shape = self->coder.shape;
    return pass_on(&flaw, error) && tutti_batch_shape_check(&self->coder.shape, error);
}

tutti_status tutti_pages_load(const tutti_page_source *source, const tutti_page *pages,
                              size_t count, const tutti_batch_options *options,
                              tutti_batches **batches, tutti_error *error)
{
    g_autoptr(GError) cause = NULL;
    loader self = {.options = options, .batches = g_new0(tutti_batches, 1)};
    self.batches->starts = g_array_new(false, false, sizeof(size_t));
    const bool is_loaded =
        tutti_api_require(batches, &cause) && tutti_api_require(options, &cause) &&
        prepare(&self, &cause) &&
        tutti_api_pages_read(source, pages, count, tutti_page_encode, &self, &cause) &&
        find_starts(self.batches, &cause);
    if (batches != NULL)
        *batches = is_loaded ? g_steal_pointer(&self.batches) : NULL;
    tutti_batches_free(self.batches);
    tutti_encoder_free(self.encoder);
    return tutti_api_return(cause, error);
}

void tutti_batches_free(tutti_batches *batches)
{
    if (batches == NULL)
        return;
    g_free(batches->ids);
    g_array_unref(batches->starts);
    g_free(batches);
}

size_t tutti_batches_count(const tutti_batches *batches)
{
    return batches != NULL ? batches->starts->len - 1 : 0;
}

bool tutti_batches_get(const tutti_batches *batches, size_t index, int64_t *ids)
{
    if (index >= tutti_batches_count(batches) || ids == NULL)
        return false;
    const size_t start = g_array_index(batches->starts, size_t, index);
    tutti_batch_fill(&(tutti_batch){batches->shape, ids}, batches->ids + start,
                     batches->id_count - start);
    return true;
}
