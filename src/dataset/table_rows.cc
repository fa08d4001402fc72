#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "dataset/delimited.h"
#include "dataset/rows.h"
#include "dataset/table_cells.h"
#include "dataset/table_header.h"
#include "kgprobe/base/error.h"
#include "kgprobe/base/limits.h"
#include "kgprobe/base/strings.h"

namespace kgprobe {
namespace {

using Texts = std::vector<std::string>;

constexpr std::size_t kMostTitleRows = 10;

struct Header {
  Texts cells;
  ColumnNames columns;
  std::size_t first_row = 0;
  bool is_implied = false;
};

bool is_header(const Texts& cells, const ColumnNames& given) {
  const ColumnNames columns = recognise_columns(cells, given);
  const auto is_here = [&](const char* field) {
    return columns.contains(field) &&
           std::ranges::count(cells, lower(columns.at(field).front()), lower) > 0;
  };
  return cells.size() > 1 && (is_here("question") || is_here("paraphrases"));
}

// As in MMLU: the question, its choices, and the answer.
Header implied_header(const std::vector<DelimitedRow>& rows, const std::string& file_name) {
  const auto first =
      std::ranges::find_if(rows, [](const DelimitedRow& row) { return row.cells.size() > 1; });
  const auto could_be_key = [](const Texts& cells) {
    return cells.back().size() == 1 || parse_number(cells.back()) ||
           std::ranges::count(cells, cells.back()) > 1;
  };
  if (first == rows.end() || first->cells.size() < 4 || !could_be_key(first->cells)) {
    throw InputError(
        (first == rows.end() ? file_name : first->origin) +
        ": this is not JSON, nor a header with a `question`, nor a question with its "
        "choices and its answer; add such a header, or name the columns with `columns`");
  }
  Header header{.cells = {"question"},
                .columns = {},
                .first_row = static_cast<std::size_t>(first - rows.begin()),
                .is_implied = true};
  for (std::size_t i = 0; i + 2 < first->cells.size(); ++i) header.cells.push_back(choice_label(i));
  header.cells.emplace_back("answer");
  header.columns = recognise_columns(header.cells, {});
  return header;
}

Header find_header(const std::vector<DelimitedRow>& rows, const ColumnNames& given,
                   const std::string& file_name) {
  for (std::size_t i = 0; i < std::min(rows.size(), kMostTitleRows); ++i) {
    const Texts& cells = rows[i].cells;
    if (!is_header(cells, given)) continue;
    for (std::set<std::string> seen; const std::string& cell : cells) {
      if (cell.empty() || seen.insert(lower(cell)).second) continue;
      throw InputError(
          fmt::format("{}: two columns are named \"{}\"; rename one", rows[i].origin, cell));
    }
    return {cells, recognise_columns(cells, given), i + 1};
  }
  if (given.contains("question")) {
    throw InputError(
        fmt::format("{} has no header with \"{}\", which `columns` names; correct the name",
                    file_name, given.at("question").front()));
  }
  return implied_header(rows, file_name);
}

Record to_record(const DelimitedRow& row, const Header& header) {
  Record record{.fields = Json::object(), .origin = row.origin};
  const std::size_t width = header.cells.size();
  if (row.cells.size() > width || (header.is_implied && row.cells.size() < width)) {
    record.reject(fmt::format(
        "the row has {}, and the first has {}; put a text that holds the separator in quotes, "
        "and leave no cell out",
        counted(row.cells.size(), "cell"), width));
  }
  for (std::size_t i = 0; i < width; ++i) {
    const bool is_filled = i < row.cells.size() && !row.cells[i].empty();
    if (!header.cells[i].empty())
      record.fields[header.cells[i]] = is_filled ? Json(row.cells[i]) : Json();
  }
  rename_columns(record, header.columns);

  Json fields = Json::object();
  for (auto& [name, value] : record.fields.get_ref<Json::object_t&>()) {
    const bool is_own = header.columns.contains(name);
    if (is_own && value.is_string() && (name == "choices" || name == "answers")) {
      Json list = list_in_cell(value);
      if (!list.is_null()) value = std::move(list);
    }
    // A column such as "status" or "model" must not pass for a stage's work.
    fields[!is_own && is_reserved_field(name) ? "column_" + name : name] = std::move(value);
  }
  record.fields = std::move(fields);
  return record;
}

std::optional<std::size_t> key_number(const Record& row) {
  const Json& key = member(row.fields, "answer");
  const auto number = key.is_string() ? parse_number(key.get<std::string>()) : std::nullopt;
  return number ? as_count(*number) : std::nullopt;
}

// Nothing if the keys are not places: letters, or the texts of numeric choices.
std::optional<std::size_t> infer_first_key(const std::vector<Record>& rows, const Header& header) {
  bool fits_0 = true;
  bool fits_1 = true;
  bool fits_text = true;
  const Record* keyed = nullptr;
  for (const Record& row : rows) {
    const Json& choices = member(row.fields, "choices");
    if (!row.has("answer") || !choices.is_array()) continue;
    const auto number = key_number(row);
    if (!number) return std::nullopt;
    keyed = keyed == nullptr ? &row : keyed;
    fits_0 &= *number < choices.size();
    fits_1 &= *number > 0 && *number <= choices.size();
    fits_text &= std::ranges::count(choices, row.fields.at("answer")) > 0;
  }
  if (keyed == nullptr || fits_text) return std::nullopt;
  // Columns such as "option 1" say how they are counted.
  const std::string& first_column = header.columns.at("choices").front();
  if (fits_0 != fits_1) return fits_1 ? 1 : 0;
  if (fits_0 && (first_column.ends_with('0') || first_column.ends_with('1')))
    return first_column.back() - '0';
  keyed->reject(fits_0 ? "the answers are numbers that could count from 0 or from 1; say which "
                         "with --answers-from"
                       : "the answers are numbers, and some fit no choice whether they count from "
                         "0 or from 1; correct them, or "
                         "give --answers-from to have the first one named");
}

void read_numeric_keys(std::vector<Record>& rows, std::size_t first_key) {
  for (Record& row : rows) {
    const auto number = key_number(row);
    if (!number || !row.has("choices")) continue;
    if (*number < first_key || *number - first_key >= row.fields.at("choices").size()) {
      row.reject(fmt::format("the answer {} is no choice's number, counting from {}; correct it",
                             *number, first_key));
    }
    row.fields["answer"] = *number - first_key;
  }
}

class HeldRows final : public RecordSource {
 public:
  explicit HeldRows(std::vector<Record> rows) : rows_(std::move(rows)) {}

  std::optional<Record> next() override {
    if (given_ == rows_.size()) return std::nullopt;
    return std::move(rows_[given_++]);
  }

 private:
  std::vector<Record> rows_;
  std::size_t given_ = 0;
};

}  // namespace

RecordStream read_table_rows(std::unique_ptr<LineReader> lines, const std::string& first_line,
                             const RowLayout& layout) {
  const std::vector<DelimitedRow> table = read_delimited(*lines, first_line);
  for (const DelimitedRow& row : table) {
    if (row.cells.size() <= 2 * kMostChoices) continue;
    throw InputError(fmt::format("{}: the row has over {} cells; give one question a row",
                                 row.origin, 2 * kMostChoices));
  }
  const Header header = find_header(table, layout.columns, lines->name());
  std::vector<Record> rows;
  for (const DelimitedRow& row : std::span(table).subspan(header.first_row)) {
    // `cat` leaves each file's header in the middle of its output.
    if (row.cells != header.cells) rows.push_back(to_record(row, header));
  }
  const auto first_key = layout.answers_from ? layout.answers_from : infer_first_key(rows, header);
  if (first_key) read_numeric_keys(rows, *first_key);
  return std::make_unique<HeldRows>(std::move(rows));
}

}  // namespace kgprobe
