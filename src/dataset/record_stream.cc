#include "dataset/record_stream.h"

#include "base/json_line.h"

namespace kgprobe {
namespace {

class TransformedRecords final : public RecordSource {
 public:
  TransformedRecords(RecordStream input, std::function<void(Record&)> change)
      : input_(std::move(input)), change_(std::move(change)) {}

  std::optional<Record> next() override {
    auto record = input_->next();
    if (record) change_(*record);
    return record;
  }

 private:
  RecordStream input_;
  std::function<void(Record&)> change_;
};

}  // namespace

RecordStream transform_records(RecordStream input, std::function<void(Record&)> change) {
  return std::make_unique<TransformedRecords>(std::move(input), std::move(change));
}

Record PackedRecord::unpack() const { return {.fields = parse_json_line(line), .origin = origin}; }

std::string to_line(const Record& record) { return dumped(record.fields) + '\n'; }

}  // namespace kgprobe
