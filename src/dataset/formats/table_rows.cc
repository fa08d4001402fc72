#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <set>

#include "base/limits.h"
#include "base/strings.h"
#include "dataset/columns.h"
#include "dataset/formats/rows.h"
#include "dataset/row_fields.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

constexpr std::size_t kMaxTitleRows = 10;

// A choice may well be "stem" or "key", so one known word does not make a header.
bool is_header(const Names& cells, const RowLayout& layout) {
  const Columns columns = find_columns(cells, layout);
  if (cells.size() < 2 || !columns.has_question()) return false;
  if (cells.back().size() == 1 && columns.choices.empty() && layout.columns.empty()) return false;
  return layout.columns.contains("question") ||
         std::ranges::count(cells, "question", squeezed) > 0 || !columns.choices.empty() ||
         !columns.keys.empty() || !columns.answers.empty() || !columns.passages.empty();
}

// As in MMLU, a question, its choices and its key; or as in DPR, a question and a list of answers.
Names implied_header(const Names& cells) {
  const std::string& last = cells.back();
  if (cells.size() == 2 && last.starts_with('[') && list_in_cell(last).is_array())
    return {"question", "answers"};
  const bool could_be_key =
      last.size() == 1 || parse_number(last) || std::ranges::count(cells, last) > 1;
  if (cells.size() < 4 || !could_be_key) return {};
  Names header = {"question"};
  for (std::size_t i = 0; i + 2 < cells.size(); ++i) header.push_back(choice_label(i));
  header.emplace_back("answer");
  return header;
}

class TableRows final : public RecordSource {
 public:
  TableRows(CellRows rows, const RowLayout& layout, const std::string& file_name)
      : rows_(std::move(rows)) {
    while (first_rows_.size() < kMaxTitleRows) {
      auto row = rows_();
      if (!row) break;
      if (is_header(row->cells, layout)) {
        take_header(std::move(*row));
        return;
      }
      first_rows_.push_back(std::move(*row));
    }
    if (layout.columns.contains("question") && !layout.is_borrowed) {
      throw InputError(
          fmt::format("{} has no header with \"{}\", which `columns` names; correct the name",
                      file_name, layout.columns.at("question").front()));
    }
    while (!first_rows_.empty() && first_rows_.front().cells.size() == 1) first_rows_.pop_front();
    if (!first_rows_.empty()) header_ = implied_header(first_rows_.front().cells);
    if (!header_.empty()) return;
    throw InputError(
        (first_rows_.empty() ? file_name : first_rows_.front().origin) +
        ": this is not JSON, nor a header with a `question`, nor a question with its "
        "choices and its answer; add such a header, or name the columns with `columns`");
  }

  std::optional<Record> next() override {
    std::optional<CellRow> row;
    if (!first_rows_.empty()) {
      row = std::move(first_rows_.front());
      first_rows_.pop_front();
    } else {
      // `cat` leaves each file's header in the middle of its output.
      for (row = rows_(); row && row->cells == header_;) row = rows_();
    }
    return row ? std::optional(name_cells(std::move(*row))) : std::nullopt;
  }

 private:
  void take_header(CellRow row) {
    for (std::set<std::string> seen; const std::string& cell : row.cells) {
      if (cell.empty() || seen.insert(lower(cell)).second) continue;
      throw InputError(
          fmt::format("{}: two columns are named \"{}\"; rename one", row.origin, cell));
    }
    header_ = std::move(row.cells);
    is_implied_ = false;
    first_rows_.clear();
  }

  Record name_cells(CellRow row) const {
    Record record{.fields = Json::object(), .origin = std::move(row.origin)};
    const std::size_t width = header_.size();
    if (row.cells.size() > width || (is_implied_ && row.cells.size() < width)) {
      record.reject(fmt::format(
          "the row has {}, and the first has {}; put a text that holds the separator in quotes, "
          "and leave no cell out",
          counted(row.cells.size(), "cell"), width));
    }
    row.cells.resize(width);
    auto& fields = record.fields.get_ref<Json::object_t&>();
    fields.reserve(width);
    for (std::size_t i = 0; i < width; ++i) {
      std::string& cell = row.cells[i];
      if (!header_[i].empty()) {
        fields.emplace_back(header_[i], cell.empty() ? Json() : Json(std::move(cell)));
      } else if (i > 0 && !cell.empty()) {  // An unnamed first column is pandas's row number.
        fields.emplace(fmt::format("column_{}", i + 1), std::move(cell));
      }
    }
    return record;
  }

  CellRows rows_;
  std::deque<CellRow> first_rows_;
  Names header_;
  bool is_implied_ = true;
};

}  // namespace

RecordStream read_table_rows(CellRows rows, const RowLayout& layout, const std::string& file_name) {
  const auto checked = [next = std::move(rows)] {
    auto row = next();
    if (row && row->cells.size() > 2 * kMaxChoices) {
      throw InputError(fmt::format("{}: the row has over {} cells; give one question a row",
                                   row->origin, 2 * kMaxChoices));
    }
    return row;
  };
  return std::make_unique<TableRows>(checked, layout, file_name);
}

}  // namespace kgprobe
