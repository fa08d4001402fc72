#include "knowledge/conditions/kind.h"

namespace kgprobe {

BuiltStatements build_empty(QuestionMaterial& /*material*/, const Condition& /*condition*/,
                            std::size_t /*target*/) {
  return {.statements = {{.text = ""}}};
}

}  // namespace kgprobe
