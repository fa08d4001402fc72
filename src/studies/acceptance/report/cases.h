#pragma once

#include <functional>
#include <vector>

#include "studies/acceptance/report/unit.h"

namespace kgprobe {

using Conditions = std::vector<Condition>;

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

  /// 1 if the condition mended the answer, and -1 if it broke it.
  double gain() const { return correct() - correct_at_base(); }
  double helped() const { return std::max(gain(), 0.0); }
  double harmed() const { return std::max(-gain(), 0.0); }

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
  /// Those that acceptance, lift, adoption and switching are measured on, by the unit's rule.
  Cases counted() const { return unit_->skips_pathless ? with_path() : *this; }
  /// The same questions under that condition, where it was measured.
  Cases under(const Condition& condition) const;
  Cases at_base() const;

  Cases wrong_at_base() const {
    return where([](const Case& one) { return one.correct_at_base() == 0; });
  }
  /// `group_of` gives each case a number below `groups`.
  std::vector<Cases> grouped(std::size_t groups, std::size_t (*group_of)(const Case&)) const;

  const Unit& unit() const { return *unit_; }
  std::size_t size() const { return cases_.size(); }
  std::size_t count(const CaseTest& is_wanted) const;
  std::size_t pathless() const { return size() - count(&Case::has_path); }
  auto begin() const { return cases_.begin(); }
  auto end() const { return cases_.end(); }

  Estimate mean(const Measure& measure, const Scale& scale) const {
    return unit_->resampler->mean(observe(measure), scale);
  }
  Estimate share(const Measure& measure) const { return mean(measure, kShare); }
  std::vector<Estimate> quantiles(const Measure& measure, const Scale& scale,
                                  const std::vector<double>& at) const {
    return unit_->resampler->quantiles(observe(measure), scale, at);
  }
  Estimate median(const Measure& measure, const Scale& scale) const {
    return quantiles(measure, scale, {0.5}).front();
  }
  /// The accuracy of guessing, on those with an answer key.
  double chance() const;

 private:
  Cases none() const { return {*unit_, std::span<const Condition>()}; }
  std::vector<Observation> observe(const Measure& measure) const;

  const Unit* unit_;
  std::vector<Case> cases_;
};

// The questions on which conditions are compared. Tables, figures, claims and findings all take
// them from here, so that one quantity has one value.
/// At base, those on which the two are compared. A retriever that found nothing counts.
Cases paired_questions(const Unit& unit, const Condition& first, const Condition& second);

/// Those that have every one of the conditions, at base.
Cases questions_with(const Unit& unit, const Conditions& conditions);
/// Of those, the ones that have statements in each.
Cases with_statements(const Cases& questions, const Conditions& conditions);

Cases noise_questions(const Unit& unit);
Cases gold_questions(const Unit& unit);

/// The keyed questions that have every retrieval. Nothing if that would cost one of them over half
/// of its own; each then stands alone.
std::optional<Cases> retrieval_questions(const Unit& unit);
Cases retrieval_cases(const Unit& unit, const std::optional<Cases>& common,
                      const Condition& condition);

/// The ones that the condition's own table has.
Cases tabled_cases(const Unit& unit, const Condition& condition);
/// Notes how many questions have only some of the conditions, if any do.
void note_incomplete(TableSection& section, const Unit& unit, const Conditions& conditions);

/// Says so if too many questions, or cases of the conditions, were lost or mismeasured for a
/// finding.
std::string damage_to(const Unit& unit, const Conditions& conditions);

}  // namespace kgprobe
