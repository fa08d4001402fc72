#include "knowledge/conditions/material.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

namespace kgprobe {

const Graph& QuestionMaterial::graph(std::string_view needed_by) const {
  if (graph_ == nullptr)
    record_->reject(fmt::format("`{}` needs the graph; give --graph", needed_by));
  return *graph_;
}

const ChoiceEvidence& QuestionMaterial::evidence(std::size_t choice) {
  if (evidence_.empty()) {
    evidence_ = read_evidence(*record_, *sampling_);
    for (ChoiceEvidence& one : evidence_) {
      if (sampling_->tolerance) sort_for_drawing(one.statements);
    }
  }
  return evidence_[choice];
}

std::set<ConceptId> QuestionMaterial::concepts(const Graph& in, Side side) const {
  std::set<ConceptId> found;
  for (const ChoiceConcepts& of_choice : record_->get(kConcepts)) {
    for (const std::string& term : of_choice.*side) found.insert(concept_id(*record_, in, term));
  }
  return found;
}

std::uint64_t QuestionMaterial::seed(std::string_view purpose) const {
  return Hasher().add(purpose).add(sampling_->seed).add(record_->id()).finish().low;
}

void QuestionMaterial::sort_for_drawing(std::vector<Statement>& statements) const {
  const std::string id = record_->id();
  std::multimap<Hash128, Statement> ranked;
  for (Statement& statement : statements) {
    const Hash128 rank = sampling_rank(statement.text, sampling_->seed, id);
    ranked.emplace(rank, std::move(statement));
  }
  std::ranges::move(ranked | std::views::values, statements.begin());
}

std::optional<NamedStep> last_step(const Statement& statement) {
  const std::optional<StatementPath>& path = statement.path;
  if (!path || path->concepts.empty() || path->relations.empty()) return std::nullopt;
  const std::string_view name = without_direction(path->relations.back());
  return NamedStep{name, name != path->relations.back(), path->concepts.back()};
}

bool has_paths(const ChoiceEvidence& evidence) {
  return std::ranges::any_of(evidence.statements,
                             [](const Statement& one) { return last_step(one).has_value(); });
}

}  // namespace kgprobe
