#include "studies/acceptance/report/question_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "kgprobe/base/hash.h"
#include "stats/distribution.h"
#include "stats/stratified.h"
#include "studies/acceptance/report/statement_analysis.h"
#include "studies/acceptance/report/statement_reader.h"
#include "studies/acceptance/stratify.h"

namespace kgprobe {
namespace {

std::string text_or_empty(const Json& value) {
  return value.is_string() ? value.get<std::string>() : "";
}

float bound_or_zero(const Json& value) {
  return value.is_number() ? static_cast<float>(std::clamp(value.get<double>(), 0.0, 1.0)) : 0;
}

// Empty unless every item is below `bound`.
std::vector<std::size_t> indices_below(const Json& list, std::size_t bound) {
  std::vector<std::size_t> indices;
  if (!list.is_array()) return indices;
  indices.reserve(list.size());
  for (const Json& item : list) {
    if (indices.emplace_back(as_count(item).value_or(bound)) >= bound) return {};
  }
  return indices;
}

TopChoice identify_top(const Record& record, const QuestionDetail& detail) {
  const QuestionResult& result = detail.result;
  const std::size_t count = result.base.probs.size();
  std::vector<std::size_t> order = indices_below(member(record.fields, "choice_order"), count);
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

std::size_t read_band(const Record& record) {
  const auto* const band = std::ranges::find(kBands, record.text("band"));
  if (band == kBands.end()) record.reject_field("band", "low, mid or high");
  return band - kBands.begin();
}

QuestionResult read_base(const Record& record, const std::optional<BandEdges>& edges) {
  QuestionResult result{.id = record.id(), .base = {.probs = base_distribution(record)}};
  result.answer = record.answer(result.base.probs.size());
  result.twins = record.twins(result.base.probs.size());
  result.ranking = rank_descending(result.base.probs);
  judge(result.base, result);
  result.band = edges ? band_index(result.confidence(), *edges) : read_band(record);
  result.has_unknown_tokens = record.require("base").contains("unknown_tokens");
  result.base.unlisted_bound =
      bound_or_zero(member(member(record.require("base"), "unlisted"), "bound"));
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

Outcome read_outcome(const Record& record, const Condition& condition, const Json& fields,
                     std::size_t choices) {
  const auto reject = [&](std::string_view key, std::string_view expected) {
    record.reject_field(fmt::format("conditions.{}.{}", condition.name(), key), expected);
  };
  const auto count_of = [&](std::string_view key) {
    return as_count(member(fields, key)).value_or(0);
  };
  const Json& probs = member(fields, "probs");
  if (!is_distribution(probs) || probs.size() != choices) reject("probs", kDistributionForm);
  if (!as_count(member(fields, "count"))) reject("count", "a whole number from 0 up");

  Outcome outcome{
      .condition = &condition,
      .probs = probs,
      .count = static_cast<std::uint32_t>(count_of("count")),
      .total = static_cast<std::uint32_t>(std::max(count_of("total"), count_of("count"))),
      .parts = static_cast<std::uint32_t>(count_of("parts")),
      .lacks_noise = count_of("missing_noise") > 0,
      .is_partly_matched = count_of("unmatched") > 0,
      .is_cut = count_of("parts") < count_of("parts_total"),
      .unlisted_bound = bound_or_zero(member(fields, "unlisted_bound"))};
  if (const Json& error = member(fields, "standard_error"); !error.is_null()) {
    if (!error.is_number() || error < 0) reject("standard_error", "a number from 0 up");
    outcome.standard_error = error;
    const Json& bound = member(fields, "error_bound");
    outcome.error_bound = bound.is_number() ? bound_or_zero(bound) : worst_bound(outcome);
  }
  if (condition.has_target()) {
    const std::size_t target = as_count(member(fields, "target")).value_or(choices);
    if (target >= choices) reject("target", "a choice's index");
    outcome.target = target;
  }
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
                                 const Json& fields, QuestionDetail& detail) {
  Outcome outcome = read_outcome(record, condition, fields, detail.result.base.probs.size());
  if (const Json& reason = member(fields, "unbuilt"); reason.is_string()) {
    outcome.unbuilt = &*texts_.insert(reason.get<std::string>()).first;
  }
  const auto& drawn = detail.statements_of.emplace_back(
      indices_below(member(fields, "statements"), detail.statements.size()));
  if (reanalysis_.aggregation != Aggregation::kMean && outcome.count > 0) {
    if (drawn.size() != outcome.count) {
      record.reject(fmt::format(
          "--aggregation needs the `statements` of {}, as `kgprobe intervene` writes them; keep "
          "them in the records",
          condition.name()));
    }
    const Json& share = member(fields, "noise_share");
    outcome.probs =
        aggregate(detail.statements, drawn, reanalysis_.aggregation,
                  share.is_number() ? std::optional(share.get<double>()) : std::nullopt);
    outcome.standard_error = NAN;
    outcome.error_bound = NAN;
  }
  judge(outcome, detail.result);
  detail.result.outcomes.push_back(std::move(outcome));
}

QuestionDetail QuestionReader::read(const Record& record) {
  QuestionDetail detail{.result = read_base(record, reanalysis_.band_edges),
                        .question = text_or_empty(member(record.fields, "question"))};
  if (record.has("choices")) detail.choices = record.choices();
  detail.result.top_choice = identify_top(record, detail);
  detail.result.digest = digest_of(record);

  const Json& conditions = record.require("conditions");
  if (!conditions.is_object()) record.reject_field("conditions", "an object of conditions by name");
  detail.statements = read_statements(record, detail.result.base.probs.size());
  std::map<Condition, std::pair<const Condition*, const Json*>> in_order;
  for (const auto& [name, fields] : conditions.get_ref<const Json::object_t&>()) {
    if (const Condition* condition = condition_named(record, name)) {
      in_order[*condition] = {condition, &fields};
    }
  }
  detail.result.outcomes.reserve(in_order.size());
  for (const auto& [condition, fields] : in_order | std::views::values) {
    add_outcome(record, *condition, *fields, detail);
  }
  detail.result.features = means_by_feature(detail, texts_);
  detail.result.conflict = largest_conflict(detail);
  return detail;
}

}  // namespace kgprobe
