#include <fmt/format.h>

#include <algorithm>

#include "base/lists.h"
#include "kgprobe/base/error.h"
#include "studies/kscope/report/tables.h"

namespace kgprobe {
namespace {

Table empty_status_comparison() {
  return empty_comparison("compare-statuses", "Paired differences in the statuses' shares (%)");
}

void add_status_differences(TableSection& section, const std::string& row, const SampledUnit& a,
                            const std::string& in_a, const SampledUnit& b,
                            const std::string& in_b) {
  for (const Status status : kStatuses) {
    const Paired both = paired(
        a, [&](auto& one) { return one.has(status, in_a); }, b,
        [&](auto& one) { return one.has(status, in_b); }, kShare);
    add_difference(section, row, name_of(status), both);
  }
  for (const std::string& damage : {a.damage_to({in_a}), b.damage_to({in_b})}) {
    if (!damage.empty()) place_of(section.notes, "On one side, " + damage + '.');
  }
}

}  // namespace

std::vector<Table> compare_units(const SampledUnit& a, const SampledUnit& b) {
  Table table = empty_status_comparison();
  TableSection& section = table.sections.emplace_back(paired_section(a, b));
  for (const std::string& context : a.contexts) {
    if (b.has(context)) add_status_differences(section, context, a, context, b, context);
  }
  if (!section.rows.empty()) return {table};
  throw InputError(fmt::format("{} and {} have no context in common; sample both in the same ones",
                               a.name.heading(), b.name.heading()));
}

Table compare_parts(const SampledUnit& unit, const std::string& a, const std::string& b) {
  Table table = empty_status_comparison();
  if (!unit.has(a) || !unit.has(b)) return table;
  table.sections = {
      {.unit = unit.name, .notes = {fmt::format("A is the context {}, and B is {}.", a, b)}}};
  add_status_differences(table.sections.front(), "all", unit, a, unit, b);
  return table;
}

}  // namespace kgprobe
