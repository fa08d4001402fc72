#pragma once

#include <map>

#include "analysis/unit.h"
#include "kgprobe/base/error.h"

namespace kgprobe {

/// Sorts either study's records into units, and checks that none is missing or repeated.
class UnitRegister {
 public:
  /// These come before the labels of the records' own runs.
  explicit UnitRegister(Labels labels) : labels_(std::move(labels)) {}

  /// Returns the record's unit, numbered in order of first appearance. `setup` is the part of the
  /// settings that all the records of one run share. Throws InputError for a repeated question.
  std::size_t add(const Record& record, const UnitHead& start, const UnitSettings& setup,
                  std::initializer_list<const Field<PrecisionError>*> checks);
  /// When a stage of a pipe dies, the later ones see a clean end of input; so an incomplete set is
  /// an InputError unless it `may_be_partial`.
  void describe(std::size_t place, bool may_be_partial, UnitHead& unit) const;

 private:
  struct Setup {
    UnitSettings settings;
    /// For each `of`, and for shards their inputs, how often each `index` came.
    std::map<std::pair<std::size_t, std::string>, std::map<std::size_t, std::size_t>> arrivals{};
    PrecisionError precision{};
  };

  struct Group {
    std::size_t setup = 0;
    UnitSettings settings;
    std::string model;
    Provenance provenance;
    std::string dataset;
    std::string variant;
    std::map<std::string, std::string> origins{};  ///< By question id.
  };

  std::optional<std::size_t> original_of(const Group& group) const;
  /// " (dtype int8)", where other groups have its name; else empty.
  std::string differences_of(const Group& group) const;
  /// Several models may share it.
  std::string plain_label_of(const Group& group) const;
  Labels labels_of(const Group& group) const;
  static std::string shortfall_of(const Setup& setup);

  Labels labels_;
  std::vector<Setup> setups_;
  std::vector<Group> groups_;
};

/// Gathers one study's records into its units, each of which has a `prepare(resamples)`.
template <typename AnyUnit>
class ResultsOf {
 public:
  using Unit = AnyUnit;

  ResultsOf(bool may_be_partial, std::size_t resamples, Labels labels)
      : register_(std::move(labels)), may_be_partial_(may_be_partial), resamples_(resamples) {}

  /// In order of first appearance; call it once, and keep this object as long as them.
  std::vector<Unit> take_units() {
    if (units_.empty()) throw InputError("there are no records to report on; check the input");
    for (std::size_t i = 0; i < units_.size(); ++i) {
      register_.describe(i, may_be_partial_, units_[i]);
      units_[i].prepare(resamples_);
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
  UnitRegister register_;
  std::vector<Unit> units_;
  bool may_be_partial_;
  std::size_t resamples_;
};

/// Whether the setting is a prompt's wording, which one run's variants may change.
inline bool is_template_setting(const std::string& key) { return key.ends_with("_template"); }

}  // namespace kgprobe
