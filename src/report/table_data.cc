#include <algorithm>

#include "base/escape.h"
#include "base/lists.h"
#include "base/strings.h"
#include "kgprobe/base/json.h"
#include "report/grid.h"

namespace kgprobe {
namespace {

// One value of a row, as both formats give it.
struct RowValue {
  std::string key;
  Json value;
  std::string csv;
};

RowValue text_field(std::string key, std::string_view text) {
  return {std::move(key), text, escape_csv(std::string(text))};
}

RowValue number_field(std::string key, double number, const Column& column, const Cell& cell) {
  const bool is_count =
      (cell.is_count || column.kind == Column::Kind::kCount) && !std::isnan(number);
  return {std::move(key),
          is_count ? Json(std::llround(number)) : Json(display_scale(column, cell) * number),
          number_text(number, column, cell)};
}

std::vector<RowValue> fields_of(const Table& table, const TableSection& section, const Row& row) {
  std::vector<RowValue> fields = {text_field("model", section.unit.model),
                                  text_field("dataset", section.unit.dataset),
                                  text_field("variant", section.unit.variant_key())};
  std::vector<RowValue> intervals;
  for (std::size_t i = 0; i < row.size(); ++i) {
    const Column& column = table.columns[i];
    if (column.kind == Column::Kind::kLabel) fields.push_back(text_field(column.key, row[i].label));
    const Texts keys = column.number_keys();
    for (std::size_t part = 0; part < keys.size(); ++part) {
      const Estimate& estimate = row[i].numbers.at(part);
      fields.push_back(number_field(keys[part], estimate.value, column, row[i]));
      if (!column.has_intervals()) continue;
      const Interval interval = estimate.interval();
      intervals.push_back(number_field(keys[part] + "_ci_low", interval.low, column, row[i]));
      intervals.push_back(number_field(keys[part] + "_ci_high", interval.high, column, row[i]));
    }
  }
  std::ranges::move(intervals, std::back_inserter(fields));
  if (!section.rule.empty()) fields.push_back(text_field("rule", section.rule));
  if (!section.aggregation.empty())
    fields.push_back(text_field("aggregation", section.aggregation));
  if (std::ranges::any_of(table.sections, [](auto& one) { return !one.unit.shortfall.empty(); })) {
    fields.push_back(text_field("partial", section.unit.shortfall));
  }
  return fields;
}

}  // namespace

std::string to_csv(const Table& table) {
  const Row blank = mapped(table.columns, [](const Column& column) {
    return Cell{.numbers = std::vector<Estimate>(column.number_keys().size())};
  });
  const TableSection nothing{.unit = {}};
  const TableSection& first = table.sections.empty() ? nothing : table.sections.front();
  std::string text = join(mapped(fields_of(table, first, blank), &RowValue::key), ",") + '\n';
  for (const TableSection& section : table.sections) {
    for (const Row& row : section.rows)
      text += join(mapped(fields_of(table, section, row), &RowValue::csv), ",") + '\n';
  }
  return text;
}

std::string to_json(const Table& table) {
  Json rows = Json::array();
  Json notes = Json::array();
  for (const TableSection& section : table.sections) {
    for (const Row& row : section.rows) {
      Json& object = rows.emplace_back(Json::object());
      for (RowValue& field : fields_of(table, section, row))
        object[field.key] = std::move(field.value);
    }
    for (const std::string& note : section.notes) {
      notes.push_back({{"model", section.unit.model},
                       {"dataset", section.unit.dataset},
                       {"variant", section.unit.variant_key()},
                       {"note", note}});
    }
  }
  const Json whole = {{"schema", 1},
                      {"name", table.name},
                      {"title", table.title},
                      {"rows", rows},
                      {"notes", notes}};
  return dumped(whole, 1) + '\n';
}

}  // namespace kgprobe
