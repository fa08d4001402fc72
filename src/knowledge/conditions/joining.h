#pragma once

#include <functional>
#include <span>

#include "knowledge/condition.h"
#include "knowledge/conditions/material.h"

namespace kgprobe {

struct JoinedStatements {
  std::string text{};
  std::size_t parts = 0;  ///< 0 if not even the least fits.
};

/// As many of a condition's statements as `fits` allows, whole, from the start of each list and in
/// the condition's ratio.
JoinedStatements join_statements(const QuestionMaterial& material, const Condition& condition,
                                 std::span<const Statement> own, std::span<const Statement> noise,
                                 const std::function<bool(const std::string&)>& fits);

}  // namespace kgprobe
