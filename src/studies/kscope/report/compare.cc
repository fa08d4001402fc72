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

// Both take A's resamples, in which a question that B lacks is in neither.
void add_status_differences(TableSection& section, const std::string& row, const SampledUnit& a,
                            const std::string& in_a, const SampledUnit& b,
                            const std::string& in_b) {
  Table both{.name = "", .title = "", .columns = {{"context", ""}, {"n", "", Kind::kCount}}};
  add_status_columns(both);
  for (const bool is_b : {false, true}) {
    Row& shares = both.sections.emplace_back().rows.emplace_back(Row{label(row)});
    for (const Status status : kStatuses) {
      const Estimate share = a.mean(
          [&](const SampledQuestion& first) {
            const SampledQuestion* second = b.find(first.id);
            if (second == nullptr || !first.in(in_a).status || !second->in(in_b).status)
              return std::nan("");
            return is_b ? second->has(status, in_b) : first.has(status, in_a);
          },
          kShare);
      if (shares.size() == 1) shares.push_back(count(share.items));
      shares.push_back(cell(share));
    }
  }
  add_differences(section, both, /*names_the_table=*/false);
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
