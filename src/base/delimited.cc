#include "base/delimited.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/limits.h"
#include "base/strings.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

constexpr auto kNowhere = std::string_view::npos;

// Many tools write the other separators with no quoting at all.
bool is_always_quoted(char separator) { return separator == ',' || separator == ';'; }

// `text` starts inside a quoted cell.
std::size_t closing_quote(std::string_view text) {
  auto close = text.find('"');
  while (close != kNowhere && text.substr(close + 1).starts_with('"'))
    close = text.find('"', close + 2);
  return close;
}

// Where the cell ends, if the quotation mark at `close` is its last character.
std::size_t end_after_quote(std::string_view text, std::size_t close, char separator) {
  if (close == kNowhere) return kNowhere;
  const auto end =
      separator == ' ' ? close + 1 : std::min(text.find_first_not_of(' ', close + 1), text.size());
  return end == text.size() || text[end] == separator || text[end] == '\n' ? end : kNowhere;
}

struct TakenCell {
  std::string_view text;
  bool is_quoted = false;

  bool has_stray_quote() const {
    return !is_quoted && text.starts_with('"') && std::ranges::count(text, '"') % 2 == 1;
  }
};

// Leaves `rest` at the separator, the newline or the end that follows the cell.
TakenCell take_cell(std::string_view& rest, char separator) {
  rest.remove_prefix(std::min(rest.find_first_not_of(' '), rest.size()));
  if (rest.starts_with('"')) {
    const std::string_view inner = rest.substr(1);
    const std::size_t close = closing_quote(inner);
    if (const auto end = end_after_quote(inner, close, separator); end != kNowhere) {
      rest = inner.substr(end);
      return {trim(inner.substr(0, close)), true};
    }
  }
  const auto is_end = [separator](char one) { return one == separator || one == '\n'; };
  const std::string_view text(rest.begin(), std::ranges::find_if(rest, is_end));
  rest.remove_prefix(text.size());
  return {trim(text)};
}

// The widths of the first rows that are not blank; 0 for one whose quotation marks do not pair up.
std::vector<std::size_t> sampled_widths(std::string_view text, char separator, bool is_list) {
  constexpr std::size_t kSampledRows = 50;
  std::vector<std::size_t> widths;
  while (widths.size() < kSampledRows && !text.empty()) {
    if (text.starts_with('\n') || (is_list && text.starts_with('#'))) {
      text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
      continue;
    }
    std::size_t width = 0;
    bool has_stray_quote = false;
    for (bool goes_on = true; goes_on; ++width) {
      has_stray_quote |= take_cell(text, separator).has_stray_quote();
      goes_on = text.starts_with(separator);
      text.remove_prefix(text.empty() ? 0 : 1);
    }
    widths.push_back(has_stray_quote && is_always_quoted(separator) ? 0 : width);
  }
  return widths;
}

// How many of the first rows have the commonest width, and that width.
std::pair<std::size_t, std::size_t> evenness(std::string_view text, char separator) {
  std::map<std::size_t, std::size_t> rows_by_width;
  for (const std::size_t width : sampled_widths(text, separator, false)) {
    if (width > 1) ++rows_by_width[width];
  }
  std::pair<std::size_t, std::size_t> best;
  for (const auto& [width, rows] : rows_by_width) best = std::max(best, {rows, width});
  return best;
}

char list_separator(std::string_view text, std::size_t least_cells) {
  const auto share = [&](char separator, std::size_t least) {
    const auto widths = sampled_widths(text, separator, true);
    const auto wide = std::ranges::count_if(widths, [&](auto width) { return width >= least; });
    return static_cast<double>(wide) / static_cast<double>(std::max<std::size_t>(widths.size(), 1));
  };
  // Names often hold commas and spaces, and hardly ever a tab.
  if (share('\t', 2) > 0.5) return '\t';
  constexpr std::array kMarks = {'\t', ';', ',', '|'};
  if (std::ranges::all_of(kMarks, [&](char mark) { return share(mark, 2) < 0.25; }) &&
      share(' ', least_cells) >= 0.5) {
    return ' ';
  }
  return std::ranges::max(kMarks, {}, [&](char mark) { return share(mark, least_cells); });
}

char choose_separator(LineReader& lines, std::optional<ListDialect> list) {
  constexpr std::size_t kSampledBytes = std::size_t{1} << 20U;
  const std::string_view text = lines.peek(kSampledBytes);
  // Excel's own hint.
  if (text.find('\n') == 5 && ascii_lower(text.substr(0, 4)) == "sep=") return lines.take(6)[4];
  if (list) return list_separator(text, list->least_cells);
  return std::ranges::max({'\t', ',', ';'}, {}, [&](char one) { return evenness(text, one); });
}

}  // namespace

DelimitedReader::DelimitedReader(LineReader& lines, std::optional<ListDialect> list)
    : lines_(&lines), separator_(choose_separator(lines, list)), is_list_(list.has_value()) {}

bool DelimitedReader::close_cell(std::string_view& rest) {
  row_ = std::string(rest);  // Reading on moves the line.
  rest = row_;
  std::string_view ahead = lines_->peek();
  std::size_t close = closing_quote(ahead);
  // The end of its line must be in sight too.
  for (std::size_t seen = 0; ahead.find('\n', close) == kNowhere && ahead.size() > seen &&
                             ahead.size() < kMaxCellBytes;) {
    seen = ahead.size();
    ahead = lines_->peek(2 * seen);
    close = closing_quote(ahead);
  }
  if (end_after_quote(ahead, close, separator_) == kNowhere) return false;
  // Two stray marks in an unquoted list would otherwise swallow the rows between them.
  if (is_list_ && !is_always_quoted(separator_) &&
      ahead.substr(0, close).find(separator_) != kNowhere) {
    return false;
  }
  row_ += '\n';
  row_ += lines_->take(close);
  row_ += lines_->next().value_or("");
  rest = row_;
  return true;
}

void DelimitedReader::mend_open_cell(std::string_view& rest) {
  if (closing_quote(trim(rest).substr(1)) == kNowhere && close_cell(rest)) return;
  if (is_always_quoted(separator_))
    reject("a quotation mark opens a cell that never closes; close it, or double it");
}

bool DelimitedReader::next(std::vector<std::string>& cells) {
  std::size_t filled = 0;
  while (filled == 0) {
    const auto line = lines_->next();
    if (!line) return false;
    line_number_ = lines_->line_number();
    is_comment_ = is_list_ && line->starts_with('#');
    std::string_view rest = *line;
    for (std::size_t column = 0; !rest.empty(); ++column) {
      std::string_view start = rest;
      TakenCell cell = take_cell(rest, separator_);
      if (cell.has_stray_quote() && !is_comment_) {
        mend_open_cell(start);
        rest = start;
        cell = take_cell(rest, separator_);
      }
      if (column == kMaxColumns)
        reject(fmt::format("the row has over {} cells; check the file", kMaxColumns));
      rest.remove_prefix(rest.empty() ? 0 : 1);
      if (column == cells.size()) cells.emplace_back();
      cells[column] = cell.text;
      if (cell.is_quoted) cells[column] = replace_all(cell.text, "\"\"", "\"");
      if (!cell.text.empty()) filled = column + 1;
    }
  }
  cells.resize(filled);
  return true;
}

std::string DelimitedReader::where() const {
  return fmt::format("{}, line {}", lines_->name(), line_number_);
}

void DelimitedReader::reject(std::string_view problem) const {
  throw InputError(fmt::format("{}: {}", where(), problem));
}

}  // namespace kgprobe
