#pragma once

#include <map>
#include <string>
#include <vector>

#include "kgprobe/model/precision_error.h"
#include "kgprobe/report/question_result.h"

namespace kgprobe {

/// The questions that are summarised together: one model with its settings, one data set and one
/// variant. Units are never pooled.
struct Unit {
  std::string model;  ///< Its name, and the settings that tell it from others of that name.
  std::string dataset;
  std::string variant;
  std::string shortfall;  ///< "150 of 200 questions", if the model's records are incomplete.
  std::vector<QuestionResult> questions;
  std::string dtype{};
  PrecisionError precision_error{};  ///< Over all the model's data sets and variants.
};

/// Gathers records into units, and checks that none is missing or repeated.
class Results {
 public:
  /// Throws InputError for a question that its unit already has.
  void add(const Record& record);

  /// In order of first appearance. When a stage of a pipe dies, the later ones see a clean end of
  /// input; so an incomplete set is an InputError unless `allow_partial`.
  std::vector<Unit> units(bool allow_partial) const;

 private:
  struct Setup {
    std::string name;
    nlohmann::json settings;  ///< With sorted keys, since tools such as jq reorder them.
    /// For each `of`, how often each `index` came.
    std::map<std::size_t, std::map<std::size_t, std::size_t>> arrivals{};
    PrecisionError precision_error{};
  };

  struct Group {
    std::size_t setup = 0;
    std::string dataset;
    std::string variant;
    std::vector<QuestionResult> questions{};
    std::map<std::string, std::string> origins{};  ///< By question id.
  };

  std::size_t setup_of(const Record& record);
  std::string label_of(const Setup& setup) const;
  static std::string shortfall_of(const Setup& setup);

  std::vector<Setup> setups_;
  std::vector<Group> groups_;
  Notices notices_;
};

}  // namespace kgprobe
