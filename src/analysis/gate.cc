#include "analysis/gate.h"

#include <fmt/format.h>

#include "base/lists.h"
#include "kgprobe/base/error.h"
#include "report/findings.h"

namespace kgprobe {
namespace {

bool meets(const Gate& gate, double percent) {
  constexpr double kRounding = 1e-9;  // 0.07 × 100 is a hair above 7 in binary.
  if (std::abs(percent - gate.bound) <= kRounding) return gate.relation.ends_with('=');
  return gate.relation.starts_with('<') ? percent < gate.bound : percent > gate.bound;
}

std::string measures_in(std::span<const Headlines> all) {
  std::vector<std::string> names;
  for (const Headlines& own : all) {
    for (const auto& entry : own.measures) place_of(names, entry.first);
  }
  return listed(names);
}

// Empty if it is met.
std::string why_missed(const Gate& gate, const Headline& headline) {
  const auto& [share, damage] = headline;
  if (share.items < kFewestQuestions || std::isnan(share.value)) {
    return fmt::format("which has {} for it, and needs {}",
                       counted(std::isnan(share.value) ? 0 : share.items, "question"),
                       kFewestQuestions);
  }
  if (!damage.empty()) return "since " + damage;
  return meets(gate, 100 * share.value) ? "" : fmt::format("at {:.4g}", 100 * share.value);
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
        "'followed <= 20'",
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
      const std::string why = why_missed(gate, found->second);
      if (why.empty()) continue;
      misses.push_back(fmt::format("{} is missed by {}{}, {}", gate.text, own.unit.heading(),
                                   own.condition.empty() ? "" : " with " + own.condition, why));
    }
    if (!is_there)
      misses.push_back(gate.text + " is missed, as the only measures here are " + measures_in(all));
  }
  if (!misses.empty()) throw GateMissed(join(misses, "; "));
}

}  // namespace kgprobe
