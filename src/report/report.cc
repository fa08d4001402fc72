#include "kgprobe/report/report.h"

#include <algorithm>

#include "kgprobe/base/strings.h"
#include "report/explorer.h"
#include "report/formats/page.h"
#include "report/formats/tidy.h"
#include "report/study/figures.h"
#include "report/study/tables.h"

namespace kgprobe {
namespace {

// The others are in the files only.
constexpr auto kTerminalTables = std::to_array<std::string_view>(
    {"table1", "table2", "table3", "table4", "table3-joined", "decomposition", "stability",
     "retrieval", "retrieval-cutoff", "errors", "published"});
// Scripts may count on these, so they are written even when they are empty.
constexpr auto kStandingTables =
    std::to_array<std::string_view>({"table1", "table2", "table3", "table4", "errors"});

std::vector<Table> result_tables(Units units, const ReportOptions& options) {
  std::vector<Table> tables = paper_tables(units, options.skip_pathless);
  Table published = published_table(options.against ? units : Units(), tables);
  for (const auto make :
       {joined_table, claims_table, decomposition_table, noise_decomposition_table, controls_table,
        stability_table, claim_stability_table, retrieval_table, retrieval_cutoff_table,
        calibration_table, features_table, rivals_table, contradictions_table}) {
    tables.push_back(make(units));
  }
  tables.push_back(std::move(published));
  return tables;
}

void write_tables(std::span<const Table> tables, const Path& folder, OutputSet& outputs) {
  for (const Table& table : tables) {
    if (!table.sections.empty() || std::ranges::count(kStandingTables, table.name) > 0) {
      write_table(table, folder, outputs);
    } else {
      remove_table(table, folder, outputs);
    }
  }
}

std::vector<DrawnFigure> write_figures(const std::vector<plot::Figure>& figures, const Path& folder,
                                       OutputSet& outputs) {
  const std::map<std::string, plot::Format> formats = {
      {".pdf", plot::Format::kPdf}, {".png", plot::Format::kPng}, {".svg", plot::Format::kSvg}};
  std::vector<DrawnFigure> drawn;
  for (const plot::Figure& figure : figures) {
    for (const auto& [extension, format] : formats) {
      const Path file = folder / (figure.name + extension);
      if (figure.panels.empty()) {
        outputs.remove(file);
        continue;
      }
      std::string bytes = plot::render(figure, format);
      outputs.add(file, bytes);
      if (format == plot::Format::kSvg)
        drawn.push_back({figure.name, figure.caption, std::move(bytes)});
    }
  }
  return drawn;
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
  const std::vector<Table> results = result_tables(units, options_);
  const std::vector<Table> about = {left_out_table(units), error_table(units),
                                    settings_table(units)};
  const std::vector<Findings> findings = find_in(units, results);
  PageContent content{options_.note, findings, {}, results, about, ""};
  if (folder.empty()) return terminal_text(content);

  write_tables(results, folder, outputs);
  write_tables(about, folder, outputs);
  write_tidy_csv(units, outputs.add(folder / "tidy.csv"));
  const auto figures = write_figures(study_figures(units, options_.skip_pathless), folder, outputs);
  content.figures = figures;
  content.explorer_data = explorer_->to_html(units);
  outputs.add(folder / "index.html", to_html_page(content));
  outputs.add(folder / "report.tex", to_latex_document(content));
  return terminal_text(content);
}

}  // namespace kgprobe
