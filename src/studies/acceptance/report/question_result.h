#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/question_digest.h"
#include "knowledge/condition.h"
#include "studies/acceptance/fields.h"

namespace kgprobe {

/// How a condition's statements make one distribution; docs/report.md defines them.
enum class Aggregation { kMean, kLogprob, kProduct, kWeighted };
constexpr auto kAggregationNames =
    std::to_array<std::string_view>({"mean", "logprob", "product", "weighted"});

/// What a report can change without a model.
struct Reanalysis {
  std::optional<BandEdges> band_edges{};  ///< By default each record keeps its band.
  Aggregation aggregation = Aggregation::kMean;
};

/// What one condition did to one question. Choices with the same text count as one for `adopted`,
/// `switched` and `is_correct`. Its pointers last as long as the reader that made it.
struct Outcome {
  const Condition* condition = nullptr;  ///< Null for the base.
  const std::string* unbuilt = nullptr;  ///< If set, why nothing below was measured.
  std::vector<double> probs{};
  std::optional<std::uint32_t> target{};
  std::uint32_t top = 0;
  std::uint32_t count = 0;
  std::uint32_t total = 0;
  std::uint32_t parts = 0;      ///< The statements or passages in a joined prompt.
  double standard_error = NAN;  ///< Under a tolerance, as is the next.
  float error_bound = NAN;
  bool adopted = false;   ///< The target is now the top choice.
  bool switched = false;  ///< The top choice has changed.
  std::optional<bool> is_correct{};
  bool lacks_noise = false;
  bool is_partly_matched = false;  ///< A control with no twin for some real statements.
  bool is_cut = false;             ///< Joined, without some statements that were beyond the window.
  /// The most that a probability can be off, where a chat server did not list some letter.
  float unlisted_bound = 0;

  bool has_no_path() const { return condition != nullptr && count == 0 && unbuilt == nullptr; }
  bool is_sampled() const { return total > count; }
};

/// The means over one question's rival statements that share a feature.
struct FeatureMeans {
  enum class Feature { kRelation, kLength, kWeight };

  Feature feature = Feature::kRelation;
  const std::string* value = nullptr;
  double acceptance = 0;
  double lift = 0;
  double adoption = 0;
};

/// Evidence is contradictory if one statement raises a choice by this much and another lowers it.
constexpr double kContradiction = 0.1;

/// What identifies the base's top choice among a question's variants.
struct TopChoice {
  std::optional<std::size_t> original_index{};  ///< Before any rotation, if that is known.
  std::uint64_t text = 0;                       ///< A hash; 0 if the record has no texts.
  std::uint64_t all_texts = 0;                  ///< The same of the choices, in any order.
};

struct QuestionResult {
  std::string id{};
  std::size_t slot = 0;  ///< Its item in its unit's resampler.
  std::size_t band = 0;  ///< An index into kBands.
  std::optional<std::size_t> answer{};
  std::vector<std::vector<std::size_t>> twins{};
  std::vector<std::size_t> ranking{};
  Outcome base{};
  std::vector<Outcome> outcomes{};  ///< In the order of their conditions.
  std::vector<FeatureMeans> features{};
  /// Over its choices, the most that one statement raised a choice and another lowered it. NaN if
  /// none has two statements.
  double conflict = NAN;
  TopChoice top_choice{};
  QuestionDigest digest{};
  bool has_unknown_tokens = false;
  // Statements that are no path of a graph.
  bool has_own_evidence = false;
  bool has_own_noise = false;

  double confidence() const { return base.probs[base.top]; }
  /// How often a guess would be right; NaN with no answer key.
  double chance() const;
  /// Whether they are one choice, or twins.
  bool is_same(std::size_t one, std::size_t other) const;
  /// Null if it lacks the condition.
  const Outcome* find(const Condition& condition) const;
};

/// A question's result with its statements and its texts, where the record has them.
struct QuestionDetail {
  QuestionResult result{};
  std::string question{};
  std::vector<std::string> choices{};
  std::vector<ScoredStatement> statements{};
  std::vector<std::vector<std::size_t>> statements_of{};  ///< For each of the result's outcomes.
};

}  // namespace kgprobe
