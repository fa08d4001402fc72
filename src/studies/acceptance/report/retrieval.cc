#include <algorithm>

#include "studies/acceptance/report/effects.h"
#include "studies/acceptance/report/tables.h"

namespace kgprobe {
namespace {

constexpr std::size_t kFolds = 10;

// Retrieving for the questions up to one confidence.
struct Step {
  double confidence = 0;
  double gain = 0;
  double changes = 0;  // The answers helped or harmed.
};

// From never retrieving, through each confidence at which an answer changes.
std::vector<Step> steps_of(const Cases& cases) {
  std::map<double, Step> by_confidence;
  for (const Case& one : cases) {
    if (one.gain() == 0) continue;
    Step& step = by_confidence[one.confidence()];
    step.gain += one.gain();
    ++step.changes;
  }
  std::vector<Step> steps(1);
  for (const auto& [confidence, own] : by_confidence)
    steps.push_back({confidence, steps.back().gain + own.gain, steps.back().changes + own.changes});
  return steps;
}

// The last step is only the edge of the data: nothing above it was seen to be harmed.
double best_cutoff(std::span<const Step> steps) {
  const auto best = std::ranges::max_element(steps, {}, &Step::gain);
  return best != steps.begin() && best + 1 == steps.end() ? 1 : best->confidence;
}

// Every cut-off that a one-sided sign test on the answers in between cannot tell from the best one.
Interval plausible_cutoffs(std::span<const Step> steps, double alpha) {
  const Step& best = *std::ranges::max_element(steps, {}, &Step::gain);
  const double critical = normal_critical_value(2 * alpha);
  Interval range;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const double changes = std::abs(best.changes - steps[i].changes);
    if (best.gain - steps[i].gain > critical * std::sqrt(changes) && std::exp2(-changes) < alpha)
      continue;
    range = {std::fmin(range.low, steps[i].confidence),
             i + 1 < steps.size() ? steps[i + 1].confidence : 1};
  }
  return range;
}

// Where folds disagree, each is scored by a cut-off that leans against it, so the held-out gain
// falls short of the whole fit's on new questions. That lies below its gain on its own questions.
Estimate reaching_up_to(const Estimate& held_out, double own_gain) {
  if (held_out.is_constant()) return held_out;
  return {.value = held_out.value,
          .items = held_out.items,
          .scale = held_out.scale,
          .limits = [held_out, own_gain](double alpha) {
            const Interval ends = held_out.interval(alpha);
            return Interval{ends.low, std::max(ends.high, own_gain)};
          }};
}

Row cutoff_row(const Unit& unit, const Condition& condition, const Cases& cases) {
  const std::vector<std::size_t> folds = assign_folds(unit.questions.size(), kFolds, 0);
  std::array<double, kFolds> fitted{};
  for (std::size_t fold = 0; fold < kFolds; ++fold) {
    fitted.at(fold) = best_cutoff(
        steps_of(cases.where([&](const Case& one) { return folds[one.question->slot] != fold; })));
  }
  const auto retrieves = [&](const Case& one) {
    return Case::as_number(one.confidence() <= fitted.at(folds[one.question->slot]));
  };
  const double own_gain =
      std::ranges::max(steps_of(cases), {}, &Step::gain).gain / static_cast<double>(cases.size());
  return {label(condition.retriever),
          count(static_cast<std::size_t>(condition.amount)),
          count(cases.size()),
          cell(retrieval_cutoff(cases)),
          cell(cases.share(retrieves)),
          cell(reaching_up_to(
              cases.mean([&](auto& one) { return retrieves(one) * one.gain(); }, kShareChange),
              own_gain)),
          cell(cases.mean(&Case::gain, kShareChange)),
          count(depth_reached(cases))};
}

TableSection& add_retrieval_section(Table& table, const Unit& unit, const Conditions& own,
                                    bool are_comparable) {
  TableSection& section = add_section(table, unit, own);
  if (are_comparable) {
    note_incomplete(section, unit, own);
  } else {
    section.notes.emplace_back(
        "These conditions share too few questions to be compared, so each has its own.");
  }
  return section;
}

}  // namespace

std::size_t depth_reached(const Cases& cases) {
  std::size_t most = 0;
  for (const Case& one : cases) most = std::max<std::size_t>(most, one.outcome->parts);
  return most;
}

Estimate retrieval_cutoff(const Cases& cases) {
  if (cases.size() == 0) return {.items = 0};
  const std::vector<Step> steps = steps_of(cases);
  return {.value = best_cutoff(steps),
          .items = cases.size(),
          .scale = kProbability,
          .limits = [steps](double alpha) { return plausible_cutoffs(steps, alpha); }};
}

// Each of the two was compared with the best of many cut-offs, which flatters that one.
bool shows_a_cutoff(const Estimate& cutoff, double alpha) {
  const Interval plausible = cutoff.interval(alpha / 4);
  return plausible.low > 0 && plausible.high < 1;
}

Table retrieval_table(Units units) {
  Table table{.name = "retrieval",
              .title = "Answers that each retriever helped and harmed (accuracy in %)",
              .columns = {{"retriever", "Retriever"},
                          {"k", "k", Kind::kCount},
                          {"band", "Band"},
                          {"n", "N", Kind::kCount},
                          {"helped", "Helped", Kind::kCount},
                          {"harmed", "Harmed", Kind::kCount},
                          {"base_accuracy", "Without", Kind::kPercent},
                          {"accuracy", "With", Kind::kPercent},
                          {"gain", "Gain", Kind::kPercent},
                          {"depth", "Most passages", Kind::kCount}}};
  for (const Unit& unit : units) {
    const Conditions own = unit.conditions_where(&Condition::is_retrieval);
    if (own.empty()) continue;
    const std::optional<Cases> common = retrieval_questions(unit);
    TableSection& section = add_retrieval_section(table, unit, own, common.has_value());
    for (const Condition& condition : own) {
      const Cases keyed = retrieval_cases(unit, common, condition);
      for (std::size_t band = 0; band <= kAllBands; ++band) {
        const Cases cases = keyed.in_band(band);
        section.rows.push_back(
            {label(condition.retriever), count(static_cast<std::size_t>(condition.amount)),
             label(band_name(band)), count(cases.size()),
             count(cases.count([](auto& one) { return one.gain() > 0; })),
             count(cases.count([](auto& one) { return one.gain() < 0; })),
             cell(cases.share(&Case::correct_at_base)), cell(cases.share(&Case::correct)),
             cell(cases.mean(&Case::gain, kShareChange)), count(depth_reached(cases))});
      }
    }
    section.notes.emplace_back(
        "N is the questions with an answer key. One with no passages keeps its answer.");
    note_chance(section, Cases(unit));
  }
  return table;
}

Table retrieval_cutoff_table(Units units) {
  Table table{.name = "retrieval-cutoff",
              .title = "The confidence above which retrieving stops paying (%)",
              .columns = {{"retriever", "Retriever"},
                          {"k", "k", Kind::kCount},
                          {"n", "N", Kind::kCount},
                          {"cutoff", "Cut-off", Kind::kPercent},
                          {"retrieved", "Questions up to it", Kind::kPercent},
                          {"gain", "Gain up to it", Kind::kPercent},
                          {"gain_always", "Gain if always", Kind::kPercent},
                          {"depth", "Most passages", Kind::kCount}}};
  for (const Unit& unit : units) {
    const Conditions own = unit.conditions_where(&Condition::is_retrieval);
    if (own.empty()) continue;
    const std::optional<Cases> common = retrieval_questions(unit);
    TableSection& section = add_retrieval_section(table, unit, own, common.has_value());
    for (const Condition& condition : own)
      section.rows.push_back(cutoff_row(unit, condition, retrieval_cases(unit, common, condition)));
    section.notes.emplace_back(
        "Retrieving up to the cut-off gains the most accuracy on these questions: 0 means never, "
        "and 100 always. The two columns after it are held out, with the cut-off fitted on nine "
        "tenths.");
  }
  return table;
}

}  // namespace kgprobe
