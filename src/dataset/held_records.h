#pragma once

#include <deque>

#include "kgprobe/dataset/record_stream.h"

namespace kgprobe {

/// Records that wait until all have come, since each needs their number as its `of`.
class HeldRecords {
 public:
  void add(PackedRecord record) { waiting_.push_back(std::move(record)); }

  std::size_t size() const { return waiting_.size(); }
  const std::string& origin(std::size_t place) const { return waiting_[place].origin; }

  /// The first, with its `index` and `of`. Add none after this.
  std::optional<Record> release() {
    if (waiting_.empty()) return std::nullopt;
    Record record = waiting_.front().unpack();
    record.fields["of"] = released_ + waiting_.size();
    record.fields["index"] = released_++;
    waiting_.pop_front();
    return record;
  }

 private:
  std::deque<PackedRecord> waiting_;
  std::size_t released_ = 0;
};

}  // namespace kgprobe
