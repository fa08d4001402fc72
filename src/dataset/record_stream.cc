#include "dataset/record_stream.h"

namespace kgprobe {

RecordStream transform_records(RecordStream input, std::function<void(Record&)> change) {
  return records_from([input = std::move(input), change = std::move(change)] {
    auto record = input->next();
    if (record) change(*record);
    return record;
  });
}

std::string to_line(const Record& record) { return dumped(record.fields) + '\n'; }

}  // namespace kgprobe
