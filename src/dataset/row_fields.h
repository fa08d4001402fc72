#pragma once

#include "dataset/choices.h"
#include "dataset/columns.h"

namespace kgprobe {

/// The list or the object in one cell: as JSON, as Python or numpy print it, or as "(A) one (B)
/// other". A null value if it is none of these.
Json list_in_cell(const std::string& cell);

/// Null if the row has none.
inline Json take_field(Record& row, const std::string& name) {
  const auto found = row.fields.find(name);
  if (found == row.fields.end()) return nullptr;
  Json value = std::move(*found);
  row.fields.erase(name);
  return value;
}

inline void rename_field(Record& row, const std::string& from, const std::string& to) {
  Json value = take_field(row, from);
  row.fields[to] = std::move(value);
}

/// The list or the object that a cell spells, or else the value itself.
inline Json unpacked(Json value) {
  Json list = value.is_string() ? list_in_cell(value) : Json();
  return list.is_null() ? std::move(value) : std::move(list);
}

/// The list in one column, or that of several columns' values.
inline Json take_list(Record& row, const Names& columns) {
  if (columns.size() == 1) return unpacked(take_field(row, columns.front()));
  Json values = Json::array();
  for (const std::string& name : columns) values.push_back(take_field(row, name));
  // Questions with fewer choices than the widest leave their last cells empty.
  while (!values.empty() && is_blank(values.back())) values.erase(values.size() - 1);
  return values;
}

inline void put_list(Record& row, const char* field, const Names& columns) {
  if (columns == Names{field} && !member(row.fields, field).is_string()) return;
  Json list = take_list(row, columns);
  row.fields[field] = list.is_string() ? Json::array({std::move(list)}) : std::move(list);
}

}  // namespace kgprobe
