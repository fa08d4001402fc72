#pragma once

#include <set>
#include <span>
#include <string>

#include "plot/figure.h"
#include "report/findings.h"
#include "report/summary.h"

namespace kgprobe {

struct DrawnFigure {
  std::string name;
  std::string caption;
  std::string svg;
};

struct PageContent {
  std::string note;
  std::vector<Findings> findings{};
  std::vector<DrawnFigure> figures{};
  std::vector<Table> results{};
  std::vector<Table> about_the_run{};
  std::vector<Headlines> summary{};
  std::set<std::string> main_tables{};  ///< The others are left out of the terminal.
  // Markup, and the explorers' code.
  std::string terms{};
  std::string explorers{};
  std::string scripts{};

  void add(std::vector<Findings> more_findings, std::vector<Table> more_results,
           std::vector<Table> more_about);
  /// `name` is the stem of its files in data/page, and `data` its script elements.
  void add_explorer(const std::string& name, const std::string& data);
};

/// The main tables and the findings.
std::string to_terminal(const PageContent& content);
/// One file that needs no other, and no network.
std::string to_html_page(const PageContent& content);
/// A LaTeX document that includes each figure's and table's file.
std::string to_latex_document(const PageContent& content);

/// Writes a report's tables and figures. Those with nothing to show are left out.
class ReportFolder {
 public:
  /// The outputs must outlive it.
  ReportFolder(Path folder, OutputSet& outputs);

  void add_tables(std::span<const Table> tables);
  void add_figures(const std::vector<plot::Figure>& figures, std::vector<DrawnFigure>& drawn);
  OutputFile& add_file(const std::string& name);

 private:
  Path folder_;
  OutputSet* outputs_;
};

}  // namespace kgprobe
