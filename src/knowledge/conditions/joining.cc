#include <algorithm>

#include "base/strings.h"
#include "knowledge/conditions/kind.h"

namespace kgprobe {
namespace {

using Statements = std::span<const Statement>;

JoinedStatements join_all(const QuestionMaterial& material, Joining order, Statements own,
                          Statements noise) {
  const bool is_alone = own.size() + noise.size() == 1;
  std::vector<std::string> parts;
  for (const Statements group :
       {order == Joining::kLast ? noise : own, order == Joining::kLast ? own : noise}) {
    for (const Statement& statement : group) {
      // T5 reads a new line as a space, which would run two paths into one.
      parts.push_back(statement.text + (!statement.path || is_alone ? "" : "."));
    }
  }
  if (order == Joining::kShuffled) material.random("joined").shuffle(parts);
  return {.text = join(parts, "\n"), .parts = parts.size()};
}

}  // namespace

JoinedStatements join_statements(const QuestionMaterial& material, const Condition& condition,
                                 Statements own, Statements noise,
                                 const std::function<bool(const std::string&)>& fits) {
  const auto with = [&](std::size_t count) {
    const std::size_t noisy = own.empty() ? count : condition.noise_count(count);
    return join_all(material, condition.joining, own.first(std::min(count, own.size())),
                    noise.first(std::min(noisy, noise.size())));
  };
  const std::size_t count =
      most_that_fit(own.empty() ? noise.size() : own.size(),
                    [&](std::size_t tried) { return fits(with(tried).text); });
  return count == 0 ? JoinedStatements() : with(count);
}

}  // namespace kgprobe
