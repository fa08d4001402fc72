#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "base/codec.h"
#include "stats/exact_tests.h"

// KScope's test of what a set of responses shows; docs/kscope.md has its steps.
namespace kgprobe {

/// From best to worst.
enum class Status {
  kConsistentCorrect,
  kConflictingCorrect,
  kAbsent,
  kConflictingWrong,
  kConsistentWrong
};
constexpr auto kStatusNames =
    std::to_array<std::string_view>({"consistent_correct", "conflicting_correct", "absent",
                                     "conflicting_wrong", "consistent_wrong"});
constexpr auto& enumerator_names(Status /*any*/) { return kStatusNames; }

enum class Rule { kStepdown, kSlides, kReleased };
constexpr auto kRuleNames = std::to_array<std::string_view>({"stepdown", "slides", "released"});
constexpr auto& enumerator_names(Rule /*any*/) { return kRuleNames; }

struct StatusOptions {
  Rule rule = Rule::kStepdown;
  double alpha = 0.05;

  bool operator==(const StatusOptions&) const = default;
};

using Counts = std::vector<std::size_t>;

/// One question's responses in one context.
struct Tally {
  Counts counts{};  ///< For each option, or each cluster of open answers.
  std::size_t invalid = 0;
  std::vector<std::size_t> right{};  ///< The options that are correct.
  bool is_open = false;
};

/// Of the steps that were reached.
struct PValues {
  double step1 = 1;
  std::optional<double> step2{};
  std::vector<double> step3{};
  std::optional<double> step4{};  ///< One-sided.

  void keys(auto&& key) {
    key("step1", step1);
    key("step2", step2, Key::kIfSet);
    key("step3", step3, Key::kIfSet);
    key("step4", step4, Key::kIfSet);
  }
};

struct TestResult : PValues {
  Status status = Status::kAbsent;
  std::vector<std::size_t> modes{};  ///< Every option, if absent.
  std::size_t decided_at = 1;
};

/// It remembers its work, so one thread at a time may call it.
class StatusTest {
 public:
  explicit StatusTest(const StatusOptions& options) : options_(options) {}

  TestResult run(const Tally& tally);
  /// Step 1 alone.
  bool is_mostly_invalid(std::size_t invalid, std::size_t responses) const;
  const StatusOptions& options() const { return options_; }

 private:
  using Options = std::vector<std::size_t>;

  /// Steps 2 to 4. Leaves `result.modes` empty for absent knowledge.
  void find_modes(const Counts& counts, bool is_open, TestResult& result);
  /// One round of step 3. False if nothing was dropped.
  bool drop_lowest(const Counts& counts, Options& left, TestResult& result);
  bool drop_by_likelihood(const Counts& counts, Options& left, TestResult& result) const;

  StatusOptions options_;
  UniformTest uniform_;
};

}  // namespace kgprobe
