#pragma once

#include <string>
#include <vector>

#include "base/output_file.h"
#include "report/labels.h"
#include "stats/estimate.h"

namespace kgprobe {

struct UnitName {
  std::string model{};  ///< Its name, and the settings that tell it from others of that name.
  std::string dataset{};
  std::string variant{};
  std::string shortfall{};  ///< "150 of 200 questions", if the model's records are incomplete.
  Labels labels{};

  bool operator==(const UnitName&) const = default;
  /// "flan-t5 on dev, variant rotation-1"
  std::string heading() const;
  std::string model_label() const { return labels.of(model); }
  std::string dataset_label() const { return labels.of(dataset); }
  /// Its model's label, and its variant's if it is one.
  std::string system() const;
  /// Never empty, since pandas drops the rows whose group is.
  std::string variant_key() const { return variant.empty() ? "original" : variant; }
  /// The columns model, dataset and variant.
  std::string csv_fields() const;
};

struct Column {
  enum class Kind {
    kLabel,
    kCount,
    kPercent,
    kExactPercent,  ///< Not an estimate, so it has no interval.
    kNumber,        ///< An estimate that is not a share.
    kFineNumber,    ///< The same, to three decimals.
    kExactNumber,   ///< Neither a share nor an estimate, to four digits.
    kQuartiles,     ///< The median, Q1 and Q3, in percent.
    kMeanAndSd,     ///< In percent.
  };

  std::string key;    ///< For CSV and JSON.
  std::string title;  ///< For people.
  Kind kind = Kind::kLabel;

  /// One for each of its numbers: "lift_median", "lift_q1", "lift_q3".
  std::vector<std::string> number_keys() const;
  bool has_intervals() const;
};

/// A label, or the numbers that its column's kind calls for: shares from 0 to 1, NaN if undefined.
struct Cell {
  std::string label{};
  std::vector<Estimate> numbers{};
  bool is_count = false;  ///< Whatever its column's kind.
};

using Row = std::vector<Cell>;

/// One unit's rows.
struct TableSection {
  UnitName unit;
  std::vector<Row> rows{};
  std::vector<std::string> notes{};
  bool is_variant = false;    ///< Of another section's unit, so of less interest at first sight.
  std::string aggregation{};  ///< Of its statements, unless that is the mean.
  std::string rule{};         ///< Of the test behind its statuses, if it has any.
};

struct Table {
  std::string name;  ///< Its files' stem.
  std::string title;
  std::vector<Column> columns;
  std::vector<TableSection> sections{};
  bool is_standing = false;  ///< Scripts may count on it, so it is written even when it is empty.

  bool has_rows() const;
};

/// Gives each table the sections of its like in `more`. With no tables yet, it takes those whole.
void add_sections(std::vector<Table>& tables, std::vector<Table> more);

/// As one table, those that `make` gives for each unit and `arguments`. There must be a unit.
template <typename Units, typename Make>
Table over_units(const Units& units, Make make, const auto&... arguments) {
  std::vector<Table> whole;
  for (const auto& unit : units) add_sections(whole, {make(unit, arguments...)});
  return std::move(whole.front());
}

/// Without the sections of variants.
std::string to_terminal(const Table& table);
std::string to_markdown(const Table& table);
/// One header, and each number in a column of its own, with the ends of the intervals last.
std::string to_csv(const Table& table);
/// An object for each row, with the CSV's keys and unrounded numbers.
std::string to_json(const Table& table);
/// Floats for booktabs, each of which fits on a page.
std::string to_latex(const Table& table);
std::string to_html(const Table& table);

/// Adds the table to `outputs` as CSV, Markdown, JSON and LaTeX.
void write_table(const Table& table, const Path& folder, OutputSet& outputs);

// What the rows of either study's tables are made of.
using Kind = Column::Kind;

inline Cell label(std::string_view text) { return {.label = std::string(text)}; }
inline Cell count(std::size_t number) { return {.numbers = {{static_cast<double>(number)}}}; }
inline Cell cell(Estimate estimate) { return {.numbers = {std::move(estimate)}}; }
inline Cell undefined() { return cell({}); }

}  // namespace kgprobe
