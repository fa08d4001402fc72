#include "knowledge/condition.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

#include "base/lists.h"
#include "base/strings.h"
#include "knowledge/conditions/kind.h"

namespace kgprobe {
namespace {

using Amount = ConditionKind::Amount;
using Group = ConditionKind::Group;

// In the order of Joining.
constexpr std::array<std::string_view, 4> kJoinings = {"",
                                                       "joined-first:", "joined-last:", "joined:"};

bool takes(Amount kind, double amount) {
  constexpr double kLargest = 10'000;
  if (kind == Amount::kNothing || amount <= 0 || amount > kLargest) return false;
  if (kind == Amount::kRatio) return true;
  if (kind == Amount::kTopRank) return amount == 1;
  return amount == std::floor(amount) && (kind != Amount::kRivalRank || amount >= 2);
}

std::optional<Condition> parse_family_and_amount(std::string_view name) {
  const std::size_t at = name.find('@');
  const auto kind = std::ranges::find(condition_kinds(), name.substr(0, at), &ConditionKind::name);
  if (kind == condition_kinds().end()) return std::nullopt;
  Condition condition{.kind = static_cast<std::size_t>(kind - condition_kinds().begin())};
  if (at == std::string_view::npos) return condition;
  condition.amount = parse_number(name.substr(at + 1)).value_or(0);
  return takes(kind->amount, condition.amount) ? std::optional(condition) : std::nullopt;
}

}  // namespace

std::string Condition::name() const {
  const std::string prefix =
      retriever.empty() ? std::string(name_of(joining, kJoinings)) : retriever + ':';
  return fmt::format("{}{}{}{}", framing.empty() ? "" : framing + ':', prefix, family(),
                     amount == 0 ? "" : fmt::format("@{}", amount));
}

std::string Condition::in_words() const {
  constexpr std::array kJoined = {"", ", first in one prompt", ", last in one prompt",
                                  ", in one prompt"};
  return fmt::format(fmt::runtime(kind_of(*this).words), fmt::arg("n", amount),
                     fmt::arg("nth", ordinal(static_cast<std::size_t>(amount))),
                     fmt::arg("s", amount == 1 ? "" : "s")) +
         kJoined.at(static_cast<std::size_t>(joining));
}

std::string_view Condition::family() const { return kind_of(*this).name; }

bool Condition::is_from_paper() const {
  return is_plain() && kind_of(*this).group == Group::kPaper;
}

bool Condition::is_control() const { return is_plain() && kind_of(*this).group == Group::kControl; }

bool Condition::has_retriever() const {
  return kind_of(*this).group == Group::kRetrieval || kind_of(*this).group == Group::kAroundGold;
}

bool Condition::is_retrieval() const {
  return kind_of(*this).group == Group::kRetrieval && !is_swapped();
}

bool Condition::is_passage_control() const {
  return plants_an_answer() || kind_of(*this).group == Group::kAroundGold;
}

bool Condition::targets_a_rank() const { return kind_of(*this).takes_rank(); }
bool Condition::targets_the_answer() const {
  return kind_of(*this).has(ConditionKind::kTargetsAnswer);
}
bool Condition::has_noise() const { return kind_of(*this).has(ConditionKind::kHasNoise); }

std::size_t Condition::noise_count(std::size_t targeted) const {
  if (!has_noise()) return 0;
  // 0.07 × 100 is a hair above 7 in binary, and must not round up to 8.
  constexpr double kRounding = 1 - 1e-12;
  const bool is_ratio = kind_of(*this).amount == Amount::kRatio;
  const double wanted = is_ratio ? amount * static_cast<double>(targeted) : amount;
  return static_cast<std::size_t>(std::ceil(wanted * kRounding));
}

Condition make_condition(std::string_view family, double amount) {
  auto condition = parse_family_and_amount(family);
  if (!condition) throw std::logic_error(fmt::format("there is no family {}", family));
  condition->amount = amount;
  return *condition;
}

Condition evidence_for_rank(std::size_t rank) {
  return make_condition(rank == 1 ? "support" : "rival", static_cast<double>(rank));
}

std::optional<Condition> parse_condition_pattern(std::string_view name) {
  // A retriever's name may hold colons. With none, this is 0.
  const std::size_t start = name.rfind(':') + 1;
  auto condition = parse_family_and_amount(name.substr(start));
  if (!condition || start == 0) return condition;
  if (condition->has_retriever()) {
    condition->retriever = name.substr(0, start - 1);
    return condition;
  }
  std::string_view prefix = name.substr(0, start);
  if (!prefix.starts_with("joined") && !prefix.starts_with(':')) {
    condition->framing = prefix.substr(0, prefix.find(':'));
    prefix.remove_prefix(condition->framing.size() + 1);
    if (prefix.empty()) return condition;
  }
  const auto* const joining = std::ranges::find(kJoinings, prefix);
  if (joining == kJoinings.end() || condition->is_passage_control()) return std::nullopt;
  condition->joining = static_cast<Joining>(joining - kJoinings.begin());
  // Only a mixture has a first and a last.
  const bool is_mixture = condition->has_noise() && condition->has_target();
  return is_mixture || condition->joining == Joining::kShuffled ? condition : std::nullopt;
}

std::optional<Condition> parse_condition(std::string_view name) {
  auto condition = parse_condition_pattern(name);
  if (!condition) return std::nullopt;
  const bool lacks_amount =
      condition->amount == 0 && kind_of(*condition).amount != Amount::kNothing;
  const bool lacks_retriever = condition->has_retriever() && condition->retriever.empty();
  return lacks_amount || lacks_retriever ? std::nullopt : condition;
}

}  // namespace kgprobe
