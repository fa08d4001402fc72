#include "knowledge/evidence.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/limits.h"
#include "base/lists.h"
#include "base/strings.h"
#include "dataset/contexts.h"

namespace kgprobe {
namespace {

Statement read_statement(const Record& record, const Json& item, const std::string& list) {
  const auto text = passage_text(item);
  if (!text || trim(*text).empty())
    record.reject(list + " holds an item without text; give a string, or remove the item");
  Statement statement{with_title(member(item, "title"), *text)};
  if (const Json& path = member(item, "path"); !path.is_null())
    statement.path = decode_or_empty<StatementPath>(path);
  return statement;
}

}  // namespace

void require_same_graph(const Record& record, const Graph& graph, const Field<Json>& field) {
  const Json& earlier = member(record[field], "graph");
  if (earlier.is_null() || earlier == graph.fingerprint()) return;
  record.reject(fmt::format(
      "its `{}` is from another graph; give every stage the same graph and preset", field.name));
}

ConceptId concept_id(const Record& record, const Graph& graph, std::string_view term) {
  if (const auto id = graph.find(term)) return *id;
  record.reject(fmt::format(
      "the concept \"{}\" is not in the graph; give every stage the same graph and preset", term));
}

std::vector<GraphPath> paths_between(const Record& record, const Graph& graph,
                                     const ChoiceConcepts& concepts) {
  const auto ids_of = [&](const std::vector<std::string>& terms) {
    return mapped(terms, [&](const std::string& term) { return concept_id(record, graph, term); });
  };
  return find_paths(graph, ids_of(concepts.question), ids_of(concepts.answer));
}

Statement describe_path(const Graph& graph, const GraphPath& path, const StatementStyle& style) {
  StatementPath named{.concepts = {std::string(graph.term(path.start))}};
  for (const Edge& step : path.steps) {
    named.concepts.emplace_back(graph.term(step.neighbour));
    named.relations.push_back(fmt::format("{}{}", step.is_inverse() ? kInverseMark : "",
                                          graph.relation(step.relation())));
    named.weights.push_back(step.weight);
  }
  return {style.verbalise(graph, path), std::move(named)};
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

bool has_own_evidence(const Record& record) {
  if (!record.has("evidence")) return false;
  const auto has_string = [](const Json& list) {
    return std::ranges::any_of(list, &Json::is_string);
  };
  return !record.has(kTotals) || std::ranges::any_of(record.require("evidence"), has_string);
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
  const std::vector<std::size_t> totals = record.get_if_ours(kTotals);
  std::vector<ChoiceEvidence> evidence;
  for (std::size_t choice = 0; choice < choice_count; ++choice) {
    std::vector<Statement> statements;
    const std::string name = fmt::format("`evidence` for choice {}", choice + 1);
    if (lists[choice].size() > kMaxPathsPerChoice) {
      record.reject(fmt::format("{} has over {} statements; keep fewer", name, kMaxPathsPerChoice));
    }
    for (const Json& item : lists[choice]) statements.push_back(read_statement(record, item, name));
    auto& kept =
        evidence.emplace_back(sample_evidence(std::move(statements), sampling, record.id()));
    if (choice < totals.size()) kept.total = std::max(kept.total, totals[choice]);
  }
  return evidence;
}

}  // namespace kgprobe
