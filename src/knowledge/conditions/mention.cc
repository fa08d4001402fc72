#include "knowledge/conditions/kind.h"

namespace kgprobe {

BuiltStatements build_mention(QuestionMaterial& material, const Condition& /*condition*/,
                              std::size_t target) {
  const std::string choice = material.record().choices()[target];
  return match_evidence(material.evidence(target), "", [&](const Statement& real) {
    const auto step = last_step(real);
    return Statement{.text = step ? material.style().concept_text(step->term) : choice};
  });
}

}  // namespace kgprobe
