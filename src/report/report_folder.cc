#include "report/report_folder.h"

#include <algorithm>
#include <fstream>

namespace kgprobe {
namespace {

constexpr const char* kListFile = ".kgprobe-report";

// Scripts may count on these, so they are written even when they are empty.
constexpr auto kStandingTables =
    std::to_array<std::string_view>({"table1", "table2", "table3", "table4", "errors"});

struct FigureFile {
  const char* extension;
  plot::Format format;
};

constexpr auto kFigureFiles = std::to_array<FigureFile>(
    {{".pdf", plot::Format::kPdf}, {".png", plot::Format::kPng}, {".svg", plot::Format::kSvg}});

}  // namespace

ReportFolder::ReportFolder(Path folder, OutputSet& outputs)
    : folder_(std::move(folder)), outputs_(&outputs) {
  std::ifstream list(folder_ / kListFile);
  for (std::string line; std::getline(list, line);) earlier_.insert(line);
}

void ReportFolder::add_tables(std::span<const Table> tables) {
  for (const Table& table : tables) {
    if (!table.sections.empty() || std::ranges::count(kStandingTables, table.name) > 0) {
      write_table(table, folder_, *outputs_);
      written_ += table.name + '\n';
    } else if (earlier_.contains(table.name)) {
      remove_table(table, folder_, *outputs_);
    }
  }
}

std::vector<DrawnFigure> ReportFolder::add_figures(const std::vector<plot::Figure>& figures) {
  std::vector<DrawnFigure> drawn;
  for (const plot::Figure& figure : figures) {
    for (const auto& [extension, format] : kFigureFiles) {
      const std::string name = figure.name + extension;
      if (figure.panels.empty()) {
        if (earlier_.contains(name)) outputs_->remove(folder_ / name);
        continue;
      }
      std::string bytes = plot::render(figure, format);
      outputs_->add(folder_ / name, bytes);
      written_ += name + '\n';
      if (format == plot::Format::kSvg)
        drawn.push_back({figure.name, figure.caption, std::move(bytes)});
    }
  }
  return drawn;
}

void ReportFolder::finish() { outputs_->add(folder_ / kListFile, written_); }

}  // namespace kgprobe
