#include <fmt/format.h>

#include <algorithm>

#include "base/escape.h"
#include "base/strings.h"
#include "report/grid.h"

namespace kgprobe {
namespace {

constexpr std::size_t kWidth = 100;
constexpr std::size_t kLinesOnAPage = 36;

std::string latex_line(const Table& table, const Texts& line, bool is_faint) {
  Texts cells;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const bool is_number = table.columns[i].kind != Column::Kind::kLabel;
    std::string cell =
        escape_latex(line[i] == "-" || !is_number ? line[i] : replace_all(line[i], "-", "−"));
    cells.push_back(is_faint && !cell.empty() ? "{\\scriptsize " + cell + "}" : std::move(cell));
  }
  return join(cells, " & ") + (is_faint ? " \\\\[1pt]\n" : " \\\\\n");
}

}  // namespace

std::string latex_float(const std::string& alignment, const std::string& caption,
                        const std::string& label, const std::string& body) {
  return fmt::format(R"(\begin{{table}}[htbp]
\centering
\caption{{{}}}
\label{{{}}}
\smallskip
\footnotesize
\setlength{{\tabcolsep}}{{4pt}}
\providecommand{{\resizebox}}[3]{{#3}}
\resizebox{{\ifdim\width>\linewidth\linewidth\else\width\fi}}{{!}}{{%
\begin{{tabular}}{{{}}}
\toprule
{}\bottomrule
\end{{tabular}}}}
\end{{table}}

)",
                     escape_latex(caption), label, alignment, body);
}

std::string to_latex(const Table& table) {
  std::string text = "% Needs booktabs. With graphicx too, a wide table shrinks to the line.\n";
  std::string alignment;
  for (const Column& column : table.columns)
    alignment += column.kind == Column::Kind::kLabel ? 'l' : 'r';
  std::size_t floats = 0;
  for (const TableSection& section : table.sections) {
    const Grid grid = make_grid(table, section, kWidth);
    const std::string subject =
        fmt::format("{}: {}", without_number(table.title), section.unit.heading());
    for (std::size_t first = 1; first < grid.lines.size(); first += kLinesOnAPage) {
      std::string body = latex_line(table, grid.lines.front(), false) + "\\midrule\n";
      for (std::size_t i = first; i < std::min(first + kLinesOnAPage, grid.lines.size()); ++i) {
        body += latex_line(table, grid.lines[i], grid.lines_per_row == 2 && i % 2 == 0);
      }
      const std::string caption =
          first > 1
              ? subject + ", continued."
              : fmt::format("{}. {} {}", subject, interval_legend(table), join(section.notes, " "));
      text += latex_float(alignment, caption, fmt::format("tab:{}-{}", table.name, ++floats), body);
    }
  }
  return text;
}

}  // namespace kgprobe
