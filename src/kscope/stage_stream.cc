#include "kscope/stage_stream.h"

#include <fmt/format.h>

#include <deque>
#include <future>
#include <map>
#include <utility>

#include "kgprobe/base/log.h"
#include "kgprobe/base/progress.h"
#include "kgprobe/base/strings.h"
#include "kgprobe/dataset/shards.h"

namespace kgprobe {
namespace {

class StageStream final : public RecordSource {
 public:
  StageStream(RecordStream input, Stage stage, std::function<void(Record&, Shortfalls&)> change)
      : input_(std::move(input)),
        stage_(std::move(stage)),
        change_(std::move(change)),
        progress_(stage_.name, ProgressUnit::kQuestions) {}

  std::optional<Record> next() override {
    while (under_way_.size() < std::max<std::size_t>(stage_.at_once, 1)) {
      std::optional<Record> record = input_->next();
      if (!record) break;
      if (!std::exchange(has_started_, true)) start_progress(*record);
      under_way_.push_back(
          std::async(stage_.at_once == 0 ? std::launch::deferred : std::launch::async,
                     &StageStream::changed, this, std::move(*record)));
    }
    if (under_way_.empty()) {
      if (!std::exchange(has_ended_, true)) finish();
      return std::nullopt;
    }
    Changed done = under_way_.front().get();
    under_way_.pop_front();
    for (const std::string& shortfall : done.shortfalls) {
      Affected& affected = affected_[shortfall];
      if (affected.count++ == 0) affected.first = done.record.origin;
    }
    return std::move(done.record);
  }

 private:
  struct Changed {
    Record record;
    Shortfalls shortfalls{};
  };

  struct Affected {
    std::size_t count = 0;
    std::string first;
  };

  void start_progress(const Record& first) {
    progress_.add_to_total(static_cast<std::int64_t>(
        as_count(member(first.fields, "of")).value_or(0) / shard_count(first)));
    progress_.start_clock();
  }

  Changed changed(Record record) {
    Changed done{std::move(record)};
    change_(done.record, done.shortfalls);
    progress_.advance(1);
    return done;
  }

  void finish() const {
    stage_.at_end();
    for (const auto& [shortfall, affected] : affected_) {
      log_warning(fmt::format("{}: {} ({}, from {})", stage_.name, shortfall,
                              counted(affected.count, "question"), affected.first));
    }
  }

  RecordStream input_;
  Stage stage_;
  std::function<void(Record&, Shortfalls&)> change_;
  Progress progress_;
  bool has_started_ = false;
  bool has_ended_ = false;
  std::map<std::string, Affected> affected_;
  std::deque<std::future<Changed>>
      under_way_;  // Last, so that its threads end before the rest goes.
};

}  // namespace

RecordStream run_stage(RecordStream input, Stage stage,
                       std::function<void(Record&, Shortfalls&)> change) {
  return std::make_unique<StageStream>(std::move(input), std::move(stage), std::move(change));
}

}  // namespace kgprobe
