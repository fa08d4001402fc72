#include "kgprobe/acceptance/evidence.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "kgprobe/base/strings.h"

namespace kgprobe {
namespace {

Statement read_statement(const Record& record, const Json& item, std::size_t choice) {
  const Json& text = item.is_object() ? member(item, "text") : item;
  if (!text.is_string() || trim(text.get_ref<const std::string&>()).empty()) {
    record.reject(fmt::format(
        "`evidence` for choice {} holds an item without text; give a string, or remove the item",
        choice + 1));
  }
  return {.text = text, .path = member(item, "path")};
}

}  // namespace

Statement describe_path(const Graph& graph, const GraphPath& path, const StatementStyle& style) {
  std::vector<std::string_view> concepts = {graph.term(path.start)};
  std::vector<std::string> relations;
  std::vector<double> weights;
  for (const Edge& step : path.steps) {
    concepts.push_back(graph.term(step.neighbour));
    relations.push_back(fmt::format("{}{}", step.is_inverse() ? "inverse of " : "",
                                    graph.relation(step.relation())));
    weights.push_back(step.weight);
  }
  return {.text = style.verbalise(graph, path),
          .path = {{"concepts", concepts}, {"relations", relations}, {"weights", weights}}};
}

Hash128 sampling_rank(std::string_view text, std::uint64_t seed, const std::string& question_id) {
  return Hasher().add(seed).add(question_id).add(text).finish();
}

ChoiceEvidence sample_evidence(std::vector<Statement> statements, const StatementSampling& sampling,
                               const std::string& question_id) {
  std::set<Hash128> seen;
  std::vector<std::pair<Hash128, Statement>> distinct;
  for (Statement& statement : statements) {
    const Hash128 hash = sampling_rank(statement.text, sampling.seed, question_id);
    if (seen.insert(hash).second) distinct.emplace_back(hash, std::move(statement));
  }
  while (seen.size() > sampling.max_statements.value_or(SIZE_MAX)) seen.erase(--seen.end());

  ChoiceEvidence kept{.statements = {}, .total = distinct.size()};
  for (auto& [hash, statement] : distinct) {
    if (seen.contains(hash)) kept.statements.push_back(std::move(statement));
  }
  return kept;
}

std::vector<ChoiceEvidence> read_evidence(const Record& record, const StatementSampling& sampling) {
  const std::size_t choice_count = record.choices().size();
  const Json& lists = record.require("evidence");
  if (!lists.is_array() || lists.size() != choice_count ||
      !std::ranges::all_of(lists, &Json::is_array)) {
    record.reject_field("evidence", fmt::format("{} lists of statements, one for each choice ([] "
                                                "for a choice that has none)",
                                                choice_count));
  }
  const Json& totals = member(record.fields, "evidence_total");
  std::vector<ChoiceEvidence> evidence;
  for (std::size_t choice = 0; choice < choice_count; ++choice) {
    std::vector<Statement> statements;
    for (const Json& item : lists[choice])
      statements.push_back(read_statement(record, item, choice));
    auto& kept =
        evidence.emplace_back(sample_evidence(std::move(statements), sampling, record.id()));
    if (totals.is_array() && choice < totals.size()) {
      kept.total = std::max(kept.total, as_count(totals[choice]).value_or(0));
    }
  }
  return evidence;
}

}  // namespace kgprobe
