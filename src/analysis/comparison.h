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
[[noreturn]] void reject_other_question(const std::string& id, const UnitHead& a,
                                        const UnitHead& b);

/// The same for whole units. Ids such as "1" are shared by data sets that have nothing else in
/// common, so it also throws if one stands for another question in B.
template <typename Unit>
TableSection paired_section(const Unit& a, const Unit& b) {
  return paired_section(a, b, a.count([&](const auto& first) {
    const auto* second = b.find(first.id);
    if (second != nullptr && a.name.variant == b.name.variant &&
        first.digest.contradicts(second->digest))
      reject_other_question(first.id, a, b);
    return second != nullptr;
  }));
}
struct Paired {
  Estimate a;
  Estimate b;
  Estimate difference;
};

/// On the questions for which neither measure is NaN. The difference is a mean over them, so it is
/// the one that a report gives for the same change.
template <typename Unit>
Paired paired(const Unit& a, const auto& of_a, const Unit& b, const auto& of_b,
              const Scale& scale) {
  const auto mean = [&](double weight_a, double weight_b, const Scale& own) {
    return a.mean(
        [&](const auto& first) {
          const auto* second = b.find(first.id);
          return second == nullptr ? NAN : (weight_a * of_a(first)) + (weight_b * of_b(*second));
        },
        own);
  };
  const double width = scale.high - scale.low;
  return {mean(1, 0, scale), mean(0, 1, scale), mean(-1, 1, {-width, width, scale.is_discrete})};
}

void add_difference(TableSection& section, std::string_view row, std::string_view measure,
                    const Paired& both);
/// `both` has A's section and then B's, with the same rows from the same resampler. Each new row
/// starts with its name.
void add_differences(TableSection& section, const Table& both);
/// Fills each last column from the differences before it. The tables share the chance of an error.
void name_larger_sides(std::span<Table> tables);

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
