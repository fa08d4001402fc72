#include "kgprobe/report/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "kgprobe/base/strings.h"

namespace kgprobe {
namespace {

using Kind = Column::Kind;
using Texts = std::vector<std::string>;

// Empty if undefined.
std::string number_text(double value, Kind kind) {
  if (std::isnan(value)) return "";
  if (kind == Kind::kCount) return fmt::format("{:.0f}", value);
  const std::string text = fmt::format("{:.2f}", 100 * value);
  return text == "-0.00" ? "0.00" : text;
}

std::string readable(const Cell& cell, Kind kind) {
  if (kind == Kind::kLabel) return cell.label;
  const auto part = [&](std::size_t index) { return number_text(cell.numbers.at(index), kind); };
  if (part(0).empty()) return "-";
  if (kind == Kind::kQuartiles) return fmt::format("{} [{}, {}]", part(0), part(1), part(2));
  if (kind == Kind::kMeanAndSd && !part(1).empty()) return part(0) + " ± " + part(1);
  return part(0);
}

// The titles, then the rows.
std::vector<Texts> readable_grid(const Table& table, const TableSection& section) {
  std::vector<Texts> grid(1 + section.rows.size());
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    grid[0].push_back(table.columns[i].title);
    for (std::size_t row = 0; row < section.rows.size(); ++row) {
      grid[row + 1].push_back(readable(section.rows[row][i], table.columns[i].kind));
    }
  }
  return grid;
}

std::string heading(const TableSection& section) {
  std::string text = section.model + " on " + section.dataset;
  if (!section.variant.empty()) text += ", variant " + section.variant;
  if (!section.shortfall.empty()) text += " - PARTIAL: " + section.shortfall;
  return printable(text);
}

std::string escape_markdown(std::string_view text) {
  std::string escaped;
  for (const char byte : text) {
    if (contains("\\`*_[]<>|&#~$", std::string_view(&byte, 1))) escaped += '\\';
    escaped += byte;
  }
  return escaped;
}

std::string escape_csv(std::string text) {
  // A spreadsheet would run a field that starts so as a formula.
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, 1, '\'');
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  return '"' + replace_all(text, "\"", "\"\"") + '"';
}

Texts csv_keys(const Column& column) {
  const std::string& key = column.key;
  if (column.kind == Kind::kQuartiles) return {key + "_median", key + "_q1", key + "_q3"};
  if (column.kind == Kind::kMeanAndSd) return {key + "_mean", key + "_sd"};
  return {key};
}

std::string aligned(const std::vector<Texts>& grid, const std::vector<Column>& columns) {
  Texts lines(grid.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    std::size_t width = 0;
    for (const Texts& row : grid) width = std::max(width, character_count(row[i]));
    for (std::size_t row = 0; row < grid.size(); ++row) {
      const std::string padding(width - character_count(grid[row][i]), ' ');
      lines[row] += "  " + (columns[i].kind == Kind::kLabel ? grid[row][i] + padding
                                                            : padding + grid[row][i]);
    }
  }
  return join(lines, "\n") + '\n';
}

}  // namespace

std::string to_terminal(const Table& table) {
  std::string text = table.title + '\n';
  for (const TableSection& section : table.sections) {
    text += '\n' + heading(section) + '\n';
    if (!section.rows.empty()) text += aligned(readable_grid(table, section), table.columns);
    for (const std::string& note : section.notes) text += "  " + note + '\n';
  }
  return text;
}

std::string to_markdown(const Table& table) {
  Texts rule;
  for (const Column& column : table.columns) {
    rule.emplace_back(column.kind == Kind::kLabel ? "---" : "--:");
  }
  std::string text = "# " + table.title + '\n';
  for (const TableSection& section : table.sections) {
    text += "\n## " + escape_markdown(heading(section)) + '\n';
    if (!section.rows.empty()) {
      std::vector<Texts> grid = readable_grid(table, section);
      grid.insert(grid.begin() + 1, rule);
      text += '\n';
      for (const Texts& row : grid) text += "| " + join(row, " | ") + " |\n";
    }
    for (const std::string& note : section.notes) text += '\n' + escape_markdown(note) + '\n';
  }
  return text;
}

std::string to_csv(const Table& table) {
  const bool is_partial = std::ranges::any_of(
      table.sections, [](const TableSection& section) { return !section.shortfall.empty(); });
  Texts header = {"model", "dataset", "variant"};
  for (const Column& column : table.columns) header.push_back(join(csv_keys(column), ","));
  if (is_partial) header.emplace_back("partial");

  std::string text = join(header, ",") + '\n';
  for (const TableSection& section : table.sections) {
    for (const std::vector<Cell>& row : section.rows) {
      Texts fields = {escape_csv(section.model), escape_csv(section.dataset),
                      escape_csv(section.variant)};
      for (std::size_t i = 0; i < row.size(); ++i) {
        const Kind kind = table.columns[i].kind;
        if (kind == Kind::kLabel) fields.push_back(escape_csv(row[i].label));
        for (const double number : row[i].numbers) fields.push_back(number_text(number, kind));
      }
      if (is_partial) fields.push_back(section.shortfall);
      text += join(fields, ",") + '\n';
    }
  }
  return text;
}

}  // namespace kgprobe
