#include <fmt/format.h>

#include "knowledge/conditions/kind.h"

namespace kgprobe {
namespace {

// A gold passage is looked for this far down, even if a prompt takes fewer.
constexpr std::size_t kSearchedDepth = 100;

BuiltStatements as_statements(std::span<const RankedPassage> passages, std::size_t left_out = 0) {
  const auto first = [&](bool RankedPassage::* trait) {
    return static_cast<std::size_t>(std::ranges::find(passages, true, trait) - passages.begin());
  };
  return {.statements = mapped(passages, [](auto& passage) { return Statement{passage.line}; }),
          .left_out = left_out,
          .first_gold = first(&RankedPassage::is_gold),
          .first_counter = first(&RankedPassage::states_counter)};
}

// The first `count` others, with the gold after `place` of them.
Ranked with_gold(const GoldAndOthers& all, std::size_t place, std::size_t count) {
  Ranked passages = all.others;
  passages.resize(std::min(count, passages.size()));
  passages.insert(passages.begin() + std::min(place, passages.size()), all.gold.begin(),
                  all.gold.end());
  return passages;
}

// Null where HotpotQA or DPR has left out a context that it has no passages for.
const Ranked* passages_for(QuestionMaterial& material, const Condition& condition) {
  const Ranked* found = material.passages(condition.retriever);
  const Record& record = material.record();
  if (found != nullptr || condition.is_swapped() ||
      (is_context_name(record, condition.retriever) && record.has("contexts")))
    return found;
  record.reject(fmt::format(
      "{} needs `passages` from \"{}\"; correct the name, or give it [] where it found nothing",
      condition.name(), condition.retriever));
}

// The planted answer is what this is for, so only the others make room.
BuiltStatements keep_planted(const QuestionMaterial& material, const Ranked& ranked) {
  const auto with = [&](std::size_t others) {
    Ranked kept;
    for (const RankedPassage& passage : ranked) {
      if (!passage.states_counter && others == 0) continue;
      others -= passage.states_counter ? 0 : 1;
      kept.push_back(passage);
    }
    return kept;
  };
  const Ranked kept = with(most_that_fit(
      ranked.size(), [&](std::size_t others) { return material.fits(with(others)); }));
  return kept.empty() ? as_statements(ranked) : as_statements(kept, ranked.size() - kept.size());
}

}  // namespace

const Ranked* QuestionMaterial::passages(const std::string& retriever) {
  if (!passages_) {
    for (auto& [name, ranked] : passages_.emplace(read_passages(record()))) {
      ranked.resize(std::min(ranked.size(), std::max(depth_, kSearchedDepth)));
      find_answers(ranked, record());
    }
  }
  const auto found = passages_->find(retriever);
  return found == passages_->end() ? nullptr : &found->second;
}

const GoldAndOthers& QuestionMaterial::gold_and_others(const std::string& retriever) {
  const auto [entry, is_new] = gold_and_others_.try_emplace(retriever);
  GoldAndOthers& all = entry->second;
  if (!is_new) return all;
  const Ranked& ranked = *passages(retriever);
  all.gold = filtered(ranked, [](auto& one) { return one.is_gold && one.is_marked; });
  const auto first_gold = std::ranges::find(ranked, true, &RankedPassage::is_gold);
  if (first_gold == ranked.end()) return all;
  if (all.gold.empty()) all.gold = {*first_gold};
  all.gold.resize(std::min(all.gold.size(), depth_));
  all.is_too_long = !fits(all.gold);
  all.others = filtered(ranked, [](auto& one) { return !one.is_gold && !one.states_answer; });
  const std::size_t wanted = std::min(all.others.size(), depth_ - all.gold.size());
  // Tokens may merge differently in each order.
  const std::size_t fitting = most_that_fit(wanted, [&](std::size_t count) {
    return std::ranges::all_of(std::views::iota(std::size_t{0}, count + 1), [&](std::size_t place) {
      return fits(with_gold(all, place, count));
    });
  });
  all.others.resize(fitting);
  all.dropped = wanted - fitting;
  return all;
}

BuiltStatements build_passages(QuestionMaterial& material, const Condition& condition,
                               std::size_t /*target*/) {
  const Ranked* found = passages_for(material, condition);
  if (found == nullptr) return {};
  Ranked ranked = *found;
  ranked.resize(std::min(ranked.size(), static_cast<std::size_t>(condition.amount)));
  return condition.is_swapped() ? keep_planted(material, ranked) : as_statements(ranked);
}

BuiltStatements build_around_gold(QuestionMaterial& material, const Condition& condition,
                                  std::size_t /*target*/) {
  if (passages_for(material, condition) == nullptr) return {};
  const GoldAndOthers& all = material.gold_and_others(condition.retriever);
  if (all.gold.empty()) return {};
  if (all.is_too_long) return {.unbuilt = "the gold passage is beyond the model's window"};
  const std::string_view family = condition.family();
  const auto amount = static_cast<std::size_t>(condition.amount);
  if (family == "no-gold") return as_statements(all.others, all.dropped);
  if (family == "gold-alone" || family == "gold-among") {
    const std::size_t wanted = std::min(amount, all.others.size() + all.dropped);
    return as_statements(with_gold(all, 0, amount), wanted - std::min(wanted, all.others.size()));
  }
  return as_statements(with_gold(all, family == "gold-at" ? amount - 1 : SIZE_MAX, SIZE_MAX),
                       all.dropped);
}

BuiltStatements build_echo(QuestionMaterial& material, const Condition& /*condition*/,
                           std::size_t /*target*/) {
  const std::vector<std::string> answers = counter_answers(material.record());
  if (answers.empty()) return {};
  return {.statements = {{.text = answers.front()}}, .first_counter = 0};
}

}  // namespace kgprobe
