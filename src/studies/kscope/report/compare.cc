#include <fmt/format.h>

#include <algorithm>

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
    const std::string note = "On one side, " + damage + '.';
    if (!damage.empty() && std::ranges::count(section.notes, note) == 0)
      section.notes.push_back(note);
  }
}

std::size_t questions_in_common(const SampledUnit& a, const SampledUnit& b) {
  std::size_t common = 0;
  for (const SampledQuestion& first : a.questions) {
    const SampledQuestion* second = b.find(first.id);
    if (second == nullptr) continue;
    if (a.name.variant == b.name.variant && first.digest.contradicts(second->digest)) {
      throw InputError(
          fmt::format("question {} has another text or other choices in {} than in {}; compare "
                      "runs on the same questions",
                      first.id, b.name.heading(), a.name.heading()));
    }
    ++common;
  }
  return common;
}

}  // namespace

std::vector<Table> compare_units(const std::vector<const SampledUnit*>& a,
                                 const std::vector<const SampledUnit*>& b) {
  Table table = empty_status_comparison();
  for (const auto& [i, j] : pair_units({a.begin(), a.end()}, {b.begin(), b.end()})) {
    const SampledUnit& first = *a[i];
    const SampledUnit& second = *b[j];
    TableSection& section = table.sections.emplace_back(
        paired_section(first, second, questions_in_common(first, second)));
    for (const std::string& context : first.contexts) {
      if (second.has(context))
        add_status_differences(section, context, first, context, second, context);
    }
    if (!section.rows.empty()) continue;
    throw InputError(
        fmt::format("{} and {} have no context in common; sample both in the same ones",
                    first.name.heading(), second.name.heading()));
  }
  name_larger_sides(table, kAlpha);
  return {table};
}

std::vector<Table> compare_parts(SampledUnits units, const std::string& a, const std::string& b) {
  Table table = empty_status_comparison();
  for (const SampledUnit& unit : units) {
    if (!unit.has(a) || !unit.has(b)) continue;
    TableSection& section = table.sections.emplace_back(TableSection{
        .unit = unit.name, .notes = {fmt::format("A is the context {}, and B is {}.", a, b)}});
    add_status_differences(section, "all", unit, a, unit, b);
  }
  if (table.sections.empty()) return {};
  name_larger_sides(table, kAlpha);
  return {table};
}

}  // namespace kgprobe
