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

std::set<ConceptId> QuestionMaterial::concepts(const Graph& in, const char* side) const {
  std::set<ConceptId> found;
  for (const Json& of_choice : record_->require("concepts")) {
    const std::vector<ConceptId> ids = concept_ids(*record_, in, of_choice, side);
    found.insert(ids.begin(), ids.end());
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
  const auto last_of = [&](std::string_view key) -> const std::string* {
    const Json& list = member(statement.path, key);
    return list.is_array() && !list.empty() ? list.back().get_ptr<const std::string*>() : nullptr;
  };
  const std::string* term = last_of("concepts");
  const std::string* relation = last_of("relations");
  if (term == nullptr || relation == nullptr) return std::nullopt;
  const std::string_view name = without_direction(*relation);
  return NamedStep{.relation = name, .is_inverse = name != *relation, .term = *term};
}

bool has_paths(const ChoiceEvidence& evidence) {
  return std::ranges::any_of(evidence.statements,
                             [](const Statement& one) { return last_step(one).has_value(); });
}

}  // namespace kgprobe
