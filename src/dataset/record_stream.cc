#include "dataset/record_stream.h"

#include "base/json_line.h"

namespace kgprobe {

RecordStream transform_records(RecordStream input, std::function<void(Record&)> change) {
  return records_from([input = std::move(input), change = std::move(change)] {
    auto record = input->next();
    if (record) change(*record);
    return record;
  });
}

Record PackedRecord::unpack() const { return {.fields = parse_json_line(line), .origin = origin}; }

std::string to_line(const Record& record) { return dumped(record.fields) + '\n'; }

}  // namespace kgprobe
