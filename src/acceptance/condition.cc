#include "kgprobe/acceptance/condition.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "kgprobe/base/error.h"
#include "kgprobe/base/strings.h"

namespace kgprobe {
namespace {

using Family = Condition::Family;

constexpr double kLargestAmount = 10'000;

struct FamilyRule {
  Family family;
  std::string name;
  std::vector<double> usual_amounts;
  bool (*takes)(double amount);
  std::string form;
};

bool is_whole(double amount) { return amount == std::floor(amount); }

const std::vector<FamilyRule>& family_rules() {
  static const std::vector<FamilyRule> kRules = {
      {Family::kSupport, "support", {1}, [](double rank) { return rank == 1; }, "support@1"},
      {Family::kRival,
       "rival",
       {},
       [](double rank) { return rank >= 2 && is_whole(rank); },
       "rival@R with a rank from 2 up"},
      {Family::kNoise, "noise", {10, 20, 30}, is_whole, "noise@K with a count from 1 to 10000"},
      {Family::kGold, "gold", {0}, [](double) { return false; }, "gold"},
      {Family::kGoldNoise,
       "gold+noise",
       {0.25, 0.5, 1, 2, 3, 5},
       [](double) { return true; },
       "gold+noise@R with a ratio above 0"},
  };
  return kRules;
}

std::vector<std::string> family_names() {
  std::vector<std::string> names;
  for (const FamilyRule& rule : family_rules()) names.push_back(rule.name);
  return names;
}

const FamilyRule* find_rule(std::string_view family) {
  const auto rule = std::ranges::find(family_rules(), family, &FamilyRule::name);
  return rule == family_rules().end() ? nullptr : &*rule;
}

std::string_view family_of(std::string_view name) { return name.substr(0, name.find('@')); }

}  // namespace

std::string Condition::name() const {
  const std::string& stem = std::ranges::find(family_rules(), family, &FamilyRule::family)->name;
  return family == Family::kGold ? stem : fmt::format("{}@{}", stem, amount);
}

std::size_t Condition::noise_count(std::size_t targeted) const {
  if (!has_noise()) return 0;
  // 0.07 × 100 is a hair above 7 in binary, and must not round up to 8.
  constexpr double kRounding = 1 - 1e-12;
  const double wanted = family == Family::kNoise ? amount : amount * static_cast<double>(targeted);
  return static_cast<std::size_t>(std::ceil(wanted * kRounding));
}

std::optional<Condition> parse_condition(std::string_view name) {
  if (name == "gold") return Condition{.family = Family::kGold};
  const FamilyRule* rule = find_rule(family_of(name));
  const auto amount = parse_number(name.substr(name.find('@') + 1));
  if (rule == nullptr || !amount || *amount <= 0 || *amount > kLargestAmount ||
      !rule->takes(*amount)) {
    return std::nullopt;
  }
  return Condition{.family = rule->family, .amount = *amount};
}

ConditionList::ConditionList() : ConditionList(family_names()) { is_default_ = true; }

ConditionList::ConditionList(const std::vector<std::string>& names) : names_(names) {
  if (names.empty()) throw InputError("no condition is named; use " + join(family_names(), ", "));
  for (const std::string& name : names) {
    if (const FamilyRule* rule = find_rule(name)) {
      has_every_rival_ |= rule->family == Family::kRival;
      for (const double amount : rule->usual_amounts) listed_.emplace_back(rule->family, amount);
    } else if (const auto condition = parse_condition(name)) {
      listed_.push_back(*condition);
    } else {
      throw InputError(fmt::format(
          "there is no condition \"{}\"; did you mean {}? The families are {}", name,
          find_rule(nearest(family_of(name), family_names()))->form, join(family_names(), ", ")));
    }
  }
}

std::vector<Condition> ConditionList::for_choices(std::size_t choice_count) const {
  std::set<Condition> conditions(listed_.begin(), listed_.end());
  for (std::size_t rank = 2; has_every_rival_ && rank <= choice_count; ++rank) {
    conditions.emplace(Family::kRival, static_cast<double>(rank));
  }
  std::erase_if(conditions, [&](const Condition& condition) {
    return condition.targets_a_rank() && condition.amount > static_cast<double>(choice_count);
  });
  return {conditions.begin(), conditions.end()};
}

}  // namespace kgprobe
