#include "studies/acceptance/report/policy.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "base/strings.h"
#include "kgprobe/base/error.h"
#include "stats/summary.h"
#include "studies/acceptance/report/sections.h"

namespace kgprobe {
namespace {

constexpr std::size_t kFolds = 10;
constexpr std::size_t kThresholdSteps = 20;
// The gates double with each rank.
constexpr std::size_t kMaxGatedRanks = 8;

using Ranks = std::vector<std::size_t>;

double threshold_at(std::size_t step) { return static_cast<double>(step) / kThresholdSteps; }

Ranks ranks_in(std::size_t gate) {
  Ranks ranks;
  for (std::size_t rank = 1; rank <= kMaxGatedRanks; ++rank) {
    if (((gate >> (rank - 1)) & 1U) == 1) ranks.push_back(rank);
  }
  return ranks;
}

bool is_right(const QuestionResult& question, const Prediction& answer) {
  return question.answer && question.is_same(answer.choice, *question.answer);
}

// Against never adding evidence.
struct Payoff {
  std::ptrdiff_t right_answers = 0;
  std::ptrdiff_t prompts_saved = 0;

  auto operator<=>(const Payoff&) const = default;
  void add(const Payoff& other) {
    right_answers += other.right_answers;
    prompts_saved += other.prompts_saved;
  }
};

// Keeps, for each fold, the rule that does best on the other folds; and last the best on them all.
class RuleSearch {
 public:
  RuleSearch(const Cases& keyed, std::span<const std::size_t> folds)
      : keyed_(&keyed), folds_(folds) {}

  void try_gate(const Ranks& ranks) {
    std::array<Payoff, kFolds + 1> below_threshold{};
    const auto by_step = payoffs_of(ranks);
    for (std::size_t step = 0; step < kThresholdSteps; ++step) {
      for (std::size_t fold = 0; fold <= kFolds; ++fold) {
        below_threshold.at(fold).add(by_step[step].at(fold));
        if (below_threshold.at(fold) <= best_.at(fold)) continue;
        best_.at(fold) = below_threshold.at(fold);
        rules_.at(fold) = {threshold_at(step + 1), ranks};
      }
    }
  }

  const PolicyRule& without_fold(std::size_t fold) const { return rules_.at(fold); }
  const PolicyRule& on_all() const { return rules_.back(); }

 private:
  // By the step that a question's confidence has reached, and by the fold that is left out.
  std::vector<std::array<Payoff, kFolds + 1>> payoffs_of(const Ranks& ranks) const {
    std::vector<std::array<Payoff, kFolds + 1>> payoffs(kThresholdSteps + 1);
    const PolicyRule rule{HUGE_VAL, ranks};
    for (const Case& one : *keyed_) {
      const Prediction answer = follow_rule(*one.question, rule);
      const Payoff payoff = {
          std::lround(Case::as_number(is_right(*one.question, answer)) - one.correct()),
          1 - static_cast<std::ptrdiff_t>(answer.prompts)};
      std::size_t step = 0;
      while (step < kThresholdSteps && one.confidence() >= threshold_at(step + 1)) ++step;
      for (std::size_t fold = 0; fold <= kFolds; ++fold) {
        if (fold != folds_[one.question->slot]) payoffs[step].at(fold).add(payoff);
      }
    }
    return payoffs;
  }

  const Cases* keyed_;
  std::span<const std::size_t> folds_;
  std::array<Payoff, kFolds + 1> best_{};
  std::array<PolicyRule, kFolds + 1> rules_{};
};

// Returns the most ranks that a question has.
std::size_t require_every_rank(const Unit& unit, const Cases& keyed) {
  if (keyed.size() < kFolds) {
    throw InputError(fmt::format("{} has {} with an answer key, and a policy needs {}; add more",
                                 unit.name.heading(), counted(keyed.size(), "question"), kFolds));
  }
  std::size_t most = 0;
  for (const Case& one : keyed) {
    most = std::max(most, one.question->ranking.size());
    for (std::size_t rank = 1; rank <= one.question->ranking.size(); ++rank) {
      if (one.under(evidence_for_rank(rank))) continue;
      throw InputError(
          fmt::format("{}: question {} lacks {}; run `intervene` with --conditions support,rival",
                      unit.name.heading(), one.question->id, evidence_for_rank(rank).name()));
    }
  }
  return most;
}

Row policy_row(std::string_view name, const Cases& keyed,
               const std::function<PolicyRule(const Case&)>& rule_for) {
  const auto answer = [&](const Case& one) { return follow_rule(*one.question, rule_for(one)); };
  const auto correct = [&](const Case& one) {
    return Case::as_number(is_right(*one.question, answer(one)));
  };
  return {
      label(name), count(keyed.size()), cell(keyed.share(correct)),
      cell(keyed.mean([&](const Case& one) { return correct(one) - one.correct(); }, kShareChange)),
      cell(keyed.mean([&](const Case& one) { return static_cast<double>(answer(one).prompts); },
                      kNonNegative))};
}

// Held-out answers share their training folds, which can double the variance of their gain.
void allow_for_fitting(Row& row) {
  std::optional<Spread>& accuracy = row.at(2).numbers.front().spread;
  std::optional<Spread>& gain = row.at(3).numbers.front().spread;
  if (!accuracy || !gain) return;
  const auto widen = [](Spread& spread, double factor) {
    spread = {spread.variance * factor, spread.size / factor};
  };
  if (accuracy->variance > 0) widen(*accuracy, 1 + (gain->variance / accuracy->variance));
  widen(*gain, 2);
}

std::string in_words(const PolicyRule& rule) {
  if (rule.ranks.empty()) return "never add evidence";
  return fmt::format("below a confidence of {:.2f}, add the evidence for rank{} {}", rule.threshold,
                     rule.ranks.size() == 1 ? "" : "s", fmt::join(rule.ranks, ", "));
}

PolicyRule add_policies(Table& table, const Unit& unit, std::uint64_t seed) {
  const Cases keyed = Cases(unit).where(&Case::has_key);
  Ranks every_rank(require_every_rank(unit, keyed));
  std::iota(every_rank.begin(), every_rank.end(), 1);
  const std::vector<std::size_t> folds = assign_folds(unit.questions.size(), kFolds, seed);
  RuleSearch search(keyed, folds);
  for (std::size_t gate = 1; gate < 1U << std::min(every_rank.size(), kMaxGatedRanks); ++gate) {
    search.try_gate(ranks_in(gate));
  }

  TableSection& section = add_section(table, unit, unit.conditions_where(is_rank_evidence));
  section.rows = {
      policy_row("never", keyed, [](const Case&) { return PolicyRule(); }),
      policy_row("always", keyed, [&](const Case&) { return PolicyRule{HUGE_VAL, every_rank}; }),
      policy_row("paper", keyed,
                 [](const Case& one) {
                   return PolicyRule{one.question->band == kHighBand ? 0 : HUGE_VAL, {2, 3}};
                 }),
      policy_row("fitted", keyed,
                 [&](const Case& one) { return search.without_fold(folds[one.question->slot]); })};
  section.rows.front().at(3) = cell({0});
  section.rows.front().at(4) = cell({1});
  allow_for_fitting(section.rows.back());
  section.notes.push_back(
      fmt::format("Each question's fitted answer is from a rule fitted on the other {} folds of "
                  "{}. Fitted on all, the rule is: {}.",
                  kFolds - 1, kFolds, in_words(search.on_all())));
  note_chance(section, keyed);
  return search.on_all();
}

}  // namespace

Prediction follow_rule(const QuestionResult& question, const PolicyRule& rule) {
  Prediction answer{.probs = std::vector<double>(question.base.probs.size())};
  double used = 0;
  for (const std::size_t rank : question.confidence() < rule.threshold ? rule.ranks : Ranks()) {
    const Outcome* outcome = question.find(evidence_for_rank(rank));
    if (outcome == nullptr || outcome->count == 0) continue;
    std::ranges::transform(answer.probs, outcome->probs, answer.probs.begin(), std::plus());
    answer.prompts += outcome->count;
    ++used;
  }
  if (used == 0) answer.probs = question.base.probs;
  for (double& probability : answer.probs) probability /= std::max(used, 1.0);
  answer.choice = argmax(answer.probs);
  return answer;
}

PolicyComparison compare_policies(Units units, std::uint64_t seed) {
  PolicyComparison comparison{
      .table = {.name = "policy",
                .title = "When to add evidence: held-out accuracy (%) against prompts spent",
                .columns = {{"policy", "Policy"},
                            {"n", "N", Kind::kCount},
                            {"accuracy", "Accuracy", Kind::kPercent},
                            {"gain", "Gain over never", Kind::kPercent},
                            {"prompts", "Prompts a question", Kind::kNumber}}},
      .rules = {}};
  for (const Unit& unit : units)
    comparison.rules.push_back(add_policies(comparison.table, unit, seed));
  return comparison;
}

}  // namespace kgprobe
