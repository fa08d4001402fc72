#include "report/report_folder.h"

#include <algorithm>
#include <fstream>

#include "kgprobe/base/strings.h"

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
    : folder_(std::move(folder)), outputs_(&outputs) {}

void ReportFolder::add_tables(std::span<const Table> tables) {
  for (const Table& table : tables) {
    if (table.sections.empty() && std::ranges::count(kStandingTables, table.name) == 0) continue;
    write_table(table, folder_, *outputs_);
    written_.insert(table.name);
  }
}

void ReportFolder::add_figures(const std::vector<plot::Figure>& figures,
                               std::vector<DrawnFigure>& drawn) {
  for (const plot::Figure& figure : figures) {
    if (figure.panels.empty()) continue;
    for (const auto& [extension, format] : kFigureFiles) {
      std::string bytes = plot::render(figure, format);
      add_file(figure.name + extension).write(bytes);
      if (format == plot::Format::kSvg)
        drawn.push_back({figure.name, figure.caption, std::move(bytes)});
    }
  }
}

OutputFile& ReportFolder::add_file(const std::string& name) {
  written_.insert(name);
  return outputs_->add(folder_ / name);
}

void ReportFolder::finish() {
  std::ifstream earlier(folder_ / kListFile);
  for (std::string name; std::getline(earlier, name);) {
    if (written_.contains(name) || name.empty() || name.starts_with('.') || contains(name, "/"))
      continue;
    if (contains(name, ".")) {
      outputs_->remove(folder_ / name);
    } else {
      remove_table(name, folder_, *outputs_);
    }
  }
  outputs_->add(folder_ / kListFile, join({written_.begin(), written_.end()}, "\n") + '\n');
}

}  // namespace kgprobe
