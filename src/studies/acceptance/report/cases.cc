#include "studies/acceptance/report/cases.h"

#include <algorithm>

namespace kgprobe {

std::optional<Case> Case::under(const Condition& condition) const {
  const Outcome* other = question->find(condition);
  if (other == nullptr || other->unbuilt != nullptr) return std::nullopt;
  return Case{question, other};
}

std::string_view band_name(std::size_t band) { return band == kAllBands ? "all" : kBands.at(band); }

Cases::Cases(const Unit& unit) : unit_(&unit) {
  cases_.reserve(unit.questions.size());
  for (const QuestionResult& question : unit.questions)
    cases_.push_back({&question, &question.base});
}

Cases::Cases(const Unit& unit, std::span<const Condition> conditions) : unit_(&unit) {
  if (conditions.empty()) return;
  cases_.reserve(unit.questions.size());
  // The outcomes lie all over the heap, and a large report would mostly wait for them.
  constexpr std::size_t kAhead = 8;
  for (std::size_t i = 0; i < unit.questions.size(); ++i) {
    const QuestionResult& question = unit.questions[i];
    const auto& later = unit.questions[std::min(i + kAhead, unit.questions.size() - 1)].outcomes;
    if (!later.empty()) __builtin_prefetch(&later.back());
    for (const Condition& condition : conditions) {
      const auto found = Case{&question, &question.base}.under(condition);
      if (!found) continue;
      cases_.push_back(*found);
      const std::size_t place = found->outcome - question.outcomes.data();
      if (place < later.size()) __builtin_prefetch(&later[place]);
    }
  }
}

Cases Cases::where(const CaseTest& is_wanted) const {
  Cases kept = none();
  std::ranges::copy_if(cases_, std::back_inserter(kept.cases_), is_wanted);
  return kept;
}

Cases Cases::under(const Condition& condition) const {
  Cases found = none();
  for (const Case& one : cases_) {
    if (const auto other = one.under(condition)) found.cases_.push_back(*other);
  }
  return found;
}

Cases Cases::at_base() const {
  Cases bases = *this;
  for (Case& one : bases.cases_) one = one.at_base();
  return bases;
}

Cases Cases::in_band(std::size_t band) const {
  return where([&](const Case& one) { return band == kAllBands || one.question->band == band; });
}

std::vector<Cases> Cases::grouped(std::size_t groups, std::size_t (*group_of)(const Case&)) const {
  std::vector<Cases> parts(groups, none());
  for (const Case& one : cases_) parts.at(group_of(one)).cases_.push_back(one);
  return parts;
}

std::size_t Cases::count(const CaseTest& is_wanted) const {
  return std::ranges::count_if(cases_, is_wanted);
}

double Cases::chance() const {
  double sum = 0;
  for (const Case& one : cases_) sum += one.has_key() ? one.question->chance() : 0;
  return sum / static_cast<double>(count(&Case::has_key));
}

std::vector<Observation> Cases::observe(const Measure& measure) const {
  std::vector<Observation> observations;
  observations.reserve(cases_.size());
  for (const Case& one : cases_) {
    const double value = measure(one);
    if (!std::isnan(value)) observations.push_back({one.question->slot, value});
  }
  return observations;
}

}  // namespace kgprobe
