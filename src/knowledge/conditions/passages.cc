#include <fmt/format.h>

#include "knowledge/conditions/kind.h"

namespace kgprobe {

BuiltStatements build_passages(QuestionMaterial& material, const Condition& condition,
                               std::size_t /*target*/) {
  Passages passages = read_passages(material.record());
  const auto found = passages.find(condition.retriever);
  if (found == passages.end()) {
    // HotpotQA and DPR leave out a context that they have no passages for.
    if (is_context_name(material.record(), condition.retriever) &&
        material.record().has("contexts"))
      return {};
    material.record().reject(fmt::format(
        "{} needs `passages` from \"{}\"; correct the name, or give it [] where it found nothing",
        condition.name(), condition.retriever));
  }
  std::vector<Statement>& ranked = found->second;
  ranked.resize(std::min(ranked.size(), static_cast<std::size_t>(condition.amount)));
  return {.statements = std::move(ranked)};
}

}  // namespace kgprobe
