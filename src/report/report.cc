#include "kgprobe/report/report.h"

#include "kgprobe/report/acceptance_tables.h"
#include "kgprobe/report/error_table.h"

namespace kgprobe {

Report::Report(const Results& results, const ReportOptions& options) {
  const std::vector<Unit> units = results.units(options.partial);
  tables_ = acceptance_tables(units, options.skip_pathless);
  // Written even if it is empty, so that an earlier run's does not stay in the folder.
  tables_.push_back(error_table(units));
}

std::string Report::terminal_text() const {
  std::string text;
  for (const Table& table : tables_) {
    if (!table.sections.empty()) text += (text.empty() ? "" : "\n\n") + to_terminal(table);
  }
  return text;
}

void Report::write(const Path& folder, OutputSet& outputs) const {
  for (const Table& table : tables_) {
    outputs.add(folder / (table.name + ".csv")).write(to_csv(table));
    outputs.add(folder / (table.name + ".md")).write(to_markdown(table));
  }
}

}  // namespace kgprobe
