#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "dataset/record.h"

namespace kgprobe {

class RecordSource {
 public:
  virtual ~RecordSource() = default;
  /// Returns nothing at the end, and on every call after it.
  virtual std::optional<Record> next() = 0;
};

/// Records on demand. A stage takes one stream and returns another, so a chain of stages holds only
/// the few records that it is working on.
using RecordStream = std::unique_ptr<RecordSource>;

/// The stream whose `next` is this function, which may own other streams.
template <typename Produce>
RecordStream records_from(Produce produce) {
  struct Source final : RecordSource {
    explicit Source(Produce&& given) : function(std::move(given)) {}
    std::optional<Record> next() override { return function(); }

    Produce function;
  };
  return std::make_unique<Source>(std::move(produce));
}

/// Applies `change` to each record as it passes.
RecordStream transform_records(RecordStream input, std::function<void(Record&)> change);

/// The record as one line of JSONL, with its newline.
std::string to_line(const Record& record);

}  // namespace kgprobe
