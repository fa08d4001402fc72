#include "report/page.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/escape.h"
#include "base/resources.h"
#include "base/strings.h"
#include "report/grid.h"
#include "report/methods.h"

namespace kgprobe {
namespace {

std::string answers_html(const PageContent& content) {
  std::string html;
  for (const Findings& findings : content.findings) {
    if (findings.answer.empty()) continue;
    html += fmt::format("<p class=\"answer\"><b>{}</b> {}</p>\n", escape_html(findings.heading),
                        escape_html(join(findings.answer, " ")));
  }
  if (html.empty())
    html =
        "<p class=\"answer\">These records give no short answer. The findings below say why.</p>\n";
  if (!content.note.empty()) html += "<p class=\"about\">" + escape_html(content.note) + "</p>\n";
  return html;
}

std::string findings_html(const PageContent& content) {
  std::string html;
  for (const Overview& overview : content.overviews) html += to_html(overview);
  for (const Findings& findings : content.findings) {
    html += "<h3>" + escape_html(findings.heading) + "</h3>\n";
    if (!findings.headline.empty())
      html += "<p class=\"headline\">" + escape_html(findings.headline) + "</p>\n";
    html += "<ul>\n";
    for (const std::string& sentence : findings.sentences)
      html += "<li>" + escape_html(sentence) + "</li>\n";
    html += "</ul>\n";
  }
  return html;
}

std::string methods_html(std::span<const std::string> paragraphs) {
  std::string html;
  for (const std::string& one : paragraphs)
    html += "<p>" + escape_html(methods_text(one)) + "</p>\n";
  return html;
}

// As images, since cairo gives the glyphs of every SVG the same ids.
std::string figures_html(std::span<const DrawnFigure> figures) {
  std::string html;
  for (const DrawnFigure& figure : figures) {
    html += fmt::format(
        "<figure><figcaption>{0}</figcaption><div class=\"scroll\" tabindex=\"0\">"
        "<img alt=\"{0}\" src=\"data:image/svg+xml;base64,{1}\"></div></figure>\n",
        escape_html(figure.caption), to_base64(figure.svg));
  }
  return html;
}

std::string tables_html(std::span<const Table> tables) {
  std::string html;
  for (const Table& table : tables) {
    if (table.has_rows()) html += to_html(table);
  }
  return html;
}

}  // namespace

void PageContent::add(std::vector<Findings> more_findings, std::vector<Table> more_results,
                      std::vector<Table> more_about) {
  std::ranges::move(more_findings, std::back_inserter(findings));
  std::ranges::move(more_results, std::back_inserter(results));
  std::ranges::move(more_about, std::back_inserter(about_the_run));
}

void PageContent::add_explorer(const std::string& name, const std::string& data) {
  explorers.append(resource("page/" + name + ".html")).append(data);
  // In a block, so that its names are its own.
  scripts += fmt::format("{{\n{}}}\n", resource("page/" + name + ".js"));
}

// fmt fills each place once, so no text that it puts in is read as another place.
std::string to_html_page(const PageContent& content) {
  const std::string answers = answers_html(content);
  const std::string findings = findings_html(content);
  const std::string results = tables_html(content.results);
  std::string read = answers + findings + results;
  for (const DrawnFigure& figure : content.figures) read += figure.caption + '\n';
  const std::string terms = content.terms + std::string(resource("page/terms.tsv"));
  return fmt::format(
      fmt::runtime(resource("page/page.html")), fmt::arg("style", resource("page/page.css")),
      fmt::arg("title", escape_html(content.title)), fmt::arg("answers", answers),
      fmt::arg("opening", figures_html(content.opening)), fmt::arg("findings", findings),
      fmt::arg("figures", content.figures.empty() ? "<p>The records hold nothing to draw.</p>\n"
                                                  : figures_html(content.figures)),
      fmt::arg("results", results), fmt::arg("methods", methods_html(content.methods)),
      fmt::arg("about", tables_html(content.about_the_run)),
      fmt::arg("glossary", glossary_html(terms, read)), fmt::arg("explorers", content.explorers),
      fmt::arg("script", std::string(resource("page/common.js")) + content.scripts));
}

std::string to_latex_document(const PageContent& content) {
  std::string text = R"(\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs}
\usepackage{graphicx}
\begin{document}
)" + escape_latex(content.note) +
                     '\n';
  if (!content.overviews.empty()) text += "\\input{overview.tex}\n";
  std::vector<DrawnFigure> figures = content.opening;
  figures.insert(figures.end(), content.figures.begin(), content.figures.end());
  for (const DrawnFigure& figure : figures) {
    text += fmt::format(R"(
\begin{{figure}}[htbp]
\centering
\resizebox*{{!}}{{\ifdim\height>.8\textheight.8\textheight\else\height\fi}}{{\includegraphics[scale=0.97]{{{0}.pdf}}}}
\caption{{{1}}}
\label{{fig:{0}}}
\end{{figure}}
)",
                        figure.name, escape_latex(without_number(figure.caption)));
  }
  for (const Table& table : content.results) {
    if (table.has_rows()) text += fmt::format("\\clearpage\n\\input{{{}.tex}}\n", table.name);
  }
  return text + "\\end{document}\n";
}

}  // namespace kgprobe
