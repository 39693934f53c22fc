/* Apache Arrow behind its C stream interface. What needs no Arrow is in formats/dataset/. */
#include <arrow/array.h>
#include <arrow/array/builder_base.h>
#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>
#include <arrow/io/compressed.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/table.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/key_value_metadata.h>
#include <glib.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/writer.h>
#include <parquet/metadata.h>
#include <sys/mman.h>

#include <algorithm>
#include <utility>

extern "C" {
#include "formats/arrow/module.h"
}

using arrow::Result, arrow::Status, arrow::Type;
using Array = std::shared_ptr<arrow::Array>;
using Batch = std::shared_ptr<arrow::RecordBatch>;
using Buffer = std::shared_ptr<arrow::Buffer>;
using DataType = std::shared_ptr<arrow::DataType>;
using Schema = std::shared_ptr<arrow::Schema>;

/* These cut the batches of a shard, so its bytes change with them. */
constexpr int64_t BATCH_BYTES = 2 << 20, BATCH_ROWS = 8192, WRITTEN_ROWS = 1000;
constexpr int64_t ROW_GROUP_BYTES = 16 << 20, ARRAY_BYTES = 512; /* beside its buffers */

struct tutti_arrow_source {
    Schema schema;
    std::vector<std::vector<std::string>> fields;
    std::shared_ptr<arrow::RecordBatchReader> batches;
    Batch batch;
    int64_t first_row = 0, end_row = 0; /* of the batch */

    virtual ~tutti_arrow_source() = default;
    /* May move `batches` and `end_row` on towards a row. */
    virtual Status skip_towards(int64_t /* row */)
    {
        return Status::OK();
    }
    virtual void release_pages(int64_t /* bytes_read */)
    {
    }

    void want(tutti_arrow_fields wanted)
    {
        for (; wanted != nullptr && *wanted != nullptr; wanted++)
            fields.emplace_back(*wanted, *wanted + g_strv_length(*wanted));
    }

    Status reach(int64_t row)
    {
        while (row >= end_row) {
            batch = nullptr;
            ARROW_RETURN_NOT_OK(skip_towards(row));
            ARROW_ASSIGN_OR_RAISE(batch, batches->Next());
            if (batch == nullptr)
                return Status::Invalid("there are fewer rows than the header says");
            ARROW_RETURN_NOT_OK(batch->Validate());
            first_row = std::exchange(end_row, end_row + batch->num_rows());
        }
        return Status::OK();
    }
};

namespace
{

/* Unlike Arrow's own, it gives freed memory back. */
arrow::MemoryPool *pool()
{
    return arrow::system_memory_pool();
}

/* Parquet throws, and so does an allocation. */
template <class Work> Status caught(Work work)
{
    try {
        return work();
    } catch (const std::exception &exception) {
        return Status::Invalid(exception.what());
    }
}

template <class Work> bool attempt(GError **error, Work work)
{
    const Status status = caught(work);
    if (status.ok())
        return true;
    g_autofree char *message = g_utf8_make_valid(status.message().c_str(), -1);
    return tutti_refuse(error, "%s", g_strdelimit(g_strstrip(message), "\n", ' '));
}

template <class Object, class SetUp> Object *make(GError **error, SetUp set_up)
{
    auto object = std::make_unique<Object>();
    return attempt(error, [&] { return set_up(*object); }) ? object.release() : nullptr;
}

Result<Schema> borrow(const ArrowSchema *schema)
{
    ArrowSchema copy = *schema;
    copy.release = [](ArrowSchema *released) { released->release = nullptr; };
    return arrow::ImportSchema(&copy);
}

template <class Test> bool holds_type(const DataType &type, Test test)
{
    return test(type->storage_id()) || std::ranges::any_of(type->fields(), [&](const auto &field) {
               return holds_type(field->type(), test);
           });
}

struct MessageSpans : arrow::ipc::MessageReader {
    std::vector<std::unique_ptr<arrow::io::BufferReader>> spans;
    size_t next = 0;

    Result<std::unique_ptr<arrow::ipc::Message>> ReadNextMessage() override
    {
        for (; next < spans.size(); next++) {
            ARROW_ASSIGN_OR_RAISE(auto message, arrow::ipc::ReadMessage(spans[next].get(), pool()));
            if (message != nullptr)
                return message;
        }
        return nullptr;
    }
};

struct MappedSource : tutti_arrow_source {
    Buffer mapping;
    int64_t touched_bytes = 0;

    /* A dictionary may keep the mapping alive. */
    ~MappedSource() override
    {
        drop_pages();
    }

    void drop_pages()
    {
        if (mapping != nullptr)
            madvise(const_cast<uint8_t *>(mapping->data()), mapping->size(), MADV_DONTNEED);
        touched_bytes = 0;
    }

    void release_pages(int64_t bytes) override
    {
        touched_bytes += bytes;
        if (touched_bytes > 3 * BATCH_BYTES)
            drop_pages();
    }

    Status start(const tutti_arrow_span *spans, size_t count, std::vector<int> columns)
    {
        auto messages = std::make_unique<MessageSpans>();
        for (const tutti_arrow_span *span = spans; span < spans + count; span++) {
            ARROW_ASSIGN_OR_RAISE(auto bytes,
                                  arrow::SliceBufferSafe(mapping, span->offset, span->bytes));
            messages->spans.push_back(std::make_unique<arrow::io::BufferReader>(bytes));
        }
        arrow::ipc::IpcReadOptions options;
        options.memory_pool = pool();
        options.use_threads = false;
        options.included_fields = std::move(columns);
        ARROW_ASSIGN_OR_RAISE(
            batches, arrow::ipc::RecordBatchStreamReader::Open(std::move(messages), options));
        schema = batches->schema();
        return Status::OK();
    }
};

tutti_arrow_source *open_messages(const char *path, const tutti_arrow_span *spans, size_t count,
                                  tutti_arrow_fields fields, GError **error)
{
    return make<MappedSource>(error, [&](MappedSource &source) {
        ARROW_ASSIGN_OR_RAISE(auto file,
                              arrow::io::MemoryMappedFile::Open(path, arrow::io::FileMode::READ));
        ARROW_ASSIGN_OR_RAISE(const int64_t size, file->GetSize());
        ARROW_ASSIGN_OR_RAISE(source.mapping, file->ReadAt(0, size));
        ARROW_RETURN_NOT_OK(source.start(spans, count, {}));
        source.want(fields);
        std::vector<int> columns;
        columns.reserve(source.fields.size());
        for (const auto &names : source.fields)
            columns.push_back(source.schema->GetFieldIndex(names[0]));
        return columns.empty() ? Status::OK() : source.start(spans, count, columns);
    });
}

struct ParquetSource : tutti_arrow_source {
    std::unique_ptr<parquet::arrow::FileReader> file;
    std::vector<int> leaves;
    int next_group = 0;
    int64_t group_end_row = 0;

    ~ParquetSource() override
    {
        batches = nullptr;
    }

    Status skip_towards(int64_t row) override
    {
        if (row < group_end_row)
            return Status::OK();
        std::unique_ptr<parquet::RowGroupMetaData> group;
        while (row >= group_end_row) {
            group = file->parquet_reader()->metadata()->RowGroup(next_group++);
            end_row = std::exchange(group_end_row, group_end_row + group->num_rows());
        }
        double bytes = 1;
        for (const int leaf : leaves)
            bytes += static_cast<double>(group->ColumnChunk(leaf)->total_uncompressed_size());
        const double rows = BATCH_BYTES * static_cast<double>(group->num_rows()) / bytes;
        file->set_batch_size(static_cast<int64_t>(std::clamp<double>(rows, 1, BATCH_ROWS)));
        batches = nullptr;
        return file->GetRecordBatchReader({next_group - 1}, leaves).Value(&batches);
    }

    bool is_wanted(const std::vector<std::string> &path) const
    {
        return fields.empty() || std::ranges::any_of(fields, [&](const auto &names) {
                   return std::ranges::mismatch(names, path).in1 == names.end();
               });
    }
};

tutti_arrow_source *open_parquet(const char *path, tutti_arrow_fields fields, GArray *groups,
                                 GError **error)
{
    return make<ParquetSource>(error, [&](ParquetSource &source) {
        parquet::ReaderProperties pages(pool());
        pages.enable_buffered_stream();
        pages.set_page_checksum_verification(true);
        parquet::ArrowReaderProperties arrays(false);
        arrays.set_pre_buffer(false);
        parquet::arrow::FileReaderBuilder builder;
        ARROW_RETURN_NOT_OK(builder.OpenFile(path, false, pages));
        ARROW_ASSIGN_OR_RAISE(source.file,
                              builder.memory_pool(pool())->properties(arrays)->Build());

        source.want(fields);
        const auto metadata = source.file->parquet_reader()->metadata();
        for (int leaf = 0; leaf < metadata->num_columns(); leaf++)
            if (source.is_wanted(metadata->schema()->Column(leaf)->path()->ToDotVector()))
                source.leaves.push_back(leaf);
        for (int group = 0; groups != nullptr && group < metadata->num_row_groups(); group++) {
            const int64_t rows = metadata->RowGroup(group)->num_rows();
            g_array_append_val(groups, rows);
        }
        return source.file->GetSchema(&source.schema);
    });
}

tutti_arrow_source *open_batch(const ArrowArray *batch, const ArrowSchema *schema, GError **error)
{
    return make<tutti_arrow_source>(error, [&](tutti_arrow_source &source) {
        ARROW_ASSIGN_OR_RAISE(source.schema, borrow(schema));
        ArrowArray copy = *batch;
        ARROW_ASSIGN_OR_RAISE(auto rows, arrow::ImportRecordBatch(&copy, source.schema));
        return arrow::RecordBatchReader::Make({rows}).Value(&source.batches);
    });
}

bool describe(tutti_arrow_source *source, ArrowSchema *schema, GError **error)
{
    return attempt(error, [&] { return arrow::ExportSchema(*source->schema, schema); });
}

Result<int64_t> measure(const arrow::Array &array);

template <class Offset> Result<int64_t> measure_ranges(const arrow::ArrayData &data)
{
    const bool is_list = !data.child_data.empty();
    const Offset *first = data.GetValues<Offset>(1), *last = first + data.length;
    const int64_t limit = is_list ? data.child_data[0]->length : data.buffers[2]->size();
    if (*first < 0 || *last > limit || !std::is_sorted(first, last + 1))
        return Status::Invalid("a column's offsets are out of order or out of bounds");
    if (!is_list)
        return *last - *first;
    return measure(*arrow::MakeArray(data.child_data[0]->Slice(*first, *last - *first)));
}

/* Gives the bytes of a slice, once it is safe to index. ValidateFull would read all of the text,
 * and the children far beyond the slice. */
Result<int64_t> measure(const arrow::Array &array)
{
    const Type::type id = array.type_id();
    if (array.length() == 0)
        return 0;
    if (arrow::is_binary_like(id) || id == Type::LIST || id == Type::MAP)
        return measure_ranges<int32_t>(*array.data());
    if (arrow::is_large_binary_like(id) || id == Type::LARGE_LIST)
        return measure_ranges<int64_t>(*array.data());
    if (id == Type::EXTENSION)
        return measure(*static_cast<const arrow::ExtensionArray &>(array).storage());
    if (id == Type::FIXED_SIZE_LIST) {
        const auto &lists = static_cast<const arrow::FixedSizeListArray &>(array);
        return measure(
            *lists.values()->Slice(lists.value_offset(0), lists.length() * lists.value_length()));
    }
    if (id == Type::STRUCT) {
        int64_t bytes = 0;
        for (const Array &field : static_cast<const arrow::StructArray &>(array).fields()) {
            ARROW_ASSIGN_OR_RAISE(const int64_t more, measure(*field));
            bytes += more;
        }
        return bytes;
    }
    if (id == Type::DICTIONARY || !arrow::is_fixed_width(id))
        ARROW_RETURN_NOT_OK(array.ValidateFull());
    return array.length() * std::max(array.type()->byte_width(), 1);
}

DataType plain_type(const DataType &type, bool decimal_as_text)
{
    const Type::type id = type->id();
    if (id == Type::DICTIONARY)
        return plain_type(static_cast<arrow::DictionaryType &>(*type).value_type(),
                          decimal_as_text);
    if (id == Type::EXTENSION)
        return plain_type(static_cast<arrow::ExtensionType &>(*type).storage_type(),
                          decimal_as_text);
    if (arrow::is_list_like(id) || arrow::is_list_view(id))
        return arrow::large_list(plain_type(type->field(0)->type(), decimal_as_text));
    if (id == Type::STRUCT) {
        arrow::FieldVector fields;
        for (const auto &field : type->fields())
            fields.push_back(
                arrow::field(field->name(), plain_type(field->type(), decimal_as_text)));
        return arrow::struct_(fields);
    }
    if (id == Type::NA || id == Type::BOOL || id == Type::UINT64)
        return type;
    if (arrow::is_integer(id))
        return arrow::int64();
    if (arrow::is_floating(id) || (arrow::is_decimal(id) && !decimal_as_text))
        return arrow::float64();
    if (arrow::is_binary(id) || id == Type::FIXED_SIZE_BINARY || id == Type::BINARY_VIEW)
        return arrow::large_binary();
    return arrow::large_utf8();
}

Result<Array> gather(const Array &column, const arrow::Int64Array &rows,
                     arrow::compute::ExecContext &context)
{
    /* Take lacks these types, or would keep the bytes of the other rows. */
    if (!holds_type(column->type(), [](Type::type id) {
            return arrow::is_binary_view_like(id) || id == Type::RUN_END_ENCODED;
        }))
        return arrow::compute::Take(*column, rows, arrow::compute::TakeOptions::NoBoundsCheck(),
                                    &context);
    ARROW_ASSIGN_OR_RAISE(auto builder, arrow::MakeBuilderExactIndex(column->type(), pool()));
    const arrow::ArraySpan span(*column->data());
    for (int64_t index = 0; index < rows.length(); index++)
        ARROW_RETURN_NOT_OK(builder->AppendArraySlice(span, rows.Value(index), 1));
    return builder->Finish();
}

struct TakenRows : arrow::RecordBatchReader {
    tutti_arrow_source *source = nullptr;
    tutti_arrow_request left{};
    std::vector<std::vector<std::string>> fields;
    Schema result;

    Schema schema() const override
    {
        return result;
    }

    int64_t row(int64_t index) const
    {
        return static_cast<int64_t>(left.rows[index] - left.base);
    }

    /* The columns from the next row to that of `count - 1`. One that the source lacks is null. */
    Result<int64_t> slice(int64_t count, arrow::ArrayVector &columns) const
    {
        int64_t bytes = 0;
        columns.clear();
        for (const auto &names : fields) {
            Array column = source->batch->GetColumnByName(names[0]);
            if (column != nullptr) {
                column = column->Slice(row(0) - source->first_row, row(count - 1) - row(0) + 1);
                ARROW_ASSIGN_OR_RAISE(const int64_t more, measure(*column));
                bytes += more;
            }
            columns.push_back(column);
        }
        return bytes;
    }

    Result<Array> convert(Array column, int index, const arrow::Int64Array &rows) const
    {
        const DataType &type = result->field(index)->type();
        if (column == nullptr || column->type_id() == Type::NA)
            return arrow::MakeArrayOfNull(type, rows.length(), pool());
        for (size_t depth = 1; depth < fields[index].size(); depth++) {
            const arrow::FieldRef name(fields[index][depth]);
            ARROW_ASSIGN_OR_RAISE(column, name.GetOneFlattened(*column, pool()));
        }
        arrow::compute::ExecContext context(pool());
        /* A copy makes the bytes that are written repeatable, and a cast of a far slice cheap. */
        const Type::type id = column->type_id();
        const bool is_ready =
            left.schema == nullptr && rows.length() == column->length() &&
            (arrow::is_primitive(id) || (arrow::is_base_binary_like(id) && column->offset() == 0));
        if (!is_ready) {
            ARROW_ASSIGN_OR_RAISE(column, gather(column, rows, context));
        }
        ARROW_RETURN_NOT_OK(column->ValidateFull());
        if (column->type()->Equals(type))
            return column;
        return arrow::compute::Cast(*column, type, arrow::compute::CastOptions::Safe(), &context);
    }

    Status next(Batch *batch)
    {
        ARROW_RETURN_NOT_OK(source->reach(row(0)));
        const uint64_t end = left.base + std::min(source->end_row, row(0) + BATCH_ROWS);
        int64_t count = std::lower_bound(left.rows, left.rows + left.count, end) - left.rows;
        arrow::ArrayVector columns;
        ARROW_ASSIGN_OR_RAISE(int64_t bytes, slice(count, columns));
        while (bytes > BATCH_BYTES && count > 1) {
            count /= 2;
            ARROW_ASSIGN_OR_RAISE(bytes, slice(count, columns));
        }

        std::vector<int64_t> offsets(count);
        for (int64_t index = 0; index < count; index++)
            offsets[index] = row(index) - row(0);
        const arrow::Int64Array rows(count, arrow::Buffer::Wrap(offsets));
        for (int index = 0; index < result->num_fields(); index++) {
            const Status status = convert(columns[index], index, rows).Value(&columns[index]);
            if (!status.ok())
                return Status::Invalid("column '", fields[index][0], "': ", status.message());
        }
        /* The kernel maps pages far around each one that is read. */
        source->release_pages(std::max(bytes, BATCH_BYTES / 16));
        left.rows += count;
        left.count -= count;
        *batch = arrow::RecordBatch::Make(result, count, columns);
        return Status::OK();
    }

    Status ReadNext(Batch *batch) override
    {
        *batch = nullptr;
        return left.count == 0 ? Status::OK() : caught([&] { return next(batch); });
    }
};

bool take(tutti_arrow_source *source, const tutti_arrow_request *request, ArrowArrayStream *stream,
          GError **error)
{
    return attempt(error, [&] {
        auto taken = std::make_shared<TakenRows>();
        taken->source = source;
        taken->left = *request;
        taken->fields = source->fields;
        arrow::FieldVector columns;
        for (const auto &names : source->fields) {
            const arrow::FieldRef path(std::vector<arrow::FieldRef>(names.begin(), names.end()));
            ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), path.GetOne(*source->schema));
        }
        if (request->schema != nullptr) {
            ARROW_ASSIGN_OR_RAISE(auto schema, borrow(request->schema));
            columns = schema->fields();
            for (const auto &column : columns)
                taken->fields.push_back({column->name()});
        }
        for (auto &column : columns)
            if (request->plain)
                column = arrow::field(column->name(),
                                      plain_type(column->type(), request->schema != nullptr));
        taken->result = arrow::schema(columns);
        return arrow::ExportRecordBatchReader(taken, stream);
    });
}

bool unify(const ArrowSchema *left, const ArrowSchema *right, ArrowSchema *both, GError **error)
{
    return attempt(error, [&] {
        ARROW_ASSIGN_OR_RAISE(auto first, borrow(left));
        ARROW_ASSIGN_OR_RAISE(auto second, borrow(right));
        ARROW_ASSIGN_OR_RAISE(auto unified, arrow::UnifySchemas({first, second}));
        arrow::FieldVector fields = unified->fields();
        for (auto &field : fields)
            if (first->GetFieldIndex(field->name()) < 0 || second->GetFieldIndex(field->name()) < 0)
                field = field->WithNullable(true);
        return arrow::ExportSchema(arrow::Schema(fields, first->metadata()), both);
    });
}

struct SinkStream : arrow::io::OutputStream {
    tutti_arrow_sink sink{};
    int64_t position = 0;

    Status Write(const void *bytes, int64_t length) override
    {
        g_autoptr(GError) error = nullptr;
        position += length;
        if (sink.write != nullptr && !sink.write(sink.context, bytes, length, &error))
            return Status::IOError(error->message);
        return Status::OK();
    }
    Status Close() override
    {
        return Status::OK();
    }
    bool closed() const override
    {
        return false;
    }
    Result<int64_t> Tell() const override
    {
        return position;
    }
};

} // namespace

struct tutti_arrow_writer {
    Schema schema;
    std::shared_ptr<SinkStream> stream = std::make_shared<SinkStream>();
    std::shared_ptr<arrow::ipc::RecordBatchWriter> messages;
    std::unique_ptr<parquet::arrow::FileWriter> parquet;
    /* Small batches are joined, unless their dictionaries could overflow. */
    bool joins = false;
    arrow::RecordBatchVector held;
    int64_t held_rows = 0, held_bytes = 0;

    /* Parquet's writer would finish an abandoned file. */
    ~tutti_arrow_writer()
    {
        stream->sink = {};
    }

    bool is_full() const
    {
        if (parquet != nullptr)
            return held_bytes >= ROW_GROUP_BYTES;
        return !joins || held_rows >= WRITTEN_ROWS || held_bytes >= BATCH_BYTES / 2;
    }

    Status flush()
    {
        const arrow::RecordBatchVector batches = std::exchange(held, {});
        held_rows = held_bytes = 0;
        if (batches.empty())
            return Status::OK();
        if (parquet != nullptr) {
            ARROW_ASSIGN_OR_RAISE(auto table, arrow::Table::FromRecordBatches(batches));
            return parquet->WriteTable(*table, table->num_rows());
        }
        if (batches.size() == 1)
            return messages->WriteRecordBatch(*batches[0]);
        ARROW_ASSIGN_OR_RAISE(auto joined, arrow::ConcatenateRecordBatches(batches, pool()));
        return messages->WriteRecordBatch(*joined);
    }
};

struct tutti_arrow_inflater {
    std::unique_ptr<arrow::util::Codec> codec;
    std::shared_ptr<arrow::io::InputStream> stream;
};

namespace
{

tutti_arrow_writer *open_writer(const ArrowSchema *schema, const char *info, bool parquet,
                                tutti_arrow_sink sink, GError **error)
{
    return make<tutti_arrow_writer>(error, [&](tutti_arrow_writer &writer) {
        ARROW_ASSIGN_OR_RAISE(auto bare, borrow(schema));
        auto metadata = bare->HasMetadata() ? bare->metadata()->Copy()
                                            : std::make_shared<arrow::KeyValueMetadata>();
        if (info != nullptr)
            ARROW_RETURN_NOT_OK(metadata->Set("huggingface", info));
        writer.schema = bare->WithMetadata(metadata);
        writer.stream->sink = sink;
        writer.joins = !holds_type(arrow::struct_(bare->fields()),
                                   [](Type::type id) { return id == Type::DICTIONARY; });
        if (!parquet)
            return arrow::ipc::MakeStreamWriter(writer.stream, writer.schema)
                .Value(&writer.messages);
        parquet::WriterProperties::Builder pages;
        pages.memory_pool(pool())->compression(arrow::Compression::SNAPPY);
        /* Each of these would hold more copies of long texts. */
        pages.write_batch_size(128)->disable_statistics()->disable_dictionary();
        /* Only a dictionary page keeps the order of a column's categories. */
        if (!writer.joins)
            pages.enable_dictionary();
        return parquet::arrow::FileWriter::Open(
                   *writer.schema, pool(), writer.stream, pages.build(),
                   parquet::ArrowWriterProperties::Builder().store_schema()->build())
            .Value(&writer.parquet);
    });
}

/* A Parquet row group is read with one dictionary a column, which short indices might not cover. */
bool can_share_group(const arrow::ArrayDataVector &held, const arrow::ArrayDataVector &next)
{
    return std::ranges::equal(held, next, [](const auto &one, const auto &other) {
        if (one->type->id() != Type::DICTIONARY)
            return can_share_group(one->child_data, other->child_data);
        return one->type->byte_width() >= 4 ||
               arrow::MakeArray(one->dictionary)->Equals(arrow::MakeArray(other->dictionary));
    });
}

bool write_batch(tutti_arrow_writer *writer, ArrowArray *batch, GError **error)
{
    return attempt(error, [&] {
        if (batch == nullptr) {
            ARROW_RETURN_NOT_OK(writer->flush());
            return writer->parquet != nullptr ? writer->parquet->Close()
                                              : writer->messages->Close();
        }
        ARROW_ASSIGN_OR_RAISE(auto rows, arrow::ImportRecordBatch(batch, writer->schema));
        if (!writer->joins && !writer->held.empty() &&
            !can_share_group(writer->held[0]->column_data(), rows->column_data()))
            ARROW_RETURN_NOT_OK(writer->flush());
        writer->held.push_back(rows);
        writer->held_rows += rows->num_rows();
        writer->held_bytes +=
            arrow::util::TotalBufferSize(*rows) + ARRAY_BYTES * rows->num_columns();
        return writer->is_full() ? writer->flush() : Status::OK();
    });
}

tutti_arrow_inflater *open_inflater(const char *path, bool zstd, GError **error)
{
    return make<tutti_arrow_inflater>(error, [&](tutti_arrow_inflater &inflater) {
        const auto kind = zstd ? arrow::Compression::ZSTD : arrow::Compression::GZIP;
        ARROW_ASSIGN_OR_RAISE(inflater.codec, arrow::util::Codec::Create(kind));
        ARROW_ASSIGN_OR_RAISE(auto file, arrow::io::ReadableFile::Open(path, pool()));
        return arrow::io::CompressedInputStream::Make(inflater.codec.get(), file, pool())
            .Value(&inflater.stream);
    });
}

bool inflate(tutti_arrow_inflater *inflater, void *bytes, size_t *length, GError **error)
{
    return attempt(error, [&] {
        ARROW_ASSIGN_OR_RAISE(*length,
                              inflater->stream->Read(static_cast<int64_t>(*length), bytes));
        return Status::OK();
    });
}

template <class Object> void destroy(Object *object)
{
    delete object;
}

} // namespace

extern "C" __attribute__((visibility("default"))) const tutti_arrow_module tutti_arrow_module_1 = {
    .open_messages = open_messages,
    .open_parquet = open_parquet,
    .open_batch = open_batch,
    .describe = describe,
    .take = take,
    .close_source = destroy,
    .unify = unify,
    .open_writer = open_writer,
    .write = write_batch,
    .close_writer = destroy,
    .open_inflater = open_inflater,
    .inflate = inflate,
    .close_inflater = destroy,
};
