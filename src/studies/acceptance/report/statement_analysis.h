#pragma once

#include <set>
#include <span>

#include "studies/acceptance/report/question_result.h"

// What is computed from one question's statement scores.
namespace kgprobe {

/// One distribution from the `drawn` statements, of which there is at least one. With a
/// `noise_share`, the noise together has that weight, however much of it was drawn.
std::vector<double> aggregate(std::span<const ScoredStatement> statements,
                              std::span<const std::size_t> drawn, Aggregation aggregation,
                              std::optional<double> noise_share);

/// The features' values point into `names`.
std::vector<FeatureMeans> means_by_feature(const QuestionDetail& detail,
                                           std::set<std::string>& names);

/// As QuestionResult::conflict.
double largest_conflict(const QuestionDetail& detail);

}  // namespace kgprobe
