#include <fmt/format.h>

#include <utility>

#include "base/escape.h"
#include "base/lists.h"
#include "base/strings.h"
#include "report/grid.h"

namespace kgprobe {
namespace {

bool is_label(const Column& column) { return column.kind == Column::Kind::kLabel; }

std::string markdown_rows(const Table& table, const TableSection& section) {
  Texts rule;
  for (const Column& column : table.columns) rule.emplace_back(is_label(column) ? "---" : "--:");
  std::vector<Texts> lines = make_grid(table, section, SIZE_MAX).lines;
  for (Texts& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      if (is_label(table.columns[i])) line[i] = escape_markdown(line[i]);
    }
  }
  lines.insert(lines.begin() + 1, rule);
  std::string text = "\n";
  for (const Texts& line : lines) text += "| " + join(line, " | ") + " |\n";
  return text;
}

std::string html_rows(const Table& table, const TableSection& section) {
  const auto kind_of = [](const Column& column) {
    return is_label(column) ? " class=\"label\"" : "";
  };
  std::string text = "<div class=\"scroll\" tabindex=\"0\"><table>\n<thead><tr>";
  for (const Column& column : table.columns) {
    text += fmt::format("<th{}>{}</th>", kind_of(column), escape_html(column.title));
  }
  text += "</tr></thead>\n<tbody>\n";
  for (const Row& row : section.rows) {
    text += "<tr>";
    const std::vector<CellText> cells = row_text(table, section.unit.labels, row);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      text +=
          fmt::format("<td{}>{}{}</td>", kind_of(table.columns[i]), escape_html(cells[i].value),
                      cells[i].interval.empty() ? "" : "<small>" + cells[i].interval + "</small>");
    }
    text += "</tr>\n";
  }
  return text + "</tbody></table></div>\n";
}

}  // namespace

std::string to_terminal(const Table& table) {
  constexpr std::size_t kTerminalColumns = 110;
  std::vector<bool> is_left =
      mapped(table.columns, [](const Column& column) { return is_label(column); });
  std::string text = table.title + '\n';
  if (const std::string legend = interval_legend(table); !legend.empty()) text += legend + '\n';
  for (const TableSection& section : table.sections) {
    if (section.is_variant) continue;
    text += '\n' + section.unit.heading() + '\n';
    if (!section.rows.empty())
      text += align_columns(make_grid(table, section, kTerminalColumns).lines, is_left);
    for (const std::string& note : section.notes) text += "  " + printable(note) + '\n';
  }
  return text;
}

std::string to_markdown(const Table& table) {
  std::string text = "# " + table.title + '\n';
  if (const std::string legend = interval_legend(table); !legend.empty())
    text += '\n' + legend + '\n';
  for (const TableSection& section : table.sections) {
    text += "\n## " + escape_markdown(section.unit.heading()) + '\n';
    if (!section.rows.empty()) text += markdown_rows(table, section);
    for (const std::string& note : section.notes) text += '\n' + escape_markdown(note) + '\n';
  }
  return text;
}

std::string to_html(const Table& table) {
  constexpr std::size_t kMaxRowsShown = 20;
  std::string text = fmt::format("<h3 id=\"{}\">{}</h3>\n<p class=\"note\">{}</p>\n", table.name,
                                 escape_html(table.title), interval_legend(table));
  std::string variants;
  bool is_first = true;
  for (const TableSection& section : table.sections) {
    const bool is_open = !section.is_variant && std::exchange(is_first, false) &&
                         section.rows.size() <= kMaxRowsShown;
    std::string& part = section.is_variant ? variants : text;
    part += fmt::format("<details{}><summary>{}</summary>\n", is_open ? " open" : "",
                        escape_html(section.unit.heading()));
    if (!section.rows.empty()) part += html_rows(table, section);
    for (const std::string& note : section.notes) {
      part += "<p class=\"note\">" + escape_html(note) + "</p>\n";
    }
    part += "</details>\n";
  }
  if (variants.empty()) return text;
  return text + "<details><summary>Variants</summary>\n" + variants + "</details>\n";
}

}  // namespace kgprobe
