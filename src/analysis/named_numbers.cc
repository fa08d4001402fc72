#include "analysis/comparison.h"
#include "base/strings.h"

namespace kgprobe {

std::vector<NamedNumber> named_numbers(const Table& table, const TableSection& section) {
  std::vector<NamedNumber> numbers;
  for (const Row& row : section.rows) {
    std::vector<std::string> labels;
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (table.columns[i].kind == Column::Kind::kLabel) labels.push_back(row[i].label);
      const std::vector<std::string> keys = table.columns[i].number_keys();
      for (std::size_t part = 0; part < keys.size(); ++part) {
        numbers.push_back({join(labels, " "), keys[part], row[i].numbers[part],
                           table.columns[i].kind == Column::Kind::kCount});
      }
    }
  }
  return numbers;
}

}  // namespace kgprobe
