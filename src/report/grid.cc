#include "report/grid.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/lists.h"
#include "base/strings.h"

namespace kgprobe {
namespace {

constexpr std::size_t kGap = 2;

// A column's key tells what its names are of.
std::string label_text(const std::string& key, const Labels& labels, const std::string& name) {
  if (key == "condition" || key == "retriever") return labels.condition(name);
  if (key == "context") return labels.context(name);
  if (key == "framing" || key == "compared") return labels.of(name);
  const bool is_words = key == "from" || key == "status" || key == "first" || key == "second";
  return is_words ? replace_all(name, "_", " ") : name;
}

std::string value_text(const Column& column, const Labels& labels, const Cell& cell) {
  if (column.kind == Kind::kLabel) return printable(label_text(column.key, labels, cell.label));
  const auto part = [&](std::size_t index) {
    return number_text(cell.numbers.at(index).value, column, cell);
  };
  if (part(0).empty()) return "-";
  if (column.kind == Kind::kQuartiles) return fmt::format("{} [{}, {}]", part(0), part(1), part(2));
  if (column.kind == Kind::kMeanAndSd && !part(1).empty()) return part(0) + " ± " + part(1);
  return part(0);
}

std::string interval_text(const Column& column, const Cell& cell) {
  if (!column.has_intervals()) return "";
  if (cell.numbers.front().is_unbounded()) return "(too few)";
  const Interval interval = cell.numbers.front().interval();
  if (std::isnan(interval.low)) return "";
  return fmt::format("({}, {})", number_text(interval.low, column, cell),
                     number_text(interval.high, column, cell));
}

std::vector<std::size_t> column_widths(const std::vector<Texts>& lines) {
  std::vector<std::size_t> widths(lines.front().size());
  for (const Texts& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      widths[i] = std::max(widths[i], terminal_width(line[i]));
    }
  }
  return widths;
}

}  // namespace

double display_scale(const Column& column, const Cell& cell) {
  constexpr std::array kUnscaled = {Kind::kCount, Kind::kNumber, Kind::kFineNumber,
                                    Kind::kExactNumber};
  return cell.is_count || std::ranges::count(kUnscaled, column.kind) > 0 ? 1 : 100;
}

std::string number_text(double value, const Column& column, const Cell& cell) {
  if (std::isnan(value)) return "";
  if (cell.is_count || column.kind == Kind::kCount) return fmt::format("{:.0f}", value);
  if (column.kind == Kind::kExactNumber)
    return fmt::format(std::abs(value) < 1000 ? fmt::runtime("{:.4g}") : fmt::runtime("{:.0f}"),
                       value);
  const std::string text = fmt::format("{:.{}f}", display_scale(column, cell) * value,
                                       column.kind == Kind::kFineNumber ? 3 : 2);
  return text.starts_with('-') && parse_number(text) == 0 ? text.substr(1) : text;
}

std::vector<CellText> row_text(const Table& table, const Labels& labels, const Row& row) {
  std::vector<CellText> texts;
  texts.reserve(row.size());
  for (std::size_t i = 0; i < row.size(); ++i) {
    texts.push_back(
        {value_text(table.columns[i], labels, row[i]), interval_text(table.columns[i], row[i])});
  }
  return texts;
}

std::string interval_legend(const Table& table) {
  if (std::ranges::none_of(table.columns, &Column::has_intervals)) return "";
  const bool has_quartiles = std::ranges::count(table.columns, Kind::kQuartiles, &Column::kind) > 0;
  return fmt::format("In parentheses: 95% intervals over questions{}.",
                     has_quartiles ? ", for each cell's first number" : "");
}

std::string_view without_number(std::string_view title) {
  const bool has_one = title.starts_with("Table ") || title.starts_with("Figure ");
  return has_one ? title.substr(title.find(". ") + 2) : title;
}

Grid make_grid(const Table& table, const TableSection& section, std::size_t width) {
  Texts titles =
      mapped(table.columns, [](const Column& column) { return printable(column.title); });
  Grid beside{.lines = {titles}};
  Grid under{.lines = {titles}, .lines_per_row = 2};
  for (const Row& row : section.rows) {
    Texts& both = beside.lines.emplace_back();
    Texts values;
    Texts intervals;
    for (const CellText& cell : row_text(table, section.unit.labels, row)) {
      both.push_back(cell.value + (cell.interval.empty() ? "" : " ") + cell.interval);
      values.push_back(cell.value);
      intervals.push_back(cell.interval);
    }
    under.lines.insert(under.lines.end(), {values, intervals});
  }
  const auto widths = column_widths(beside.lines);
  const std::size_t needed = std::reduce(widths.begin(), widths.end(), kGap * widths.size());
  // One column of intervals saves too little to be worth a second line.
  const bool is_wide =
      needed > width && std::ranges::count_if(table.columns, &Column::has_intervals) > 1;
  return is_wide ? under : beside;
}

std::string align_columns(const std::vector<Texts>& lines, const std::vector<bool>& is_left) {
  const auto widths = column_widths(lines);
  std::string text;
  for (const Texts& line : lines) {
    std::string padded;
    for (std::size_t i = 0; i < line.size(); ++i) {
      const std::string padding(widths[i] - terminal_width(line[i]), ' ');
      padded += std::string(kGap, ' ') + (is_left[i] ? line[i] + padding : padding + line[i]);
    }
    if (!trim(padded).empty()) text += std::string(trim_end(padded, " ")) + '\n';
  }
  return text;
}

}  // namespace kgprobe
