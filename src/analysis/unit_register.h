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

/// Those of the record's fields together. Where two disagree, the later is under "field.key".
Json merged_settings(const Record& record, std::initializer_list<std::string> fields);
/// Without the prompts' wording, which one run's variants may change.
UnitSettings without_templates(const UnitSettings& settings);

}  // namespace kgprobe
