#pragma once

#include <string>
#include <vector>

#include "report/table.h"

namespace kgprobe {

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
