#include <algorithm>

#include "base/lists.h"
#include "base/strings.h"
#include "report/methods.h"
#include "report/page.h"

namespace kgprobe {

void ReportFolder::add_figures(const std::vector<plot::Figure>& figures,
                               std::vector<DrawnFigure>& drawn) {
  for (const plot::Figure& figure : figures) {
    if (figure.panels.empty()) continue;
    for (const auto& [extension, format] : {std::pair{".pdf", plot::Format::kPdf},
                                            {".png", plot::Format::kPng},
                                            {".svg", plot::Format::kSvg}}) {
      std::string bytes = plot::render(figure, format);
      add_file(figure.name + extension).write(bytes);
      if (format == plot::Format::kSvg)
        drawn.push_back({figure.name, figure.caption, std::move(bytes)});
    }
  }
}

void ReportFolder::add_whole(const PageContent& content) {
  for (const auto* tables : {&content.results, &content.about_the_run}) {
    for (const Table& table : *tables) {
      if (!table.sections.empty() || table.is_standing) write_table(table, folder_, *outputs_);
    }
  }
  add_file("summary.json").write(summary_json(content.summary));
  add_file("index.html").write(to_html_page(content));
  add_file("report.tex").write(to_latex_document(content));
  if (!content.overviews.empty()) {
    const auto latex = mapped(content.overviews, [](auto& one) { return to_latex(one); });
    const auto markdown = mapped(content.overviews, [](auto& one) { return to_markdown(one); });
    add_file("overview.tex").write("% Needs booktabs.\n" + join(latex, ""));
    add_file("overview.md").write(join(markdown, "\n"));
  }
  add_file("methods.tex").write(methods_latex(content.methods));
  add_file("methods.md").write(methods_markdown(content.methods));
  add_file("methods.bib").write(methods_bibtex(content.methods));
}

}  // namespace kgprobe
