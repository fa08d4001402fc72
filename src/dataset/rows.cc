#include "dataset/rows.h"

#include <fmt/format.h>

#include <algorithm>

#include "kgprobe/base/error.h"
#include "kgprobe/base/limits.h"
#include "kgprobe/base/strings.h"

namespace kgprobe {
namespace {

bool is_blank(const Json& value) {
  return value.is_null() || (value.is_string() && value.get_ref<const std::string&>().empty());
}

Json take_field(Record& row, const std::string& name) {
  std::vector<std::string> names;
  for (const auto& entry : row.fields.get_ref<const Json::object_t&>())
    names.push_back(entry.first);
  auto found = std::ranges::find(names, name);
  if (found == names.end()) found = std::ranges::find(names, lower(name), lower);
  if (found == names.end()) {
    row.reject(fmt::format("`columns` names \"{}\", and the row has only {}; correct the name",
                           name, join(names, ", ")));
  }
  Json value = std::move(row.fields[*found]);
  row.fields.erase(*found);
  return value;
}

}  // namespace

void rename_columns(Record& row, const ColumnNames& columns) {
  Json renamed = Json::object();
  for (const auto& [field, names] : columns) {
    Json values = Json::array();
    for (const std::string& name : names) values.push_back(take_field(row, name));
    // Questions with fewer choices than the widest leave their last cells empty.
    while (names.size() > 1 && !values.empty() && is_blank(values.back())) {
      values.erase(values.size() - 1);
    }
    renamed[field] = names.size() == 1 ? std::move(values[0]) : std::move(values);
  }
  row.fields.update(renamed);
}

RecordStream open_rows(const RecordFile& file, const UnparsedKeys& unparsed) {
  auto lines = std::make_unique<LineReader>(file.path, file.layout.encoding);
  std::optional<std::string_view> line = lines->next();
  while (line && trim(*line).empty()) line = lines->next();
  if (!line)
    throw InputError(lines->name() +
                     " holds no records; check the file, or the stage that writes it");

  const std::string first(*line);
  const auto rename = [columns = file.layout.columns](Record& row) {
    if (row.fields.size() > kMostFields)
      row.reject(fmt::format("it has over {} fields; give one question an object", kMostFields));
    if (!columns.empty() && !row.has("of")) rename_columns(row, columns);
  };
  if (first.starts_with("PAR1") && std::filesystem::is_regular_file(file.path)) {
    return transform_records(read_parquet_rows(file.path), rename);
  }
  const std::string name = ascii_lower(file.path.filename().string());
  const bool looks_like_json = trim(first).starts_with('{') || trim(first).starts_with('[');
  const bool is_table = contains(name, ".csv") || contains(name, ".tsv")
                            ? !trim(first).starts_with("{\"")
                            : !looks_like_json && !contains(name, ".json");
  if (is_table) return read_table_rows(std::move(lines), first, file.layout);
  return transform_records(read_json_rows(std::move(lines), first, unparsed), rename);
}

}  // namespace kgprobe
