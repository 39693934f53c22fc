#include "run/dumps.h"

#include "base/file.h"
#include "base/memory.h"
#include "formats/safetensors.h"
#include "ref/library/arithmetic.h"
#include "run/collective.h"

#include <string.h>

bool tutti_check_dump_spares_inputs(const tutti_plan *plan, const char *dump_folder, GError **error)
{
    for (uint32_t rank = 0; dump_folder != NULL && plan->inputs != NULL && rank < plan->ranks;
         rank++) {
        const tutti_tensors *input = plan->inputs->pdata[rank];
        g_autofree char *name = g_path_get_basename(input->path);
        g_autofree char *dump = g_build_filename(dump_folder, name, NULL);
        if (tutti_file_is_same(input->path, dump))
            return tutti_refuse(error, "the dump would overwrite the input %s", input->path);
    }
    return true;
}

static bool dump_counts(const tutti_counts *counts, const char *folder, GError **error)
{
    g_autoptr(GString) text = g_string_new("src,dst,count\n");
    for (uint32_t source = 0; source < counts->ranks; source++) {
        const uint64_t *starts = tutti_counts_sent(counts, source);
        for (uint32_t destination = 0; destination < counts->ranks; destination++)
            g_string_append_printf(text, "%u,%u,%" PRIu64 "\n", source, destination,
                                   starts[destination + 1] - starts[destination]);
    }
    g_autofree char *path = g_build_filename(folder, "counts.csv", NULL);
    return tutti_file_write(path, text->str, text->len, error);
}

static bool dump_input(const tutti_plan *plan, const char *folder, uint32_t rank, GError **error)
{
    const tutti_type type = plan->reduction.type;
    const uint64_t count = tutti_shape_layout(&plan->shape, rank).input.count;
    g_autofree void *elements = tutti_buffer_new(count * tutti_type_bytes(type), error);
    return elements != NULL && tutti_collective_read_input(plan, rank, 0, count, elements, error) &&
           tutti_tensors_dump(folder, rank, type, elements, count, error);
}

bool tutti_dump_inputs(const tutti_plan *plan, const char *folder, GError **error)
{
    for (uint32_t rank = 0; rank < plan->ranks; rank++)
        if (!dump_input(plan, folder, rank, error))
            return false;
    tutti_remove_stale_dumps(folder, plan->ranks, tutti_collective_task.dump_extension);
    if (plan->shape.op != TUTTI_ALL_TO_ALL_V)
        return true;
    /* The user's own file of counts may lie there, with more in it than the counts. */
    g_autofree char *path = g_build_filename(folder, "counts.csv", NULL);
    return (plan->task.counts_path != NULL && tutti_file_is_same(plan->task.counts_path, path)) ||
           dump_counts(plan->counts, folder, error);
}

static bool check_no_extra_file(const char *folder, uint32_t ranks, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, &cause);
    if (listing == NULL)
        return tutti_refuse(error, "%s", cause->message);
    for (const char *name; (name = g_dir_read_name(listing)) != NULL;)
        if (g_pattern_match_simple("rank*.safetensors", name) &&
            g_ascii_strtoull(name + strlen("rank"), NULL, 10) >= ranks)
            return tutti_refuse(error,
                                "%s: holds %s, but the collective has %u rank%s; see --ranks",
                                folder, name, ranks, ranks == 1 ? "" : "s");
    return true;
}

static bool open_file(tutti_dumps *dumps, const char *folder, uint32_t rank, GError **error)
{
    const tutti_plan *plan = dumps->plan;
    const bool has_output =
        !tutti_op_traits_of(plan->shape.op)->output.at_root_only || rank == plan->shape.root;
    tutti_tensors *file = has_output ? tutti_tensors_open(folder, rank, error) : NULL;
    g_ptr_array_add(dumps->files, file);
    if (file == NULL)
        return !has_output;
    const uint64_t count = tutti_shape_layout(&plan->shape, rank).output.count;
    return (file->type == plan->reduction.type && file->count == count) ||
           tutti_refuse(error,
                        "%s: holds %" PRIu64 " elements of %s, but rank %u's output is %" PRIu64
                        " of %s",
                        file->path, file->count, tutti_choice_name(tutti_type_names, file->type),
                        rank, count, tutti_choice_name(tutti_type_names, plan->reduction.type));
}

static uint64_t bytes_of(const tutti_tensors *file)
{
    return file == NULL ? 0 : file->count * tutti_type_bytes(file->type);
}

static void *read_file(const tutti_tensors *file, GError **error)
{
    g_autofree void *elements = tutti_buffer_new(bytes_of(file), error);
    if (elements == NULL ||
        (file != NULL && !tutti_tensors_read(file, 0, file->count, elements, error)))
        return NULL;
    return g_steal_pointer(&elements);
}

static bool survey(tutti_dumps *dumps, GError **error)
{
    const bool end_alike = tutti_op_traits_of(dumps->plan->shape.op)->same_everywhere;
    g_autoptr(GBytes) first = NULL;
    for (uint32_t rank = 0; rank < dumps->plan->ranks; rank++) {
        const tutti_tensors *file = dumps->files->pdata[rank];
        void *elements = NULL;
        if (tutti_memory_check(2 * bytes_of(file), dumps->plan->scenario->memory_bytes, "", error))
            elements = read_file(file, error);
        if (elements == NULL)
            return false;
        g_autoptr(GBytes) own = g_bytes_new_take(elements, bytes_of(file));
        if (rank == 0 && end_alike)
            first = g_bytes_ref(own);
        dumps->digests[rank] = tutti_digest_of(own);
        dumps->is_like_rank_0[rank] = end_alike && g_bytes_equal(own, first);
    }
    return true;
}

tutti_dumps *tutti_dumps_open(const tutti_plan *plan, const char *folder, GError **error)
{
    g_autoptr(tutti_dumps) dumps = g_new(tutti_dumps, 1);
    *dumps = (tutti_dumps){plan, g_ptr_array_new_with_free_func((GDestroyNotify)tutti_tensors_free),
                           g_new0(uint64_t, plan->ranks), g_new0(bool, plan->ranks)};
    if (!check_no_extra_file(folder, plan->ranks, error))
        return NULL;
    for (uint32_t rank = 0; rank < plan->ranks; rank++)
        if (!open_file(dumps, folder, rank, error))
            return NULL;
    return survey(dumps, error) ? g_steal_pointer(&dumps) : NULL;
}

void tutti_dumps_free(tutti_dumps *dumps)
{
    g_ptr_array_unref(dumps->files);
    g_free(dumps->digests);
    g_free(dumps->is_like_rank_0);
    g_free(dumps);
}

/* IEEE 754 leaves it open which NaN an operation gives. Takes the elements. */
static GBytes *comparable(const tutti_plan *plan, const tutti_tensors *file, void *elements)
{
    if (tutti_op_traits_of(plan->shape.op)->reduces && tutti_is_float(file->type))
        tutti_unify_nans(file->type, elements, file->count);
    return g_bytes_new_take(elements, bytes_of(file));
}

static GBytes *expected_of(const tutti_dumps *dumps, const tutti_proof *order, uint32_t rank,
                           GError **error)
{
    const tutti_plan *plan = dumps->plan;
    const tutti_tensors *file = dumps->files->pdata[rank];
    g_autofree void *elements = tutti_buffer_new(bytes_of(file), error);
    if (elements == NULL ||
        !tutti_proof_evaluate(order, rank, plan->reduction, tutti_collective_read_input, plan,
                              elements, error))
        return NULL;
    return comparable(plan, file, g_steal_pointer(&elements));
}

static bool compare_rank(const tutti_dumps *dumps, uint32_t rank, GBytes *expected,
                         tutti_mismatch *mismatch, GError **error)
{
    const tutti_tensors *file = dumps->files->pdata[rank];
    const uint32_t element_bytes = tutti_type_bytes(file->type);
    void *elements = read_file(file, error);
    if (elements == NULL)
        return false;
    g_autoptr(GBytes) actual = comparable(dumps->plan, file, elements);
    g_auto(tutti_difference) difference = tutti_compare_outputs(expected, actual, element_bytes);
    const bool is_first = mismatch->elements == 0 && difference.elements > 0;
    mismatch->elements += difference.elements;
    if (!is_first)
        return true;

    /* A NaN is shown as the file has it. */
    uint64_t bits = 0;
    if (!tutti_tensors_read(file, difference.first, 1, &bits, error))
        return false;
    mismatch->rank = rank;
    mismatch->difference = (tutti_difference){difference.elements, difference.first,
                                              g_steal_pointer(&difference.expected),
                                              tutti_format_bits(bits, element_bytes)};
    return true;
}

bool tutti_dumps_compare(const tutti_dumps *dumps, const tutti_proof *order, uint64_t enough,
                         tutti_mismatch *mismatch, GError **error)
{
    const tutti_plan *plan = dumps->plan;
    g_autoptr(GBytes) expected = NULL;
    *mismatch = (tutti_mismatch){0};
    for (uint32_t rank = 0; rank < plan->ranks && mismatch->elements < enough; rank++) {
        if (dumps->files->pdata[rank] == NULL)
            continue;
        if (rank > 0 && dumps->is_like_rank_0[rank]) {
            mismatch->elements += mismatch->rank == 0 ? mismatch->difference.elements : 0;
            continue;
        }
        if (expected == NULL || !tutti_op_traits_of(plan->shape.op)->same_everywhere) {
            g_clear_pointer(&expected, g_bytes_unref);
            expected = expected_of(dumps, order, rank, error);
        }
        if (expected == NULL || !compare_rank(dumps, rank, expected, mismatch, error))
            return false;
    }
    return true;
}
