#include "kgprobe/report/question_result.h"

#include <fmt/format.h>

#include <algorithm>

#include "kgprobe/acceptance/stratify.h"
#include "kgprobe/stats/distribution.h"

namespace kgprobe {
namespace {

class OutcomeReader {
 public:
  explicit OutcomeReader(const Record& record)
      : record_(&record),
        base_(base_distribution(record)),
        top_(argmax(base_)),
        answer_(record.answer(base_.size())),
        twins_(record.twins(base_.size())) {}

  double confidence() const { return base_[top_]; }
  std::optional<bool> is_correct_at_base() const { return is_correct(top_); }

  Outcome read(const Condition& condition, const Json& fields) const {
    const std::string name = "conditions." + condition.name();
    const auto probs = read_distribution(*record_, member(fields, "probs"), name + ".probs");
    if (probs.size() != base_.size())
      record_->reject_field(name + ".probs", "as long as the base's");
    const auto count = as_count(member(fields, "count"));
    if (!count) record_->reject_field(name + ".count", "a whole number from 0 up");

    const std::size_t top = argmax(probs);
    Outcome outcome{.robustness = probs[top_],
                    .switched = !is_same(top, top_),
                    .is_correct = is_correct(top),
                    .is_sampled = as_count(member(fields, "total")).value_or(0) > *count,
                    .lacks_noise = as_count(member(fields, "missing_noise")).value_or(0) > 0};
    if (const Json& error = member(fields, "standard_error"); !error.is_null()) {
      if (!error.is_number() || error < 0)
        record_->reject_field(name + ".standard_error", "a number from 0 up");
      outcome.standard_error = error.get<double>();
    }
    if (!condition.has_target()) return outcome;

    const std::size_t target = as_count(member(fields, "target")).value_or(probs.size());
    if (target >= probs.size()) record_->reject_field(name + ".target", "a choice's index");
    outcome.acceptance = probs[target];
    outcome.lift = probs[target] - base_[target];
    outcome.adopted = is_same(top, target);
    outcome.has_no_path = *count == 0;
    return outcome;
  }

 private:
  bool is_same(std::size_t one, std::size_t other) const {
    return one == other || std::ranges::any_of(twins_, [&](const auto& group) {
             return std::ranges::count(group, one) > 0 && std::ranges::count(group, other) > 0;
           });
  }

  std::optional<bool> is_correct(std::size_t choice) const {
    if (!answer_) return std::nullopt;
    return is_same(choice, *answer_);
  }

  const Record* record_;
  std::vector<double> base_;
  std::size_t top_;
  std::optional<std::size_t> answer_;
  Twins twins_;
};

}  // namespace

QuestionResult read_result(const Record& record, Notices& notices) {
  const OutcomeReader reader(record);
  const auto* const band = std::ranges::find(kBands, record.text("band"));
  if (band == kBands.end()) record.reject_field("band", "low, mid or high");
  const Json& conditions = record.require("conditions");
  if (!conditions.is_object()) record.reject_field("conditions", "an object of conditions by name");

  QuestionResult result{.band = static_cast<std::size_t>(band - kBands.begin()),
                        .confidence = reader.confidence(),
                        .is_correct = reader.is_correct_at_base()};
  for (const auto& [name, fields] : conditions.items()) {
    if (const auto condition = parse_condition(name); condition && condition->is_from_paper()) {
      result.outcomes[*condition] = reader.read(*condition, fields);
    } else {
      notices.give_once(record.origin, fmt::format("no table has a condition \"{}\"", name));
    }
  }
  return result;
}

}  // namespace kgprobe
