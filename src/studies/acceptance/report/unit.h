#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "analysis/unit.h"
#include "report/table.h"
#include "studies/acceptance/report/question_result.h"

namespace kgprobe {

struct Unit : UnitOf<QuestionResult> {
  BandEdges band_edges{};
  Aggregation aggregation = Aggregation::kMean;
  /// If not, as in the paper, a choice with no evidence is a case with its base probability.
  bool skips_pathless = true;
  std::map<std::string, std::size_t> unmeasured{};  ///< How many more are left out, by reason.
  std::set<Condition> conditions{};

  /// Lists the questions' conditions, and gives each its slot. Throws InputError if all are left
  /// out.
  void prepare(std::size_t resamples);
  std::vector<Condition> conditions_where(
      const std::function<bool(const Condition&)>& is_wanted) const;
  std::vector<Condition> family(std::string_view wanted) const;
  /// How many questions have it, built or not.
  std::size_t count_with(const Condition& condition) const {
    return count([&](auto& one) { return one.find(condition) != nullptr; });
  }
  std::string label_of(const Condition& condition) const {
    return name.labels.condition(condition.name());
  }
  /// Its name, unless it is the mean.
  std::string unusual_aggregation() const;
  /// Its conditions', the base among them, and its retrievers'.
  std::set<std::string> part_names() const;
};

using Units = std::span<const Unit>;

/// Both units, cut down to the questions and the cases that they share. The same question has
/// the same slot in each, so differences between their estimates are paired.
std::array<Unit, 2> common_part(const Unit& first, const Unit& second);

}  // namespace kgprobe
