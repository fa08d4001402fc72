#include "dataset/read_ahead.h"

#include <deque>
#include <future>

namespace kgprobe {
namespace {

class ReadAhead final : public RecordSource {
 public:
  explicit ReadAhead(RecordStream input) : input_(std::move(input)) { start_batch(); }

  std::optional<Record> next() override {
    if (ready_.empty() && coming_.valid()) {
      ready_ = coming_.get();
      if (!ready_.empty()) start_batch();
    }
    if (ready_.empty()) return std::nullopt;
    Record record = std::move(ready_.front());
    ready_.pop_front();
    return record;
  }

 private:
  void start_batch() {
    coming_ = std::async(std::launch::async, [this] {
      constexpr std::size_t kBatch = 256;
      std::deque<Record> batch;
      while (batch.size() < kBatch) {
        auto record = input_->next();
        if (!record) break;
        batch.push_back(std::move(*record));
      }
      return batch;
    });
  }

  RecordStream input_;
  std::deque<Record> ready_;
  std::future<std::deque<Record>> coming_;  // Last, so that it ends before the input does.
};

}  // namespace

RecordStream read_ahead(RecordStream input) {
  return std::make_unique<ReadAhead>(std::move(input));
}

}  // namespace kgprobe
