#include "studies/acceptance/report/unit.h"

#include <algorithm>

#include "base/enum_names.h"
#include "base/strings.h"
#include "kgprobe/base/json.h"

namespace kgprobe {
namespace {

Unit part_in(const Unit& unit, const Unit& other) {
  std::map<std::string_view, const QuestionResult*> others;
  for (const QuestionResult& question : other.questions) others[question.id] = &question;
  Unit part{.name = unit.name,
            .settings = unit.settings,
            .precision = unit.precision,
            .band_edges = unit.band_edges,
            .aggregation = unit.aggregation,
            .skips_pathless = unit.skips_pathless};
  for (const QuestionResult& question : unit.questions) {
    const auto found = others.find(question.id);
    if (found == others.end()) continue;
    std::erase_if(part.questions.emplace_back(question).outcomes, [&](const Outcome& outcome) {
      const Outcome* twin = found->second->find(*outcome.condition);
      return twin == nullptr || twin->unbuilt != nullptr || outcome.unbuilt != nullptr ||
             (unit.skips_pathless && twin->has_no_path() != outcome.has_no_path());
    });
  }

  part.prepare(unit.resampler->resamples());
  return part;
}

}  // namespace

void Unit::prepare(std::size_t resamples) {
  std::ranges::sort(questions, {}, &QuestionResult::id);
  std::set<const Condition*> found;
  for (std::size_t slot = 0; slot < questions.size(); ++slot) {
    questions[slot].slot = slot;
    for (const Outcome& outcome : questions[slot].outcomes) found.insert(outcome.condition);
  }
  for (const Condition* condition : found) conditions.insert(*condition);
  // A fixed seed, so that the same records always give the same report.
  resampler = std::make_shared<Resampler>(questions.size(), resamples, 0);
}

std::vector<Condition> Unit::conditions_where(
    const std::function<bool(const Condition&)>& is_wanted) const {
  std::vector<Condition> found;
  std::ranges::copy_if(conditions, std::back_inserter(found), is_wanted);
  return found;
}

std::vector<Condition> Unit::family(std::string_view wanted) const {
  return conditions_where([&](const Condition& condition) { return condition.is(wanted); });
}

std::string Unit::unusual_aggregation() const {
  return aggregation == Aggregation::kMean ? ""
                                           : std::string(name_of(aggregation, kAggregationNames));
}

std::string Unit::setting(const std::string& key) const {
  const auto found = settings.find(key);
  if (found == settings.end()) return "";
  return found->second.starts_with('"') ? Json::parse(found->second).get<std::string>()
                                        : found->second;
}

std::array<Unit, 2> common_part(const Unit& first, const Unit& second) {
  return {part_in(first, second), part_in(second, first)};
}

}  // namespace kgprobe
