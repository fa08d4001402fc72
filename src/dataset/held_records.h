#pragma once

#include <deque>
#include <fstream>

#include "dataset/record_stream.h"

namespace kgprobe {

/// Records that wait until all have come. Those beyond the first megabytes wait on the disk.
class HeldRecords {
 public:
  void add(const Record& record);
  std::size_t size() const { return added_; }

  /// The first. Add none after this.
  std::optional<Record> take();
  /// The same, with its `index` and `of`.
  std::optional<Record> release();

 private:
  /// Each origin and line. Text takes a fraction of the memory of parsed JSON.
  std::deque<std::pair<std::string, std::string>> in_memory_;
  std::size_t bytes_ = 0;
  std::fstream on_disk_;
  std::size_t added_ = 0;
  std::size_t taken_ = 0;
};

}  // namespace kgprobe
