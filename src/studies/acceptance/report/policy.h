#pragma once

#include <vector>

#include "studies/acceptance/report/unit.h"

namespace kgprobe {

/// When to add evidence, and for which choices. It looks at the base distribution alone.
struct PolicyRule {
  double threshold = 0;              ///< Only a question with less confidence gets evidence.
  std::vector<std::size_t> ranks{};  ///< The base ranks whose evidence it gets.
};

/// Without its text.
Prediction follow_rule(const QuestionResult& question, const PolicyRule& rule);

struct PolicyComparison {
  Table table;
  std::vector<PolicyRule> rules;  ///< For each unit, fitted on all its questions.
};

/// Compares never adding evidence, always adding it, the paper's rule and a fitted one, which is
/// judged on questions that it was not fitted on. Throws InputError if a unit lacks the evidence
/// for some rank, or has too few answer keys.
PolicyComparison compare_policies(Units units, std::uint64_t seed);

}  // namespace kgprobe
