#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "report/table.h"
#include "stats/bootstrap.h"
#include "studies/acceptance/report/question_result.h"

namespace kgprobe {

/// A lower precision's error against float32. The shares are NaN if it was not measured.
struct PrecisionSummary {
  std::string dtype;
  std::string sentence;
  std::size_t prompts = 0;
  double mean = NAN;
  double largest = NAN;
  double top_changed = NAN;
};

/// The questions that are summarised together: one model with its settings, one data set and one
/// variant. Units are never pooled.
struct Unit {
  UnitName name{};
  /// All that shaped its scores, each value as JSON.
  std::map<std::string, std::string> settings{};
  std::optional<PrecisionSummary> precision{};
  BandEdges band_edges{};
  Aggregation aggregation = Aggregation::kMean;
  /// If not, as in the paper, a choice with no evidence is a case with its base probability.
  bool skips_pathless = true;
  /// For a variant, the place among the units of the one that it varies, if that is there.
  std::optional<std::size_t> original{};

  std::vector<QuestionResult> questions{};
  std::map<std::string, std::size_t> unmeasured{};  ///< How many more are left out, by reason.
  std::set<Condition> conditions{};
  std::shared_ptr<const Resampler> resampler{};

  /// Lists the questions' conditions, and gives each a slot by its id, so that the order of the
  /// records changes no interval.
  void prepare(std::size_t resamples);
  std::vector<Condition> conditions_where(
      const std::function<bool(const Condition&)>& is_wanted) const;
  std::vector<Condition> family(std::string_view wanted) const;
  /// Its name, unless it is the mean.
  std::string unusual_aggregation() const;
  /// A setting's value as text, without JSON's quotes; empty if it has none.
  std::string setting(const std::string& key) const;
};

using Units = std::span<const Unit>;

/// Both units, cut down to the questions and the cases that they share. The same question has
/// the same slot in each, so differences between their estimates are paired.
std::array<Unit, 2> common_part(const Unit& first, const Unit& second);

}  // namespace kgprobe
