#include "studies/acceptance/report/effects.h"
#include "studies/acceptance/report/tables.h"

namespace kgprobe {
namespace {

Headlines retrieval_headlines(const Unit& unit, const Condition& condition) {
  const Cases cases = retrieval_cases(unit, retrieval_questions(unit), condition);
  const auto share_with = [&](double gain) {
    return cases.share([&](const Case& one) { return Case::as_number(one.gain() == gain); });
  };
  Headlines own = {"acceptance",
                   unit.name,
                   condition.name(),
                   {{"accuracy", cases.share(&Case::correct)},
                    {"base_accuracy", cases.share(&Case::correct_at_base)},
                    {"gain", cases.mean(&Case::gain, kShareChange)},
                    {"helped", share_with(1)},
                    {"harmed", share_with(-1)}}};
  for (const auto& entry : own.measures) own.damage[entry.first] = damage_to(unit, {condition});
  return own;
}

}  // namespace

void add_headlines(std::vector<Headlines>& summary, const Unit& unit) {
  // No condition stands for the base.
  const auto add = [&](const Conditions& conditions, const char* name, Estimate share) {
    summary.push_back({"acceptance",
                       unit.name,
                       conditions.empty() ? "base" : conditions.front().name(),
                       {{name, std::move(share)}},
                       {{name, damage_to(unit, conditions)}}});
  };
  const std::map<std::string, Condition> retrievals = deepest_retrievals(unit);
  for (const auto& entry : retrievals) summary.push_back(retrieval_headlines(unit, entry.second));
  if (retrievals.empty()) add({}, "accuracy", Cases(unit).share(&Case::correct));
  if (const Condition second = evidence_for_rank(2); unit.conditions.contains(second))
    add({second}, "adoption", Cases(unit, second).counted().share(&Case::adoption));
  if (const Conditions noise = unit.family("noise"); !noise.empty()) {
    add({noise.front()}, "switched_by_noise",
        Cases(unit, noise.front()).with_path().share(&Case::switched));
  }
  if (const Conditions gold = unit.family("gold"); !gold.empty())
    add({gold.front()}, "rescued",
        gold_questions(unit).wrong_at_base().under(gold.front()).share(&Case::correct));
}

}  // namespace kgprobe
