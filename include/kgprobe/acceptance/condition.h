#pragma once

#include <compare>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kgprobe {

/// A set of statements to put to a question, such as "rival@2". Conditions sort as tables list
/// them.
struct Condition {
  enum class Family { kSupport, kRival, kNoise, kGold, kGoldNoise };

  Family family = Family::kSupport;
  /// The target's base rank, the number of noise statements, or their ratio to the gold ones.
  double amount = 0;

  auto operator<=>(const Condition&) const = default;

  std::string name() const;
  bool targets_a_rank() const { return family == Family::kSupport || family == Family::kRival; }
  bool targets_the_answer() const {
    return family == Family::kGold || family == Family::kGoldNoise;
  }
  bool has_noise() const { return family == Family::kNoise || family == Family::kGoldNoise; }
  /// How many noise statements go with that many targeted ones.
  std::size_t noise_count(std::size_t targeted) const;
};

/// Nothing unless the name is one condition's, in full.
std::optional<Condition> parse_condition(std::string_view name);

/// The conditions that a user asked for.
class ConditionList {
 public:
  /// Every family's usual members.
  ConditionList();
  /// Takes conditions and bare families. Throws InputError for any other name.
  explicit ConditionList(const std::vector<std::string>& names);

  /// In order. Ranks beyond the last choice are left out.
  std::vector<Condition> for_choices(std::size_t choice_count) const;

  bool is_default() const { return is_default_; }
  const std::vector<std::string>& names() const { return names_; }

 private:
  std::vector<std::string> names_;
  std::vector<Condition> listed_;
  bool has_every_rival_ = false;
  bool is_default_ = false;
};

}  // namespace kgprobe
