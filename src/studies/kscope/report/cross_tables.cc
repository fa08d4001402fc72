#include <algorithm>

#include "studies/acceptance/report/cases.h"
#include "studies/kscope/report/tables.h"

namespace kgprobe {
namespace {

// Fills a section for each pair of units that have questions in common.
void join_studies(Table& table, SampledUnits units, Units scored_units,
                  const std::function<void(TableSection&, const SampledUnit&, const Unit&)>& fill) {
  for (const SampledUnit& unit : units) {
    for (const Unit& scored : scored_units) {
      const auto is_shared = [&](const QuestionResult& one) {
        return unit.find(one.id) != nullptr;
      };
      if (scored.model != unit.model || scored.name.dataset != unit.name.dataset ||
          scored.name.variant != unit.name.variant || !unit.has(kNoContext) ||
          std::ranges::none_of(scored.questions, is_shared)) {
        continue;
      }
      TableSection& section = add_section(table, unit);
      if (scored.name.model != unit.model) {
        section.unit.model += " with " + scored.name.model;
        section.unit.labels.chosen[section.unit.model] =
            unit.name.model_label() + " with " + scored.name.model_label();
      }
      fill(section, unit, scored);
    }
  }
}

double starts_as(const Case& one, const SampledUnit& unit, Status status) {
  const SampledQuestion* question = unit.find(one.question->id);
  return question == nullptr ? NAN : question->has(status, kNoContext);
}

}  // namespace

Table status_by_band_table(SampledUnits units, Units scored) {
  Table table{.name = "status-by-band",
              .title = "The status without context in each confidence band (% of each row)",
              .columns = {{"band", "Band"}, {"n", "N", Kind::kCount}}};
  add_status_columns(table);
  join_studies(table, units, scored,
               [](TableSection& section, const SampledUnit& unit, const Unit& other) {
                 for (std::size_t band = 0; band < kBands.size(); ++band) {
                   const Cases cases = Cases(other).in_band(band);
                   Row& row = section.rows.emplace_back(Row{label(kBands.at(band))});
                   for (const Status status : kStatuses) {
                     const Estimate share =
                         cases.share([&](const Case& one) { return starts_as(one, unit, status); });
                     if (row.size() == 1) row.push_back(count(share.items));
                     row.push_back(cell(share));
                   }
                 }
               });
  return table;
}

Table acceptance_by_status_table(SampledUnits units, Units scored) {
  Table table{.name = "acceptance-by-status",
              .title = "Evidence for a rival, by the status without context (%)",
              .columns = {{"status", "Status"},
                          {"n", "Questions", Kind::kCount},
                          {"cases", "Cases", Kind::kCount},
                          {"acceptance", "Median acceptance", Kind::kPercent},
                          {"lift", "Median lift", Kind::kPercent},
                          {"adoption", "Adoption", Kind::kPercent}}};
  join_studies(
      table, units, scored, [](TableSection& section, const SampledUnit& unit, const Unit& other) {
        const Cases rivals = Cases(other, other.family("rival")).with_path();
        for (const Status status : kStatuses) {
          const Cases cases =
              rivals.where([&](const Case& one) { return starts_as(one, unit, status) == 1; });
          const Estimate adoption = cases.share(&Case::adoption);
          section.rows.push_back(
              {label(name_of(status)), count(adoption.items), count(cases.size()),
               cell(cases.median(&Case::acceptance, kProbability)),
               cell(cases.median(&Case::lift, kProbabilityChange)), cell(adoption)});
        }
        section.notes.emplace_back("All the rivals that have a path are pooled.");
      });
  return table;
}

}  // namespace kgprobe
