#include "studies/acceptance/report/unit.h"

#include <algorithm>

#include "base/lists.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

Unit part_in(const Unit& unit, const Unit& other) {
  Unit part;
  static_cast<UnitHead&>(part) = unit;
  part.original.reset();
  part.band_edges = unit.band_edges;
  part.aggregation = unit.aggregation;
  part.skips_pathless = unit.skips_pathless;
  for (const QuestionResult& question : unit.questions) {
    const QuestionResult* same = other.find(question.id);
    if (same == nullptr) continue;
    std::erase_if(part.questions.emplace_back(question).outcomes, [&](const Outcome& outcome) {
      const Outcome* twin = same->find(*outcome.condition);
      return twin == nullptr || twin->unbuilt != nullptr || outcome.unbuilt != nullptr ||
             (unit.skips_pathless && twin->has_no_path() != outcome.has_no_path());
    });
  }

  part.prepare(unit.resampler->resamples());
  return part;
}

}  // namespace

void Unit::prepare(std::size_t resamples) {
  if (questions.empty() && !unmeasured.empty()) {
    throw InputError("no question can be measured for " + name.heading() + ", since " +
                     unmeasured.begin()->first);
  }
  sort_and_resample(resamples);
  std::set<const Condition*> found;
  for (std::size_t slot = 0; slot < questions.size(); ++slot) {
    questions[slot].slot = slot;
    for (const Outcome& outcome : questions[slot].outcomes) found.insert(outcome.condition);
  }
  for (const Condition* condition : found) conditions.insert(*condition);
}

std::vector<Condition> Unit::conditions_where(
    const std::function<bool(const Condition&)>& is_wanted) const {
  return filtered(conditions, is_wanted);
}

std::vector<Condition> Unit::family(std::string_view wanted) const {
  return conditions_where([&](const Condition& condition) { return condition.is(wanted); });
}

std::string Unit::unusual_aggregation() const {
  return aggregation == Aggregation::kMean ? ""
                                           : std::string(name_of(aggregation, kAggregationNames));
}

std::set<std::string> Unit::part_names() const {
  std::set<std::string> all = {"base"};
  for (const Condition& condition : conditions) all.insert({condition.name(), condition.retriever});
  all.erase("");
  return all;
}

std::array<Unit, 2> common_part(const Unit& first, const Unit& second) {
  return {part_in(first, second), part_in(second, first)};
}

}  // namespace kgprobe
