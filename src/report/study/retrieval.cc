#include <algorithm>

#include "report/study/sections.h"
#include "report/study/tables.h"

namespace kgprobe {
namespace {

constexpr std::size_t kFolds = 10;

// 1 if the passages mended the answer, and -1 if they broke it.
double gain(const Case& one) { return one.correct() - one.correct_at_base(); }

struct Trial {
  double confidence;
  double gain;
  std::size_t slot;
};

// For each of `count` weightings of the questions, the lowest confidence up to which retrieving
// gains the most; 0 if it gains nothing. `weights_of` gives a question's weight in each.
template <typename Weights>
std::vector<double> best_cutoffs(std::span<const Trial> by_confidence, std::size_t count,
                                 Weights weights_of) {
  std::vector<double> cutoffs(count);
  std::vector<double> best(count);
  std::vector<double> running(count);
  for (std::size_t i = 0; i < by_confidence.size(); ++i) {
    const Trial& trial = by_confidence[i];
    const bool is_tied =
        i + 1 < by_confidence.size() && by_confidence[i + 1].confidence == trial.confidence;
    const auto weights = weights_of(trial.slot);
    for (std::size_t way = 0; way < count; ++way) {
      running[way] += trial.gain * weights[way];
      if (is_tied || running[way] <= best[way]) continue;
      best[way] = running[way];
      cutoffs[way] = trial.confidence;
    }
  }
  return cutoffs;
}

Row cutoff_row(const Unit& unit, const Condition& condition) {
  const Cases cases = Cases(unit, condition).where(&Case::has_key);
  std::vector<Trial> trials;
  for (const Case& one : cases) {
    if (gain(one) != 0) trials.push_back({one.confidence(), gain(one), one.question->slot});
  }
  std::ranges::sort(trials, {}, &Trial::confidence);

  const Resampler& resampler = *unit.resampler;
  const std::vector<std::size_t> folds = assign_folds(unit.questions.size(), kFolds, 0);
  // Without each fold in turn, and then with them all.
  const std::vector<double> fitted = best_cutoffs(trials, kFolds + 1, [&](std::size_t slot) {
    std::array<int, kFolds + 1> weights{};
    weights.fill(1);
    weights.at(folds[slot]) = 0;
    return weights;
  });
  const Estimate cutoff{
      .value = cases.size() == 0 ? NAN : fitted.back(),
      .replicates = best_cutoffs(trials, resampler.resamples(),
                                 [&](std::size_t slot) { return resampler.times_drawn(slot); }),
      .items = cases.size()};
  const auto retrieves = [&](const Case& one) {
    return Case::as_number(one.confidence() <= fitted[folds[one.question->slot]]);
  };
  return {label(condition.retriever),
          count(static_cast<std::size_t>(condition.amount)),
          count(cases.size()),
          cell(cutoff),
          cell(cases.mean(retrieves)),
          cell(cases.mean([&](auto& one) { return retrieves(one) * gain(one); })),
          cell(cases.mean(gain))};
}

}  // namespace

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
                          {"gain", "Gain", Kind::kPercent}}};
  for (const Unit& unit : units) {
    const Conditions own = unit.conditions_where(&Condition::is_retrieval);
    if (own.empty()) continue;
    TableSection& section = add_section(table, unit, own);
    for (const Condition& condition : own) {
      const Cases keyed = Cases(unit, condition).where(&Case::has_key);
      for (std::size_t band = 0; band <= kAllBands; ++band) {
        const Cases cases = keyed.in_band(band);
        section.rows.push_back({label(condition.retriever),
                                count(static_cast<std::size_t>(condition.amount)),
                                label(band_name(band)), count(cases.size()),
                                count(cases.count([](auto& one) { return gain(one) > 0; })),
                                count(cases.count([](auto& one) { return gain(one) < 0; })),
                                cell(cases.mean(&Case::correct_at_base)),
                                cell(cases.mean(&Case::correct)), cell(cases.mean(gain))});
      }
    }
    section.notes.emplace_back(
        "N is the questions with an answer key. One with no passages keeps its answer.");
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
                          {"gain_always", "Gain if always", Kind::kPercent}}};
  for (const Unit& unit : units) {
    const Conditions own = unit.conditions_where(&Condition::is_retrieval);
    if (own.empty()) continue;
    TableSection& section = add_section(table, unit, own);
    for (const Condition& condition : own) section.rows.push_back(cutoff_row(unit, condition));
    section.notes.emplace_back(
        "Retrieving up to the cut-off gains the most accuracy on these questions; 0 means that it "
        "never "
        "pays. The two columns after it are held out, with the cut-off fitted on nine tenths.");
  }
  return table;
}

}  // namespace kgprobe
