#pragma once

#include "analysis/comparison.h"
#include "analysis/explorer.h"
#include "analysis/unit_register.h"
#include "base/lists.h"
#include "engine/study.h"

namespace kgprobe {

/// Gathers one study's records into its units, each of which has a `prepare(resamples)`.
template <typename AnyUnit>
class ResultsOf {
 public:
  using Unit = AnyUnit;

  explicit ResultsOf(ReportOptions options) : options_(std::move(options)) {}
  const ReportOptions& options() const { return options_; }

  /// In order of first appearance; call it once, and keep this object as long as them.
  std::vector<Unit> take_units() {
    if (units_.empty()) throw InputError("there are no records to report on; check the input");
    for (std::size_t i = 0; i < units_.size(); ++i) {
      register_.describe(i, options_.partial, units_[i]);
      units_[i].prepare(options_.resamples);
    }
    return std::move(units_);
  }

 protected:
  /// As UnitRegister::add. A new unit starts as `start`, which has its settings.
  std::size_t enter(const Record& record, Unit start, const UnitSettings& setup,
                    std::initializer_list<const Field<PrecisionError>*> checks) {
    const std::size_t place = register_.add(record, start, setup, checks);
    if (place == units_.size()) units_.push_back(std::move(start));
    return place;
  }
  Unit& unit(std::size_t place) { return units_[place]; }

 private:
  ReportOptions options_;
  UnitRegister register_{options_.labels};
  std::vector<Unit> units_;
};

/// The part of an Analysis that is the same for every study. For its kind of unit, the study gives
/// `part_names`, `offer_measures`, `method_of`, `compare_units` and `compare_parts`.
template <typename Results>
class UnitAnalysis : public Analysis {
 public:
  using Unit = Results::Unit;

  /// `prefix` is the explorer's, and `own` are the further settings that its Results take.
  UnitAnalysis(const Settings& settings, std::string prefix, const auto&... own)
      : results_(settings.report, own...),
        explorer_(settings.report.explorer_limit, std::move(prefix)) {}

  std::span<const Unit> units() const { return units_; }

  void close() override { units_ = results_.take_units(); }

  std::vector<MeasureOffer> offers() const override {
    std::vector<MeasureOffer> all;
    for (const Unit& unit : units_) offer_measures(all, unit);
    return all;
  }

  std::vector<UnitMethod> methods() const override {
    std::vector<UnitMethod> all;
    for (const Unit& unit : units_) {
      if (unit.original) continue;
      const auto variants = filtered(addresses_of(units_), [&](auto* one) {
        return one->original && &units_[*one->original] == &unit;
      });
      all.push_back({&unit, method_of(unit), {variants.begin(), variants.end()}});
    }
    return all;
  }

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
    std::vector<Table> tables;
    if (first.empty() || second.empty()) {
      for (const Unit& unit : units_) add_sections(tables, {compare_parts(unit, a, b)});
      std::erase_if(tables, [](const Table& table) { return table.sections.empty(); });
    } else {
      for (const auto& [i, j] :
           pair_units({first.begin(), first.end()}, {second.begin(), second.end()}))
        add_sections(tables, compare_units(*first[i], *second[j]));
    }
    name_larger_sides(tables);
    return tables;
  }

 protected:
  Results& results() { return results_; }
  Explorer& explorer() { return explorer_; }
  const Explorer& explorer() const { return explorer_; }
  bool shows_published() const { return results_.options().against.has_value(); }

 private:
  std::vector<const Unit*> named(const std::string& name) const {
    return filtered(addresses_of(units_),
                    [&](const Unit* unit) { return name.empty() || unit->names().contains(name); });
  }

  Results results_;
  Explorer explorer_;
  std::vector<Unit> units_;
};

}  // namespace kgprobe
