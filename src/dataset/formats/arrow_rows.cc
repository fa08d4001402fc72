#include <arrow/array.h>
#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/util/iterator.h>
#include <fmt/format.h>
#include <parquet/arrow/reader.h>
#include <parquet/properties.h>

#include "base/limits.h"
#include "base/strings.h"
#include "dataset/formats/rows.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

class ArrowRows final : public RecordSource {
 public:
  ArrowRows(const Path& path, ArrowFormat format) : name_(path.string()), format_(format) {
    // Arrow's own allocator reserves a gigabyte of addresses, which counts against `ulimit -v`.
    arrow::MemoryPool* const pool = arrow::system_memory_pool();
    const auto file =
        checked(arrow::io::ReadableFile::Open(open_for_reading(path).release(), pool));
    auto options = arrow::ipc::IpcReadOptions::Defaults();
    options.memory_pool = pool;
    options.use_threads = false;
    if (format == ArrowFormat::kFile) {
      arrow_file_ = checked(arrow::ipc::RecordBatchFileReader::Open(file, options));
    } else if (format == ArrowFormat::kStream) {
      batches_ = checked(arrow::ipc::RecordBatchStreamReader::Open(file, options));
    } else {
      constexpr int kBatchRows = 64;
      parquet::ReaderProperties reading(pool);
      reading.enable_buffered_stream();
      parquet::ArrowReaderProperties converting(/*use_threads=*/false);
      converting.set_batch_size(kBatchRows);
      converting.set_pre_buffer(false);
      parquet::arrow::FileReaderBuilder builder;
      check(builder.Open(file, reading));
      parquet_file_ = checked(builder.memory_pool(pool)->properties(converting)->Build());
      batches_ = checked(parquet_file_->GetRecordBatchReader());
    }
  }

  std::optional<Record> next() override {
    while (!batch_ || place_ == batch_->length()) {
      if (!read_batch()) return std::nullopt;
    }
    origin_ = fmt::format("{}, row {}", name_, ++row_number_);
    bytes_ = values_ = 0;
    return Record{.fields = value_of(*checked(batch_->GetScalar(place_++))), .origin = origin_};
  }

 private:
  void check(const arrow::Status& status) const {
    if (status.ok()) return;
    throw InputError(
        fmt::format("{} is not a whole {} file ({}); download it again, or save it as JSONL", name_,
                    format_ == ArrowFormat::kParquet ? "Parquet" : "Arrow",
                    printable(status.message().substr(0, status.message().find('\n')))));
  }

  template <typename T>
  T checked(arrow::Result<T> result) const {
    check(result.status());
    return std::move(result).ValueUnsafe();
  }

  bool read_batch() {
    if (arrow_file_ && batches_read_ == arrow_file_->num_record_batches()) return false;
    const auto batch =
        checked(arrow_file_ ? arrow_file_->ReadRecordBatch(batches_read_++) : batches_->Next());
    if (!batch) return false;
    check(batch->ValidateFull());
    batch_ = checked(batch->ToStructArray());
    place_ = 0;
    return true;
  }

  // A few stored bytes can stand for any number of values.
  void count(std::size_t bytes) {
    bytes_ += bytes;
    if (++values_ <= kMaxJsonValues && bytes_ <= kMaxLineBytes) return;
    throw InputError(fmt::format("{}: it has over {} values or {} MB; give one question a row",
                                 origin_, kMaxJsonValues, kMaxLineBytes >> 20U));
  }

  Json list_of(const arrow::BaseListScalar& list) {
    const bool is_map = list.type->id() == arrow::Type::MAP;
    Json items = is_map ? Json::object() : Json::array();
    for (std::int64_t i = 0; i < list.value->length(); ++i) {
      Json item = value_of(*checked(list.value->GetScalar(i)));
      if (is_map) {
        items[as_text(item.front())] = std::move(item.back());
      } else {
        items.push_back(std::move(item));
      }
    }
    return items;
  }

  Json object_of(const arrow::StructScalar& parts) {
    Json object = Json::object();
    object.get_ref<Json::object_t&>().reserve(parts.value.size());
    for (int i = 0; i < parts.type->num_fields(); ++i)
      object[mended_utf8(parts.type->field(i)->name())] = value_of(*parts.value[i]);
    return object;
  }

  Json value_of(const arrow::Scalar& value) {
    const arrow::Type::type type = value.type->id();
    const auto* const bytes = dynamic_cast<const arrow::BaseBinaryScalar*>(&value);
    count(value.is_valid && bytes != nullptr ? bytes->view().size() : 0);
    if (!value.is_valid) return nullptr;
    if (bytes != nullptr) {
      if (is_valid_utf8(bytes->view())) return bytes->view();
      throw InputError(origin_ +
                       ": it holds binary data, such as an image, which no prompt can show; "
                       "remove the questions that need it, or else its column");
    }
    if (const auto* list = dynamic_cast<const arrow::BaseListScalar*>(&value))
      return list_of(*list);
    if (const auto* parts = dynamic_cast<const arrow::StructScalar*>(&value))
      return object_of(*parts);
    if (const auto* coded = dynamic_cast<const arrow::DictionaryScalar*>(&value))
      return value_of(*checked(coded->GetEncodedValue()));
    if (const auto* wrapped = dynamic_cast<const arrow::ExtensionScalar*>(&value))
      return value_of(*wrapped->value);
    const std::string text = value.ToString();
    if (type != arrow::Type::BOOL && !arrow::is_numeric(type)) return mended_utf8(text);
    // pandas marks a missing number with NaN.
    return type == arrow::Type::BOOL || parse_number(text) ? parse_json_line(text) : Json();
  }

  std::string name_;
  ArrowFormat format_;
  std::unique_ptr<parquet::arrow::FileReader> parquet_file_;
  std::shared_ptr<arrow::ipc::RecordBatchFileReader> arrow_file_;
  std::shared_ptr<arrow::RecordBatchReader> batches_;
  int batches_read_ = 0;
  std::shared_ptr<arrow::StructArray> batch_;
  std::int64_t place_ = 0;
  std::size_t row_number_ = 0;
  std::string origin_;
  std::size_t bytes_ = 0;
  std::size_t values_ = 0;
};

}  // namespace

RecordStream read_arrow_rows(const Path& path, ArrowFormat format) {
  return std::make_unique<ArrowRows>(path, format);
}

}  // namespace kgprobe
