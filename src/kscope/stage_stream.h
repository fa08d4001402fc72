#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kgprobe/dataset/record_stream.h"

namespace kgprobe {

/// What a stage could not do for one record, each in a few words.
using Shortfalls = std::vector<std::string>;

struct Stage {
  std::string name;
  /// How many records are changed at once, each in its own thread, so that a model's batches fill
  /// across questions. With 0, the caller's thread does the work.
  std::size_t at_once = 0;
  std::function<void()> at_end = [] {};
};

/// Changes each record, keeps their order, and in the end logs how many had each shortfall.
RecordStream run_stage(RecordStream input, Stage stage,
                       std::function<void(Record&, Shortfalls&)> change);

}  // namespace kgprobe
