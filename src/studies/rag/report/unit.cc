#include "studies/rag/report/unit.h"

#include <fmt/format.h>

#include "report/findings.h"
#include "stats/summary.h"

namespace kgprobe::rag {
namespace {

// Equal confidences stay in one band.
void assign_bands(std::vector<Asked>& questions) {
  std::vector<double> known;
  for (const Asked& question : questions) {
    if (!std::isnan(question.confidence())) known.push_back(question.confidence());
  }
  const std::array edges = {quantile(known, 1.0 / 3), quantile(known, 2.0 / 3)};
  for (Asked& question : questions)
    question.band =
        std::ranges::count_if(edges, [&](double edge) { return question.confidence() > edge; });
}

void choose_depths(Retriever& retriever, const Unit& unit) {
  std::vector<std::size_t> kept;
  for (const std::size_t depth : retriever.depths) {
    const std::string name = retriever.top(depth);
    const auto given = [&](const Asked& one) -> const ReadReply& {
      return named(one.replies, name);
    };
    const std::size_t before = kept.empty() ? 0 : kept.back();
    if (before > 0 && unit.count([&](auto& one) {
          return given(one).passages + given(one).dropped > before ||
                 !given(one).unmeasured.empty();
        }) == 0)
      continue;
    const std::size_t cut = unit.count(
        [&](auto& one) { return given(one).dropped > 0 || !given(one).unmeasured.empty(); });
    if (kept.empty() || !is_too_damaged(cut, unit.size)) retriever.depth = depth;
    kept.push_back(depth);
  }
  retriever.depths = std::move(kept);
}

}  // namespace

const ReadReply* Asked::reply(const std::string& condition) const {
  const ReadReply& found = named(replies, condition);
  return found.says ? &found : nullptr;
}

std::string Retriever::top(std::size_t k) const { return fmt::format("{}:top@{}", name, k); }

void Unit::prepare(std::size_t resamples) {
  sort_and_resample(resamples);
  std::set<std::string> names;
  std::map<std::string, Retriever> by_name;
  for (std::size_t slot = 0; Asked& question : questions) {
    question.slot = slot++;
    has_confidence |= !std::isnan(question.confidence());
    for (const auto& entry : question.replies) names.insert(entry.first);
    for (const auto& entry : question.reliance) by_name.try_emplace(entry.first, entry.first);
  }
  assign_bands(questions);
  for (const char* plain : {kBaseCondition, kLoggedCondition}) {
    if (names.contains(plain)) conditions.emplace_back(plain);
  }
  std::set<Condition> parsed;
  for (const std::string& text : names) {
    if (const auto condition = parse_condition(text)) parsed.insert(*condition);
  }
  for (const Condition& condition : parsed) {
    conditions.push_back(condition.name());
    if (!condition.has_retriever() || condition.is_swapped()) continue;
    Retriever& own = by_name.try_emplace(condition.retriever, condition.retriever).first->second;
    if (condition.is_retrieval()) own.depths.push_back(static_cast<std::size_t>(condition.amount));
  }
  for (auto& entry : by_name) choose_depths(retrievers.emplace_back(entry.second), *this);
}

std::set<std::string> Unit::part_names() const {
  std::set<std::string> all(conditions.begin(), conditions.end());
  for (const Retriever& retriever : retrievers) all.insert(retriever.name);
  return all;
}

bool Unit::attributes_the_log(const Retriever& retriever) const {
  return count([&](auto& one) { return named(one.reliance, retriever.name).is_logged; }) > 0;
}

std::string Unit::damage_to(const std::vector<std::string>& compared) const {
  for (const std::string& condition : compared) {
    const std::size_t asked = count([&](auto& one) { return one.replies.count(condition) > 0; });
    const std::size_t missing =
        count([&](auto& one) { return !named(one.replies, condition).unmeasured.empty(); });
    const std::size_t unfinished =
        count([&](auto& one) { return named(one.replies, condition).unfinished; });
    if (!is_too_damaged(missing + unfinished, asked)) continue;
    return fmt::format(
        "of the {} replies in {}, {} are missing, and {} were cut off before any answer{}", asked,
        condition, missing, unfinished, unfinished > missing ? "; raise --max-new-tokens" : "");
  }
  return "";
}

}  // namespace kgprobe::rag
