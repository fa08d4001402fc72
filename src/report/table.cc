#include "report/table.h"

#include <algorithm>

#include "base/escape.h"
#include "base/lists.h"
#include "base/strings.h"

namespace kgprobe {

std::vector<std::string> Column::number_keys() const {
  if (kind == Kind::kLabel) return {};
  if (kind == Kind::kQuartiles) return {key + "_median", key + "_q1", key + "_q3"};
  if (kind == Kind::kMeanAndSd) return {key + "_mean", key + "_sd"};
  return {key};
}

bool Column::has_intervals() const {
  return kind != Kind::kLabel && kind != Kind::kCount && kind != Kind::kExactPercent &&
         kind != Kind::kExactNumber;
}

bool Table::has_rows() const {
  return std::ranges::any_of(sections, [](const TableSection& one) { return !one.rows.empty(); });
}

void add_sections(std::vector<Table>& tables, std::vector<Table> more) {
  for (std::size_t i = 0; i < tables.size(); ++i)
    append(tables[i].sections, std::move(more.at(i).sections));
  if (tables.empty()) tables = std::move(more);
}

void write_table(const Table& table, const Path& folder, OutputSet& outputs) {
  outputs.add(folder / (table.name + ".csv"), to_csv(table));
  outputs.add(folder / (table.name + ".md"), to_markdown(table));
  outputs.add(folder / (table.name + ".json"), to_json(table));
  outputs.add(folder / (table.name + ".tex"), to_latex(table));
}

std::string UnitName::heading() const {
  std::string text = model_label() + " on " + dataset_label();
  if (!variant.empty()) text += ", variant " + labels.of(variant);
  if (!shortfall.empty()) text += " - PARTIAL: " + shortfall;
  return printable(text);
}

std::string UnitName::system() const {
  return variant.empty() ? model_label() : model_label() + ", " + labels.of(variant);
}

std::string UnitName::csv_fields() const {
  return escape_csv(model) + ',' + escape_csv(dataset) + ',' + escape_csv(variant_key());
}

}  // namespace kgprobe
