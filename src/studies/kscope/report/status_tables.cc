#include "studies/kscope/report/tables.h"

namespace kgprobe {
namespace {

Row with_shares(Row row, const SampledUnit& unit, const std::string& context,
                std::optional<Status> start) {
  row.push_back(count(unit.share(Status::kAbsent, context, start).items));
  for (const Status status : kStatuses) row.push_back(cell(unit.share(status, context, start)));
  return row;
}

}  // namespace

Table shares_table(const SampledUnit& unit) {
  Table table{.name = "status-shares",
              .title = "Knowledge statuses (% of questions)",
              .columns = {{"context", "Context"}, {"n", "N", Kind::kCount}}};
  add_status_columns(table);
  TableSection& section = add_section(table, unit);
  for (const std::string& context : unit.contexts)
    section.rows.push_back(with_shares({label(context)}, unit, context, {}));
  return table;
}

Table transitions_table(const SampledUnit& unit) {
  Table table{
      .name = "status-transitions",
      .title = "From the status without context to the status with it (% of each row)",
      .columns = {{"context", "Context"}, {"from", "Without context"}, {"n", "N", Kind::kCount}}};
  add_status_columns(table);
  if (!unit.has(kNoContext) || unit.given_contexts().empty()) return table;
  TableSection& section = add_section(table, unit);
  for (const std::string& context : unit.given_contexts()) {
    for (const Status start : kStatuses) {
      section.rows.push_back(
          with_shares({label(context), label(name_of(start))}, unit, context, start));
    }
  }
  return table;
}

Table success_table(const SampledUnit& unit) {
  Table table{.name = "success",
              .title = "Success: consistent correct with a context, by the status without it (%)",
              .columns = {{"context", "Context"},
                          {"from", "Without context"},
                          {"n", "N", Kind::kCount},
                          {"success", "Success", Kind::kPercent}}};
  if (!unit.has(kNoContext) || unit.given_contexts().empty()) return table;
  TableSection& section = add_section(table, unit);
  for (const std::string& context : unit.original_contexts()) {
    if (context == kNoContext) continue;
    for (const Status start : kStatuses) {
      const Estimate success = unit.share(Status::kConsistentCorrect, context, start);
      section.rows.push_back(
          {label(context), label(name_of(start)), count(success.items), cell(success)});
    }
  }
  return table;
}

}  // namespace kgprobe
