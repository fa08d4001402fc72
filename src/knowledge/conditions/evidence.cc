#include "knowledge/conditions/kind.h"

namespace kgprobe {

BuiltStatements build_evidence(QuestionMaterial& material, const Condition& /*condition*/,
                               std::size_t target) {
  const ChoiceEvidence& real = material.evidence(target);
  return {.statements = real.statements, .left_out = real.total - real.statements.size()};
}

BuiltStatements match_evidence(
    const ChoiceEvidence& real, std::string_view reason_for_none,
    const std::function<std::optional<Statement>(const Statement&)>& twin_of) {
  BuiltStatements built;
  for (const Statement& statement : real.statements) {
    if (auto twin = twin_of(statement)) built.statements.push_back(std::move(*twin));
  }
  built.unmatched = real.statements.size() - built.statements.size();
  if (!built.statements.empty()) {
    built.left_out = real.total - real.statements.size();
  } else if (built.unmatched > 0) {
    built.unbuilt = reason_for_none;
  }
  return built;
}

}  // namespace kgprobe
