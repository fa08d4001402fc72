#pragma once

#include <optional>
#include <string_view>

#include "stats/estimate.h"
#include "stats/logistic.h"

namespace kgprobe {

/// One question's features, and whether its context led to consistent correct.
struct Trial {
  std::vector<double> features;
  bool is_success = false;
};

/// How well the features predict success, and which of them do; docs/contexts.md has the method.
struct Attribution {
  /// For each trial, its cross-validation fold, or nothing if it is in the test part.
  std::vector<std::optional<std::size_t>> folds{};
  double inverse_strength = 0;
  std::string_view class_weights{};
  LogisticModel model{};  ///< On standardised features.
  double test_f1 = 0;     ///< Macro-F1.
  double baseline_f1 = 0;
  double p_value = 1;  ///< That guesses in the same proportions would do as well on the test part.
  std::vector<Estimate> importances{};  ///< The mean absolute SHAP values.
};

constexpr std::size_t kLeastTrials = 50;
constexpr std::size_t kLeastInAClass = 10;

/// There must be that many trials, and that many in each class.
Attribution attribute(std::vector<Trial> trials);

}  // namespace kgprobe
