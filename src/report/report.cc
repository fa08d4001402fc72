#include "kgprobe/report/report.h"

#include "kgprobe/report/acceptance_tables.h"

namespace kgprobe {

Report::Report(const Results& results, const ReportOptions& options)
    : tables_(acceptance_tables(results.units(options.partial), options.skip_pathless)) {}

std::string Report::terminal_text() const {
  std::string text;
  for (const Table& table : tables_) text += (text.empty() ? "" : "\n\n") + to_terminal(table);
  return text;
}

void Report::write(const Path& folder, OutputSet& outputs) const {
  for (const Table& table : tables_) {
    outputs.add(folder / (table.name + ".csv")).write(to_csv(table));
    outputs.add(folder / (table.name + ".md")).write(to_markdown(table));
  }
}

}  // namespace kgprobe
