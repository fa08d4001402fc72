#pragma once

#include <array>
#include <map>
#include <set>
#include <span>

#include "report/cells.h"

// What `compare` does alike for every study.
namespace kgprobe {

struct UnitSummary {
  UnitName name;
  std::string model;  ///< Its bare name.
  std::map<std::string, std::string> settings;
  std::size_t questions = 0;

  /// Its model's, with and without its settings, and its variant's or else "original".
  std::set<std::string> names() const;
};

/// Those of a study's units that go by the name, or all if it is empty.
template <typename AnyUnit>
std::vector<const AnyUnit*> units_named(std::span<const AnyUnit> units, const std::string& name) {
  std::vector<const AnyUnit*> found;
  for (const AnyUnit& unit : units) {
    if (name.empty() || summary_of(unit).names().contains(name)) found.push_back(&unit);
  }
  return found;
}

template <typename AnyUnit>
std::vector<UnitSummary> summaries_of(const std::vector<const AnyUnit*>& units) {
  std::vector<UnitSummary> all;
  all.reserve(units.size());
  for (const AnyUnit* unit : units) all.push_back(summary_of(*unit));
  return all;
}

/// Places in A and in B, paired by as much of model, data set and variant as it takes. Throws
/// InputError if that is ambiguous.
std::vector<std::array<std::size_t, 2>> pair_units(std::span<const UnitSummary> a,
                                                   std::span<const UnitSummary> b);

Table empty_comparison(std::string name, std::string title);
/// With notes on what A and B are. Throws InputError if they have no question in common.
TableSection paired_section(const UnitSummary& a, const UnitSummary& b, std::size_t common);
/// `both` has A's section and then B's, with the same rows from the same resampler.
void add_differences(TableSection& section, const Table& both, bool names_the_table);
/// Fills the last column from the differences before it.
void name_larger_sides(Table& table, double alpha);

}  // namespace kgprobe
