#include "analysis/cutoff.h"

#include <map>

#include "base/lists.h"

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
std::vector<Step> steps_of(std::span<const RetrievalCase> cases) {
  std::map<double, Step> by_confidence;
  for (const RetrievalCase& one : cases) {
    if (one.gain == 0) continue;
    Step& step = by_confidence[one.confidence];
    step.gain += one.gain;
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

}  // namespace

Estimate retrieval_cutoff(std::span<const RetrievalCase> cases) {
  if (cases.empty()) return {.items = 0};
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

FittedCutoff fit_cutoff(const std::vector<RetrievalCase>& cases, const UnitHead& unit) {
  const std::vector<std::size_t> folds = assign_folds(unit.size, kFolds, 0);
  std::array<double, kFolds> fitted{};
  for (std::size_t fold = 0; fold < kFolds; ++fold) {
    fitted.at(fold) =
        best_cutoff(steps_of(filtered(cases, [&](auto& one) { return folds[one.slot] != fold; })));
  }
  std::vector<Observation> retrieved;
  std::vector<Observation> gained;
  for (const RetrievalCase& one : cases) {
    const bool retrieves = one.confidence <= fitted.at(folds[one.slot]);
    retrieved.push_back({one.slot, retrieves ? 1.0 : 0.0});
    gained.push_back({one.slot, retrieves ? one.gain : 0});
  }
  const double own_gain =
      std::ranges::max(steps_of(cases), {}, &Step::gain).gain / static_cast<double>(cases.size());
  return {.cutoff = retrieval_cutoff(cases),
          .retrieved = unit.resampler->mean(retrieved, kShare),
          .gain = reaching_up_to(unit.resampler->mean(gained, kShareChange), own_gain),
          .own_gain = own_gain};
}

}  // namespace kgprobe
