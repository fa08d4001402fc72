#pragma once

#include <set>
#include <string>

#include "plot/figure.h"
#include "report/findings.h"
#include "report/overview.h"
#include "report/summary.h"

namespace kgprobe {

struct DrawnFigure {
  std::string name;
  std::string caption;
  std::string svg;
};

struct PageContent {
  std::string note;
  std::string title{};
  std::vector<Overview> overviews{};
  std::vector<DrawnFigure> opening{};
  std::vector<std::string> methods{};  ///< Paragraphs.
  std::vector<Findings> findings{};
  std::vector<DrawnFigure> figures{};
  std::vector<Table> results{};
  std::vector<Table> about_the_run{};
  std::vector<Headlines> summary{};
  std::set<std::string> main_tables{};  ///< The others are left out of the terminal.
  std::string terms{};                  ///< The studies' files of them, from data/page.
  // Markup and code.
  std::string explorers{};
  std::string scripts{};

  void add(std::vector<Findings> more_findings, std::vector<Table> more_results,
           std::vector<Table> more_about);
  /// `name` is the stem of its files in data/page, and `data` its script elements.
  void add_explorer(const std::string& name, const std::string& data);
};

/// The answers, the other findings that there is room for, and the first overview. With a few lines
/// of logs and two that say where the rest is, this fills at most 40 lines of 100 columns.
std::string to_screen(const PageContent& content);
/// The main tables, and all the findings.
std::string to_terminal(const PageContent& content);
/// A list of those of the `terms` that the `text` uses. Each line of `terms` has a term, the starts
/// of the words that count as a use with | between them, and its meaning, with tabs between those.
std::string glossary_html(std::string_view terms, std::string_view text);
/// One file that needs no other, and no network.
std::string to_html_page(const PageContent& content);
/// A LaTeX document that includes each figure's and table's file.
std::string to_latex_document(const PageContent& content);

/// Writes a report's tables and figures. Those with nothing to show are left out.
class ReportFolder {
 public:
  /// The outputs must outlive it.
  ReportFolder(Path folder, OutputSet& outputs) : folder_(std::move(folder)), outputs_(&outputs) {}

  void add_figures(const std::vector<plot::Figure>& figures, std::vector<DrawnFigure>& drawn);
  /// The tables, and all else that is made from the content of every study together.
  void add_whole(const PageContent& content);
  OutputFile& add_file(const std::string& name) { return outputs_->add(folder_ / name); }

 private:
  Path folder_;
  OutputSet* outputs_;
};

}  // namespace kgprobe
