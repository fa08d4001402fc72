#include <fmt/format.h>

#include <deque>
#include <set>
#include <utility>

#include "base/strings.h"
#include "kgprobe/base/error.h"
#include "studies/kscope/fields.h"
#include "studies/kscope/sample.h"

namespace kgprobe {
namespace {

constexpr std::size_t kCheckedQuestions = 5;
// Fewer than these may well be refusals, and say little about the format.
constexpr std::size_t kLeastQuestions = 3;
constexpr std::size_t kLeastResponses = 30;
constexpr double kNearlyAll = 0.9;
constexpr std::size_t kShownResponses = 3;
constexpr std::size_t kShownCharacters = 160;

class FormatCheck final : public RecordSource {
 public:
  explicit FormatCheck(RecordStream input) : input_(std::move(input)) {}

  std::optional<Record> next() override {
    if (!std::exchange(has_checked_, true)) check();
    if (held_.empty()) return input_->next();
    Record record = std::move(held_.front());
    held_.pop_front();
    return record;
  }

 private:
  void check() {
    constexpr std::size_t kMaxHeld = 100;
    while ((held_.size() < kCheckedQuestions || responses_ < kLeastResponses) &&
           held_.size() < kMaxHeld) {
      std::optional<Record> record = input_->next();
      if (!record) break;
      for (const auto& entry : held_.emplace_back(std::move(*record)).get(kSamples))
        count(entry.second);
    }
    if (held_.size() < kLeastQuestions || responses_ < kLeastResponses ||
        static_cast<double>(invalid_) < kNearlyAll * static_cast<double>(invalid_ + valid_) ||
        2 * invalid_ < responses_)
      return;
    const Json& sampling = held_.front().require("sampling");
    throw InputError(fmt::format(
        "{} of {}'s {} to the first {} are invalid, which more likely comes from the format than "
        "from what it knows. Look at `kgprobe prompts --study kscope`, and try --answer-style {} "
        "or "
        "--responses scored; or give --allow-invalid to go on. Some of them:{}",
        invalid_, sampling.at("name").get<std::string>(), counted(responses_, "response"),
        counted(held_.size(), "question"),
        sampling.at("answer_style") == "short" ? "reasoning" : "short",
        join({examples_.begin(), examples_.end()}, "")));
  }

  void count(const ContextSamples& entry) {
    responses_ += entry.readings.size();
    valid_ += entry.readings.size() - entry.invalid - entry.truncated - entry.failed;
    invalid_ += entry.invalid;
    for (std::size_t i = 0; i < entry.responses.size() && examples_.size() < kShownResponses; ++i) {
      if (entry.readings[i].is_invalid())
        examples_.insert("\n  \"" + abridged(entry.responses[i], kShownCharacters) + '"');
    }
  }

  RecordStream input_;
  bool has_checked_ = false;
  std::deque<Record> held_;
  std::size_t responses_ = 0;
  std::size_t valid_ = 0;
  std::size_t invalid_ = 0;
  std::set<std::string> examples_;
};

}  // namespace

RecordStream check_format(RecordStream sampled) {
  return std::make_unique<FormatCheck>(std::move(sampled));
}

}  // namespace kgprobe
