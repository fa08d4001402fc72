#include "studies/acceptance/report/question_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "kgprobe/base/hash.h"
#include "stats/stratified.h"
#include "stats/summary.h"
#include "studies/acceptance/fields.h"

namespace kgprobe {
namespace {

float as_bound(double value) { return static_cast<float>(std::clamp(value, 0.0, 1.0)); }

TopChoice identify_top(const Record& record, const QuestionDetail& detail) {
  const QuestionResult& result = detail.result;
  const std::size_t count = result.base.probs.size();
  const auto order = decode_or_empty<std::vector<std::size_t>>(record["choice_order"]);
  if (record.has("choice_order") &&
      !std::ranges::is_permutation(order, std::views::iota(std::size_t{0}, count))) {
    record.reject_field("choice_order", "a list of every choice's index in the original question");
  }
  TopChoice top;
  const bool is_order_known = !order.empty() || !record.has("variant");
  for (std::size_t choice = 0; is_order_known && choice < count; ++choice) {
    if (!result.is_same(choice, result.base.top)) continue;
    top.original_index =
        std::min(top.original_index.value_or(count), order.empty() ? choice : order[choice]);
  }
  for (const std::string& text : detail.choices) top.all_texts += hash64(text);
  if (!detail.choices.empty()) top.text = hash64(detail.choices[result.base.top]);
  return top;
}

// Fills in what follows from its probabilities.
void judge(Outcome& outcome, const QuestionResult& question) {
  outcome.top = argmax(outcome.probs);
  outcome.switched = !question.is_same(outcome.top, question.ranking.front());
  outcome.adopted = outcome.target && question.is_same(outcome.top, *outcome.target);
  if (question.answer) outcome.is_correct = question.is_same(outcome.top, *question.answer);
}

QuestionResult read_base(const Record& record, const std::optional<BandEdges>& edges) {
  QuestionResult result{.id = record.id(), .base = {.probs = base_distribution(record)}};
  result.answer = record.answer(result.base.probs.size());
  result.twins = record.twins(result.base.probs.size());
  result.ranking = rank_descending(result.base.probs);
  judge(result.base, result);
  result.band =
      edges ? band_index(result.confidence(), *edges) : static_cast<std::size_t>(record.get(kBand));
  const BaseScores base = record.get(kBase);
  result.has_unknown_tokens = base.unknown_tokens > 0;
  if (base.unlisted) result.base.unlisted_bound = as_bound(base.unlisted->bound);
  return result;
}

// For a record that states no bound: its standard error alone may be far too small.
float worst_bound(const Outcome& outcome) {
  if (outcome.count == 0 || outcome.standard_error == 0) return 0;
  double bound = 0;
  for (const double mean : outcome.probs)
    bound = std::max(bound, sampling_bound(mean, mean * (1 - mean), outcome.count, outcome.total));
  return static_cast<float>(bound);
}

Outcome read_outcome(const Record& record, const Condition& condition, const std::string& name,
                     ConditionScores& scores, std::size_t choices) {
  require_distribution(record, "conditions." + name + ".probs", scores.probs, choices);
  Outcome outcome{.condition = &condition,
                  .probs = std::move(scores.probs),
                  .count = static_cast<std::uint32_t>(scores.count),
                  .total = static_cast<std::uint32_t>(std::max(scores.total, scores.count)),
                  .parts = static_cast<std::uint32_t>(scores.parts.value_or(0)),
                  .lacks_noise = scores.missing_noise > 0,
                  .is_partly_matched = scores.unmatched > 0,
                  .is_cut = scores.parts.value_or(0) < scores.parts_total,
                  .unlisted_bound = as_bound(scores.unlisted_bound)};
  if (scores.standard_error) {
    outcome.standard_error = *scores.standard_error;
    if (outcome.standard_error < 0)
      record.reject_field("conditions." + name + ".standard_error", "a number from 0 up");
    outcome.error_bound = scores.error_bound ? as_bound(*scores.error_bound) : worst_bound(outcome);
  }
  if (!condition.has_target()) return outcome;
  if (scores.target.value_or(choices) >= choices)
    record.reject_field("conditions." + name + ".target", "a choice's index");
  outcome.target = scores.target;
  return outcome;
}

}  // namespace

const Condition* QuestionReader::condition_named(const Record& record, const std::string& name) {
  const auto [entry, is_new] = conditions_.try_emplace(name);
  std::optional<Condition>& condition = entry->second;
  if (is_new) condition = parse_condition(name);
  if (condition) return &*condition;
  notices_.give_once(record.origin, fmt::format("no table has a condition \"{}\"", name));
  return nullptr;
}

void QuestionReader::add_outcome(const Record& record, const Condition& condition,
                                 const std::string& name, ConditionScores& scores,
                                 QuestionDetail& detail) {
  Outcome outcome = read_outcome(record, condition, name, scores, detail.result.base.probs.size());
  if (!scores.unbuilt.empty()) outcome.unbuilt = &*texts_.insert(scores.unbuilt).first;
  auto& drawn = detail.statements_of.emplace_back(std::move(scores.statements));
  if (!drawn.empty() && std::ranges::max(drawn) >= detail.statements.size()) drawn.clear();
  if (reanalysis_.aggregation != Aggregation::kMean && outcome.count > 0) {
    if (drawn.size() != outcome.count) {
      record.reject(fmt::format(
          "--aggregation needs the `statements` of {}, as `kgprobe intervene` writes them; keep "
          "them in the records",
          condition.name()));
    }
    outcome.probs =
        aggregate(detail.statements, drawn, reanalysis_.aggregation, scores.noise_share);
    outcome.standard_error = NAN;
    outcome.error_bound = NAN;
  }
  judge(outcome, detail.result);
  detail.result.outcomes.push_back(std::move(outcome));
}

QuestionDetail QuestionReader::read(const Record& record) {
  QuestionDetail detail{.result = read_base(record, reanalysis_.band_edges),
                        .question = decode_or_empty<std::string>(record["question"])};
  if (record.has("choices")) detail.choices = record.choices();
  detail.result.top_choice = identify_top(record, detail);
  detail.result.digest = digest_of(record);

  ByName<ConditionScores> conditions = record.get(kConditions);
  detail.statements = read_statements(record, detail.result.base.probs.size());
  std::map<Condition, std::pair<const Condition*, std::string>> in_order;
  for (const auto& entry : conditions) {
    if (const Condition* condition = condition_named(record, entry.first))
      in_order[*condition] = {condition, entry.first};
  }
  detail.result.outcomes.reserve(in_order.size());
  for (const auto& [condition, name] : in_order | std::views::values)
    add_outcome(record, *condition, name, conditions.at(name), detail);
  for (const ScoredStatement& statement : detail.statements) {
    detail.result.has_own_evidence |= statement.kind == "evidence" && statement.relations.empty();
    detail.result.has_own_noise |= statement.kind == "noise" && statement.relations.empty();
  }
  detail.result.features = means_by_feature(detail, texts_);
  detail.result.conflict = largest_conflict(detail);
  return detail;
}

}  // namespace kgprobe
