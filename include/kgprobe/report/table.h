#pragma once

#include <string>
#include <vector>

namespace kgprobe {

struct Column {
  enum class Kind {
    kLabel,
    kCount,
    kPercent,
    kQuartiles,  ///< The median, Q1 and Q3, in percent.
    kMeanAndSd,  ///< In percent.
  };

  std::string key;    ///< For CSV.
  std::string title;  ///< For people.
  Kind kind = Kind::kLabel;
};

/// A label, or the numbers that its column's kind calls for: shares from 0 to 1, NaN if undefined.
struct Cell {
  std::string label{};
  std::vector<double> numbers{};
};

/// One unit's rows.
struct TableSection {
  std::string model;
  std::string dataset;
  std::string variant;
  std::string shortfall;
  std::vector<std::vector<Cell>> rows{};
  std::vector<std::string> notes{};
};

struct Table {
  std::string name;  ///< "table1"
  std::string title;
  std::vector<Column> columns;
  std::vector<TableSection> sections{};
};

std::string to_terminal(const Table& table);
std::string to_markdown(const Table& table);
/// One header, and each number in a column of its own.
std::string to_csv(const Table& table);

}  // namespace kgprobe
