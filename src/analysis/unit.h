#pragma once

#include <memory>
#include <set>

#include "model/precision_error.h"
#include "report/table.h"
#include "stats/bootstrap.h"

namespace kgprobe {

/// With sorted keys, since tools such as jq reorder them. They have a "name".
using UnitSettings = nlohmann::json;

/// Of the questions that are summarised together: one model with its settings, one data set and one
/// variant. Units are never pooled.
struct UnitHead {
  UnitName name{};
  std::string model{};  ///< Its bare name.
  UnitSettings settings = UnitSettings::object();
  PrecisionError precision{};
  std::string graph{};  ///< As its run named it; empty if that is not known.
  /// For a variant, the place among the units of the one that it varies, if that is there.
  std::optional<std::size_t> original{};
  std::shared_ptr<const Resampler> resampler{};
  std::size_t size = 0;  ///< How many questions it has.

  /// A setting's value as text, without JSON's quotes; empty if it has none.
  std::string setting(const std::string& key) const;
  bool is_inexact() const { return is_lower_precision(setting("dtype")); }
  std::string precision_note() const { return precision.describe(setting("dtype")); }
  /// An empty one.
  TableSection section() const { return {.unit = name, .is_variant = original.has_value()}; }
  /// Its model's, with and without its settings, and its variant's or else "original".
  std::set<std::string> names() const;
  /// For a table of two columns.
  std::vector<Row> setting_rows() const;
};

template <typename Question>
struct UnitOf : UnitHead {
  std::vector<Question> questions{};

  /// By id and with a fixed seed, so that the same records in any order give the same report.
  void sort_and_resample(std::size_t resamples) {
    std::ranges::sort(questions, {}, &Question::id);
    size = questions.size();
    resampler = std::make_shared<Resampler>(size, resamples, 0);
  }
  /// Null if it has none of that id.
  const Question* find(const std::string& id) const {
    const auto found = std::ranges::lower_bound(questions, id, {}, &Question::id);
    return found != questions.end() && found->id == id ? &*found : nullptr;
  }
  std::size_t count(const std::function<bool(const Question&)>& is_wanted) const {
    return std::ranges::count_if(questions, is_wanted);
  }
  /// Over the questions for which it is not NaN; `items` is their number.
  Estimate mean(const std::function<double(const Question&)>& measure, const Scale& scale) const {
    std::vector<Observation> observations;
    for (std::size_t i = 0; i < questions.size(); ++i) {
      if (const double value = measure(questions[i]); !std::isnan(value))
        observations.push_back({i, value});
    }
    return resampler->mean(observations, scale);
  }
};

}  // namespace kgprobe
