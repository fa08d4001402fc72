#include "dataset/delimited.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/quoted_cell.h"
#include "kgprobe/base/error.h"
#include "kgprobe/base/strings.h"

namespace kgprobe {
namespace {

struct TakenRow {
  std::vector<std::string> cells;
  bool has_stray_quote = false;
};

// `rest` ends in a newline.
TakenRow take_row(std::string_view& rest, char separator) {
  TakenRow row;
  for (char ending = separator; ending == separator; rest.remove_prefix(1)) {
    if (const auto quoted = take_quoted_cell(rest, separator)) {
      row.cells.emplace_back(trim(*quoted));
    } else {
      const auto end = rest.find_first_of(std::string{separator, '\n'});
      const std::string& cell = row.cells.emplace_back(trim(rest.substr(0, end)));
      row.has_stray_quote |= cell.starts_with('"') && std::ranges::count(cell, '"') % 2 == 1;
      rest.remove_prefix(end);
    }
    ending = rest.front();
  }
  return row;
}

// How many of the first rows have the commonest width, and that width.
std::pair<std::size_t, std::size_t> evenness(std::string_view text, char separator) {
  constexpr std::size_t kSampledRows = 50;
  std::map<std::size_t, std::size_t> rows_by_width;
  for (std::size_t i = 0; i < kSampledRows && !text.empty(); ++i) {
    const TakenRow row = take_row(text, separator);
    if (row.cells.size() > 1 && !row.has_stray_quote) ++rows_by_width[row.cells.size()];
  }
  std::pair<std::size_t, std::size_t> best;
  for (const auto& [width, rows] : rows_by_width) best = std::max(best, {rows, width});
  return best;
}

}  // namespace

std::vector<DelimitedRow> read_delimited(LineReader& lines, const std::string& first_line) {
  std::size_t line_number = lines.line_number();
  // Excel's own hint.
  const bool names_separator =
      first_line.size() == 5 && ascii_lower(first_line).starts_with("sep=");
  std::string text = names_separator ? "\n" : std::string(first_line) + '\n';
  while (const auto line = lines.next()) text += std::string(*line) + '\n';
  const char separator =
      names_separator
          ? first_line.back()
          : std::ranges::max({'\t', ',', ';'}, {}, [&](char one) { return evenness(text, one); });

  std::vector<DelimitedRow> rows;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view before = rest;
    const std::string origin = fmt::format("{}, line {}", lines.name(), line_number);
    TakenRow row = take_row(rest, separator);
    line_number += std::ranges::count(before.substr(0, before.size() - rest.size()), '\n');
    // Many tools write tabs with no quoting at all.
    if (row.has_stray_quote && separator != '\t') {
      throw InputError(origin +
                       ": a quotation mark opens a cell that never closes; close it, or double it");
    }
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    if (!row.cells.empty()) rows.push_back({std::move(row.cells), origin});
  }
  return rows;
}

}  // namespace kgprobe
