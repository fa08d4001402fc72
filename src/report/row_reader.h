#pragma once

#include <algorithm>
#include <span>

#include "kgprobe/report/table.h"

namespace kgprobe {

/// Reads one unit's rows of a finished table, by the columns' keys.
class RowReader {
 public:
  RowReader(const Table& table, const UnitName& unit) : columns_(table.columns) {
    const auto section = std::ranges::find(table.sections, unit, &TableSection::unit);
    if (section != table.sections.end()) rows_ = section->rows;
  }

  std::span<const Row> rows() const { return rows_; }
  const std::string& text(const Row& row, std::string_view key) const { return at(row, key).label; }
  const Estimate& number(const Row& row, std::string_view key) const {
    return at(row, key).numbers.front();
  }

 private:
  const Cell& at(const Row& row, std::string_view key) const {
    return row.at(std::ranges::find(columns_, key, &Column::key) - columns_.begin());
  }

  std::span<const Column> columns_;
  std::span<const Row> rows_;
};

}  // namespace kgprobe
