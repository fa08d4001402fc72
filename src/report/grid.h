#pragma once

#include <string>
#include <vector>

#include "report/table.h"

// A table's numbers as people read them, for every format.
namespace kgprobe {

using Texts = std::vector<std::string>;

/// 100 for a share, else 1.
double display_scale(const Column& column, const Cell& cell);
/// Empty if it is undefined.
std::string number_text(double value, const Column& column, const Cell& cell);

struct CellText {
  std::string value;
  std::string interval{};  ///< In parentheses, or empty. It is of the cell's first number.
};

std::vector<CellText> row_text(const Table& table, const Labels& labels, const Row& row);
/// Says what is in the parentheses; empty if there are none.
std::string interval_legend(const Table& table);

/// A title without its "Table 1. " or "Figure 1. ", since LaTeX numbers its floats itself.
std::string_view without_number(std::string_view title);

/// A section as lines of cells: the titles, then each row with its intervals beside its numbers or,
/// if that would take more than `width` characters, under them.
struct Grid {
  std::vector<Texts> lines;
  std::size_t lines_per_row = 1;
};
Grid make_grid(const Table& table, const TableSection& section, std::size_t width);

/// A table for booktabs. `alignment` has an l or an r for each column; only the caption is escaped.
std::string latex_float(const std::string& alignment, const std::string& caption,
                        const std::string& label, const std::string& body);

/// Pads the cells into columns, each to the left if `is_left` says so.
std::string align_columns(const std::vector<Texts>& lines, const std::vector<bool>& is_left);

}  // namespace kgprobe
