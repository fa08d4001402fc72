#pragma once

#include "analysis/explorer.h"
#include "engine/study.h"

namespace kgprobe {

/// The part of an Analysis that is the same for every study. For its kind of unit, the study gives
/// `part_names`, `compare_units` and `compare_parts`.
template <typename Results>
class UnitAnalysis : public Analysis {
 public:
  using Unit = Results::Unit;

  template <typename Options>
  explicit UnitAnalysis(const Options& options) : results_(options) {}

  std::span<const Unit> units() const { return units_; }
  void close() override { units_ = results_.take_units(); }

  std::set<std::string> names() const override {
    std::set<std::string> all;
    for (const Unit& unit : units_) {
      all.merge(unit.names());
      all.merge(unit.part_names());
    }
    return all;
  }

  std::vector<Table> compare(const std::string& a, const Analysis& other,
                             const std::string& b) const override {
    const std::vector<const Unit*> first = named(a);
    const std::vector<const Unit*> second = dynamic_cast<const UnitAnalysis&>(other).named(b);
    return first.empty() || second.empty() ? compare_parts(units(), a, b)
                                           : compare_units(first, second);
  }

 protected:
  Results& results() { return results_; }

 private:
  std::vector<const Unit*> named(const std::string& name) const {
    std::vector<const Unit*> found;
    for (const Unit& unit : units_) {
      if (name.empty() || unit.names().contains(name)) found.push_back(&unit);
    }
    return found;
  }

  Results results_;
  std::vector<Unit> units_;
};

}  // namespace kgprobe
