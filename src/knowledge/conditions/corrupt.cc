#include "knowledge/conditions/kind.h"

namespace kgprobe {

BuiltStatements build_corrupt(QuestionMaterial& material, const Condition& /*condition*/,
                              std::size_t target) {
  const ChoiceEvidence& evidence = material.evidence(target);
  const auto negate = [&](const Statement& real) -> std::optional<Statement> {
    const auto step = last_step(real);
    if (!step) return std::nullopt;
    const std::string ending = material.style().step_text(*step);
    if (!real.text.ends_with(ending)) return std::nullopt;
    Statement negated = real;
    negated.text.replace(real.text.size() - ending.size(), ending.size(),
                         material.style().negated_step_text(*step));
    if (negated.path) negated.path->relations.back().insert(0, "not ");
    return negated;
  };
  return match_evidence(evidence,
                        has_paths(evidence) ? "the evidence is worded in another style than --style"
                                            : "plain-text evidence has no relation to negate",
                        negate);
}

}  // namespace kgprobe
