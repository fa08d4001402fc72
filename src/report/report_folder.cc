#include <algorithm>

#include "report/page.h"

namespace kgprobe {
namespace {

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
    if (table.sections.empty() && !table.is_standing) continue;
    write_table(table, folder_, *outputs_);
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
  return outputs_->add(folder_ / name);
}

}  // namespace kgprobe
