#pragma once

#include <string>
#include <vector>

#include "analysis/unit.h"
#include "report/table.h"

// What `compare` does alike for every study.
namespace kgprobe {

using UnitHeads = std::vector<const UnitHead*>;

/// Places in A and in B, paired by as much of model, data set and variant as it takes. Throws
/// InputError if that is ambiguous.
std::vector<std::array<std::size_t, 2>> pair_units(const UnitHeads& a, const UnitHeads& b);

Table empty_comparison(std::string name, std::string title);
/// With notes on what A and B are. Throws InputError if they have no question in common.
TableSection paired_section(const UnitHead& a, const UnitHead& b, std::size_t common);
/// `both` has A's section and then B's, with the same rows from the same resampler.
void add_differences(TableSection& section, const Table& both, bool names_the_table);
/// Fills the last column from the differences before it.
void name_larger_sides(Table& table, double alpha);

/// One number of a table, named so that it can be set beside another table's.
struct NamedNumber {
  std::string row;      ///< Its row's labels: "low rival@2".
  std::string measure;  ///< Its key in the CSV.
  Estimate estimate;
  bool is_count = false;

  Cell cell_of(Estimate value) const {
    return {.numbers = {std::move(value)}, .is_count = is_count};
  }
};

std::vector<NamedNumber> named_numbers(const Table& table, const TableSection& section);

}  // namespace kgprobe
