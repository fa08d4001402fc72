#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "knowledge/condition.h"
#include "knowledge/conditions/material.h"

namespace kgprobe {

/// A condition's own statements for one question. The planner adds any noise.
struct BuiltStatements {
  std::vector<Statement> statements{};
  std::size_t left_out = 0;   ///< By `max_statements`, or for passages by the model's window.
  std::size_t unmatched = 0;  ///< Real statements for which a control has none.
  std::string unbuilt{};      ///< Why there are none, if there should be some.
  // The places of the first passages that are gold, and that state a counter answer.
  std::size_t first_gold = SIZE_MAX;
  std::size_t first_counter = SIZE_MAX;
};

/// `target` is the choice that the condition is for, if it has one.
using BuildStatements = BuiltStatements(QuestionMaterial& material, const Condition& condition,
                                        std::size_t target);

struct ConditionKind {
  enum class Group { kPaper, kControl, kRetrieval, kAroundGold, kEcho };
  /// What follows the @ in its name.
  enum class Amount { kNothing, kTopRank, kRivalRank, kAnyRank, kCount, kRatio };
  enum Trait : unsigned {
    kTargetsAnswer = 1U << 0U,
    kHasNoise = 1U << 1U,
    kIgnoresTolerance = 1U << 2U,
  };

  std::string name;
  /// For readers. Its amount is {n}, or {nth} as an ordinal, and {s} makes a noun agree with it.
  std::string words;
  Group group;
  Amount amount;
  std::vector<double> usual_amounts;  ///< Unused for ranks, which are all usual.
  std::string statement_kind;
  BuildStatements* build;  ///< Null if it has only noise.
  unsigned traits = 0;

  bool has(Trait trait) const { return (traits & trait) != 0; }
  bool takes_rank() const {
    return amount == Amount::kTopRank || amount == Amount::kRivalRank || amount == Amount::kAnyRank;
  }
};

const std::vector<ConditionKind>& condition_kinds();
inline const ConditionKind& kind_of(const Condition& condition) {
  return condition_kinds()[condition.kind];
}

/// A name that may lack its amount or its retriever: the amount is then 0.
std::optional<Condition> parse_condition_pattern(std::string_view name);

BuildStatements build_evidence, build_mention, build_detour, build_corrupt, build_near_miss,
    build_empty, build_passages, build_around_gold, build_echo;

/// A control with a statement for each real one for which `twin_of` gives one.
BuiltStatements match_evidence(
    const ChoiceEvidence& real, std::string_view reason_for_none,
    const std::function<std::optional<Statement>(const Statement&)>& twin_of);

struct JoinedStatements {
  std::string text{};
  std::size_t parts = 0;  ///< 0 if not even the least fits.
};

/// As many of a condition's statements as `fits` allows, whole, from the start of each list and in
/// the condition's ratio.
JoinedStatements join_statements(const QuestionMaterial& material, const Condition& condition,
                                 std::span<const Statement> own, std::span<const Statement> noise,
                                 const std::function<bool(const std::string&)>& fits);

}  // namespace kgprobe
