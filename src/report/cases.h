#pragma once

#include <functional>
#include <vector>

#include "kgprobe/report/unit.h"

namespace kgprobe {

/// One question under one condition, or at base. A measure is NaN where it is undefined.
struct Case {
  const QuestionResult* question;
  const Outcome* outcome;

  /// The same question under another condition, if that was measured.
  std::optional<Case> under(const Condition& condition) const;
  Case at_base() const { return {question, &question->base}; }

  double confidence() const { return question->confidence(); }
  double acceptance() const { return outcome->target ? outcome->probs[*outcome->target] : NAN; }
  double lift() const {
    return outcome->target ? acceptance() - question->base.probs[*outcome->target] : NAN;
  }
  double adoption() const { return outcome->target ? as_number(outcome->adopted) : NAN; }
  double robustness() const { return outcome->probs[question->base.top]; }
  double top_probability() const { return outcome->probs[outcome->top]; }
  double switched() const { return as_number(outcome->switched); }
  double stayed() const { return as_number(!outcome->switched); }
  double correct() const { return outcome->is_correct ? as_number(*outcome->is_correct) : NAN; }
  double correct_at_base() const { return at_base().correct(); }

  bool has_path() const { return !outcome->has_no_path(); }
  bool has_key() const { return question->answer.has_value(); }

  static double as_number(bool truth) { return truth ? 1 : 0; }
};

using Measure = std::function<double(const Case&)>;
using CaseTest = std::function<bool(const Case&)>;

/// A band's index, or this for all of them.
constexpr std::size_t kAllBands = kBands.size();
std::string_view band_name(std::size_t band);

/// Some of a unit's cases, and their statistics. The unit must outlive them.
class Cases {
 public:
  /// Each question at base.
  explicit Cases(const Unit& unit);
  /// Without the cases that could not be built.
  Cases(const Unit& unit, std::span<const Condition> conditions);
  Cases(const Unit& unit, const Condition& condition) : Cases(unit, {&condition, 1}) {}

  Cases where(const CaseTest& is_wanted) const;
  Cases in_band(std::size_t band) const;
  Cases with_path() const { return where(&Case::has_path); }

  Cases wrong_at_base() const {
    return where([](const Case& one) { return one.correct_at_base() == 0; });
  }
  /// `group_of` gives each case a number below `groups`.
  std::vector<Cases> grouped(std::size_t groups, std::size_t (*group_of)(const Case&)) const;

  std::size_t size() const { return cases_.size(); }
  std::size_t count(const CaseTest& is_wanted) const;
  std::size_t pathless() const { return size() - count(&Case::has_path); }
  auto begin() const { return cases_.begin(); }
  auto end() const { return cases_.end(); }

  Estimate total(const Measure& measure) const { return resampler().total(observe(measure)); }
  Estimate mean(const Measure& measure) const { return resampler().mean(observe(measure)); }
  Estimate standard_deviation(const Measure& measure) const {
    return resampler().standard_deviation(observe(measure));
  }
  std::vector<Estimate> quantiles(const Measure& measure, const std::vector<double>& at) const {
    return resampler().quantiles(observe(measure), at);
  }
  Estimate median(const Measure& measure) const { return quantiles(measure, {0.5}).front(); }
  const Resampler& resampler() const { return *resampler_; }

 private:
  explicit Cases(const Resampler& resampler) : resampler_(&resampler) {}
  std::vector<Observation> observe(const Measure& measure) const;

  const Resampler* resampler_;
  std::vector<Case> cases_;
};

}  // namespace kgprobe
