#pragma once

#include <span>
#include <string>

#include "kgprobe/report/table.h"
#include "report/study/findings.h"

namespace kgprobe {

struct DrawnFigure {
  std::string name;
  std::string caption;
  std::string svg;
};

struct PageContent {
  std::string note;
  std::span<const Findings> findings;
  std::span<const DrawnFigure> figures;
  std::span<const Table> results;
  std::span<const Table> about_the_run;
  std::string explorer_data;
};

/// One file that needs no other, and no network.
std::string to_html_page(const PageContent& content);
/// A LaTeX document that includes each figure's and table's file.
std::string to_latex_document(const PageContent& content);

}  // namespace kgprobe
