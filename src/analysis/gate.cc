#include "analysis/gate.h"

#include <fmt/format.h>

#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

bool meets(const Gate& gate, double percent) {
  constexpr double kRounding = 1e-9;  // 0.07 × 100 is a hair above 7 in binary.
  if (std::abs(percent - gate.bound) <= kRounding) return gate.relation.ends_with('=');
  return gate.relation.starts_with('<') ? percent < gate.bound : percent > gate.bound;
}

}  // namespace

Gate parse_gate(const std::string& text) {
  const std::size_t at = std::min(text.find_first_of("<>"), text.size());
  const std::size_t end = std::min(at + (text.substr(at).find('=') == 1 ? 2 : 1), text.size());
  const auto bound = parse_number(trim(trim_end(text.substr(end), "% ")));
  const std::string measure(trim(text.substr(0, at)));
  if (!bound || measure.empty()) {
    throw InputError(fmt::format(
        "\"{}\" is no bound; write a measure, one of <=, >=, < and >, and a percentage, in quotes: "
        "'followed_wrong <= 20'",
        text));
  }
  return {text, measure, text.substr(at, end - at), *bound};
}

void require_known_measures(std::span<const Gate> gates, const std::vector<std::string>& names) {
  for (const Gate& gate : gates) {
    if (std::ranges::count(names, gate.measure) > 0) continue;
    throw InputError(
        fmt::format("`require`: there is no measure \"{}\"; did you mean {}? There are {}",
                    gate.measure, nearest(gate.measure, names), join(names, ", ")));
  }
}

void enforce_gates(std::span<const Gate> gates, std::span<const Headlines> all) {
  std::vector<std::string> misses;
  for (const Gate& gate : gates) {
    bool is_there = false;
    for (const Headlines& own : all) {
      const auto found = own.measures.find(gate.measure);
      if (found == own.measures.end()) continue;
      is_there = true;
      const double percent = 100 * found->second.value;
      if (meets(gate, percent)) continue;
      misses.push_back(fmt::format(
          "{} is missed by {}{}, {}", gate.text, own.unit.heading(),
          own.condition.empty() ? "" : " with " + own.condition,
          std::isnan(percent) ? "which has no case for it" : fmt::format("at {:.4g}", percent)));
    }
    if (!is_there) misses.push_back(gate.text + " is missed, as the records do not measure it");
  }
  if (!misses.empty()) throw GateMissed(join(misses, "; "));
}

}  // namespace kgprobe
