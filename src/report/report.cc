#include "kgprobe/report/report.h"

#include <algorithm>
#include <future>

#include "kgprobe/base/strings.h"
#include "report/explorer.h"
#include "report/formats/page.h"
#include "report/formats/tidy.h"
#include "report/report_folder.h"
#include "report/study/figures.h"
#include "report/study/tables.h"

namespace kgprobe {
namespace {

// The others are in the files only.
constexpr auto kTerminalTables = std::to_array<std::string_view>(
    {"table1", "table2", "table3", "table4", "table3-joined", "decomposition", "stability",
     "retrieval", "retrieval-cutoff", "errors", "published"});

std::vector<Table> result_tables(Units units, const ReportOptions& options) {
  std::vector<std::future<Table>> further;
  for (const auto make :
       {joined_table, claims_table, decomposition_table, noise_decomposition_table, controls_table,
        stability_table, claim_stability_table, retrieval_table, retrieval_cutoff_table,
        calibration_table, features_table, rivals_table, contradictions_table}) {
    further.push_back(std::async(std::launch::async, make, units));
  }
  std::vector<Table> tables = paper_tables(units, options.skip_pathless);
  Table published = published_table(options.against ? units : Units(), tables);
  for (std::future<Table>& table : further) tables.push_back(table.get());
  tables.push_back(std::move(published));
  return tables;
}

std::string terminal_text(const PageContent& content) {
  std::string text;
  for (const auto tables : {content.results, content.about_the_run}) {
    for (const Table& table : tables) {
      const bool has_something =
          table.has_rows() || (table.name == "published" && !table.sections.empty());
      if (has_something && std::ranges::count(kTerminalTables, table.name) > 0)
        text += to_terminal(table) + "\n\n";
    }
  }
  text += "Findings, with 95% bootstrap intervals\n";
  if (!content.note.empty()) text += printable(content.note) + '\n';
  for (const Findings& findings : content.findings) {
    text += '\n' + findings.heading + '\n';
    if (!findings.headline.empty()) text += "  " + findings.headline + '\n';
    for (const std::string& sentence : findings.sentences)
      text += "  " + printable(sentence) + '\n';
  }
  return text;
}

}  // namespace

Report::Report(const ReportOptions& options)
    : options_(options),
      results_(options.results),
      explorer_(std::make_unique<Explorer>(options.explorer_limit)) {}

Report::~Report() = default;

void Report::add(const Record& record) {
  const Results::Added added = results_.add(record);
  explorer_->add(added.unit, added.detail);
}

std::string Report::finish(const Path& folder, OutputSet& outputs) {
  const std::vector<Unit> units = results_.take_units();
  // Without a folder, they are never asked for.
  auto to_draw = std::async(folder.empty() ? std::launch::deferred : std::launch::async,
                            study_figures, Units(units), options_.skip_pathless);
  const std::vector<Table> results = result_tables(units, options_);
  // Each core has work until the end: the tidy file is as slow as all that is left.
  std::future<void> tidied;
  if (!folder.empty()) {
    tidied = std::async(std::launch::async, write_tidy_csv, Units(units),
                        std::ref(outputs.add(folder / "tidy.csv")));
  }
  const std::vector<Table> about = {left_out_table(units), error_table(units),
                                    settings_table(units)};
  const std::vector<Findings> findings = find_in(units, results);
  PageContent content{options_.note, findings, {}, results, about, ""};
  if (folder.empty()) return terminal_text(content);

  ReportFolder files(folder, outputs);
  files.add_tables(results);
  files.add_tables(about);

  const std::vector<DrawnFigure> figures = files.add_figures(to_draw.get());
  files.finish();
  content.figures = figures;
  content.explorer_data = explorer_->to_html(units);
  outputs.add(folder / "index.html", to_html_page(content));
  outputs.add(folder / "report.tex", to_latex_document(content));
  tidied.get();
  return terminal_text(content);
}

}  // namespace kgprobe
