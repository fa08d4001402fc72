#include "knowledge/condition_list.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/lists.h"
#include "base/strings.h"
#include "kgprobe/base/error.h"
#include "knowledge/conditions/kind.h"

namespace kgprobe {
namespace {

using Amount = ConditionKind::Amount;
using Group = ConditionKind::Group;
using Names = std::vector<std::string>;

Names families_in(Group group) {
  Names names;
  for (const ConditionKind& kind : condition_kinds()) {
    if (kind.group == group) names.push_back(kind.name);
  }
  return names;
}

const std::map<std::string, Names, std::less<>>& named_groups() {
  static const std::map<std::string, Names, std::less<>> kGroups = {
      {"paper", families_in(Group::kPaper)},
      {"controls", families_in(Group::kControl)},
      {"swapped", {}},
      {"rag", {"top", "gold-alone", "gold-at@1", "gold-last", "no-gold", "swapped", "echo"}},
      {"joined",
       {"joined:gold", "joined:gold+noise", "joined-first:gold+noise", "joined-last:gold+noise"}}};
  return kGroups;
}

Names known_names() {
  Names names = mapped(condition_kinds(), &ConditionKind::name);
  for (const auto& entry : named_groups()) names.push_back(entry.first);
  return names;
}

std::string form_of(const std::string& name) {
  // In the order of Amount.
  constexpr auto kForms = std::to_array<std::string_view>(
      {"", "@1", "@R with a rank from 2 up", "@R with a rank from 1 up",
       "@K with a count from 1 to 10000", "@R with a ratio above 0"});
  const auto kind = std::ranges::find(condition_kinds(), name, &ConditionKind::name);
  return kind == condition_kinds().end() ? name : name + std::string(name_of(kind->amount, kForms));
}

bool is_for_choices(const Condition& one) {
  return !one.has_retriever() && !one.is_passage_control();
}

[[noreturn]] void reject_name(std::string_view name) {
  const std::string_view own = name.substr(name.rfind(':') + 1);
  throw InputError(fmt::format(
      "there is no condition \"{}\"; did you mean {}? The families and groups are {}{}", name,
      form_of(nearest(own.substr(0, own.find('@')), known_names())), join(known_names(), ", "),
      own == name
          ? ""
          : ". A retriever's name goes before :top, :no-gold or :gold-…, joined: before any other "
            "family, "
            "joined-first: or joined-last: before gold+noise, and one of `framings` before any"));
}

// "rumour:top" and "rumour:bm25:top" were read as retrievers' names.
void find_framing(Condition& condition, const Framings& framings) {
  if (const auto own = framing_in(condition.retriever + ':', framings); own != framings.end()) {
    condition.framing = own->first;
    condition.retriever.erase(0, own->first.size() + 1);
  }
  if (!condition.framing.empty() && !framings.contains(condition.framing))
    reject_name(condition.name());
}

// One that names no retriever is for each, but swapped passages are only taken from the top.
std::set<Condition> for_retrievers(Condition condition, const Names& retrievers, bool swaps) {
  const std::string named = condition.retriever;
  std::set<Condition> each;
  if (!named.empty() && !condition.is_swapped()) each.insert(condition);
  for (const std::string& retriever : retrievers) {
    condition.retriever = retriever;
    if (condition.is_swapped() && condition.family() != "top") continue;
    if (named.empty() || retriever == named || (swaps && retriever == named + kSwappedSuffix))
      each.insert(condition);
  }
  return each;
}

}  // namespace

ConditionList::ConditionList() : ConditionList({"paper", "top"}) { is_default_ = true; }

ConditionList::ConditionList(const Names& names) : names_(names) {
  if (names.empty()) throw InputError("no condition is named; use " + join(known_names(), ", "));
  for (const std::string& name : names) add(name);
  if (swaps_ && std::ranges::none_of(listed_, &Condition::is_retrieval)) add("top");
}

ConditionList ConditionList::on_passages() const {
  ConditionList own = is_default_ ? ConditionList(Names{"rag"}) : *this;
  own.is_default_ = is_default_;
  own.at_every_rank_.clear();
  std::erase_if(own.listed_, is_for_choices);
  return own;
}

void ConditionList::add(std::string_view name) {
  swaps_ |= name == "swapped";
  if (const auto group = named_groups().find(name); group != named_groups().end()) {
    for (const std::string& member_name : group->second) add(member_name);
    return;
  }
  auto condition = parse_condition_pattern(name);
  if (!condition) reject_name(name);
  const ConditionKind& kind = kind_of(*condition);
  if (condition->amount != 0) {
    listed_.push_back(*condition);
  } else if (kind.takes_rank()) {
    condition->amount = kind.amount == Amount::kRivalRank ? 2 : 1;
    (kind.amount == Amount::kTopRank ? listed_ : at_every_rank_).push_back(*condition);
  } else {
    for (const double amount : kind.usual_amounts) listed_.emplace_back(*condition).amount = amount;
  }
}

void ConditionList::apply(const Framings& framings) {
  Framings unused = framings;
  for (std::vector<Condition>* list : {&listed_, &at_every_rank_}) {
    for (Condition& condition : *list) find_framing(condition, framings);
    for (Condition plain : std::vector(*list)) {
      if (unused.erase(plain.framing); plain.framing.empty()) continue;
      plain.framing.clear();
      list->push_back(std::move(plain));
    }
  }
  for (const auto& [name, text] : unused) {
    const std::size_t before = listed_.size() + at_every_rank_.size();
    for (std::vector<Condition>* list : {&listed_, &at_every_rank_}) {
      for (const Condition& one : std::vector(*list)) {
        if (one.framing.empty() && !one.has_noise() && !one.is_control())
          list->emplace_back(one).framing = name;
      }
    }
    if (listed_.size() + at_every_rank_.size() > before) continue;
    throw InputError(fmt::format(
        "the framing \"{0}\" applies to none of the conditions; name one, as in {0}:noise", name));
  }
}

bool ConditionList::has_retrieval() const {
  return std::ranges::any_of(listed_, &Condition::has_retriever);
}

bool ConditionList::plants_answers() const {
  return swaps_ || std::ranges::any_of(listed_, &Condition::plants_an_answer);
}

std::optional<Condition> ConditionList::one_for_choices() const {
  if (!at_every_rank_.empty()) return at_every_rank_.front();
  const auto found = std::ranges::find_if(listed_, is_for_choices);
  return found == listed_.end() ? std::nullopt : std::optional(*found);
}

std::size_t ConditionList::depth() const {
  constexpr double kUsualDepth = 10;
  double deepest = 0;
  for (const Condition& one : listed_)
    deepest = std::max(deepest, one.family() == "top" ? one.amount : 0);
  return static_cast<std::size_t>(deepest == 0 ? kUsualDepth : deepest);
}

bool ConditionList::takes_tolerance() const {
  const auto takes_it = [](const Condition& one) {
    return !one.has_one_prompt() && !kind_of(one).has(ConditionKind::kIgnoresTolerance);
  };
  return std::ranges::any_of(listed_, takes_it) || std::ranges::any_of(at_every_rank_, takes_it);
}

std::size_t ConditionList::last_rank() const {
  double last = 0;
  for (const Condition& one : listed_) last = std::max(last, one.targets_a_rank() ? one.amount : 0);
  return static_cast<std::size_t>(last);
}

bool ConditionList::has_target() const {
  return !at_every_rank_.empty() || std::ranges::any_of(listed_, &Condition::has_target);
}

std::vector<Condition> ConditionList::for_question(std::size_t choice_count,
                                                   const Names& retrievers) const {
  const auto last_rank = static_cast<double>(choice_count);
  std::set<Condition> conditions;
  for (const Condition& condition : listed_) {
    if (condition.has_retriever()) {
      conditions.merge(for_retrievers(condition, retrievers, swaps_));
    } else if (!condition.targets_a_rank() || condition.amount <= last_rank) {
      conditions.insert(condition);
    }
  }
  for (Condition condition : at_every_rank_) {
    for (auto rank = static_cast<std::size_t>(condition.amount); rank <= choice_count; ++rank) {
      condition.amount = static_cast<double>(rank);
      conditions.insert(condition);
    }
  }
  return {conditions.begin(), conditions.end()};
}

}  // namespace kgprobe
