#pragma once

#include <map>
#include <string>
#include <vector>

#include "kgprobe/model/precision_error.h"
#include "kgprobe/report/question_reader.h"
#include "kgprobe/report/unit.h"

namespace kgprobe {

struct ResultOptions {
  Reanalysis reanalysis{};
  bool partial = false;  ///< Accepts an incomplete set of records, and says so in each output.
  std::uint64_t resamples = 1000;
};

/// Gathers records into units, and checks that none is missing or repeated.
class Results {
 public:
  explicit Results(const ResultOptions& options) : options_(options), reader_(options.reanalysis) {}

  struct Added {
    std::size_t unit = 0;
    QuestionDetail detail;
  };
  /// Throws InputError for a question that its unit already has.
  Added add(const Record& record);

  /// In order of first appearance; call it once, and keep this object as long as them. When a stage
  /// of a pipe dies, the later ones see a clean end of input; so an incomplete set is an InputError
  /// unless the options allow it.
  std::vector<Unit> take_units();

 private:
  using Settings = nlohmann::json;  // With sorted keys, since tools such as jq reorder them.

  /// A model and its settings but for the templates, which one run's variants may change.
  struct Setup {
    Settings settings;
    /// For each `of`, how often each `index` came.
    std::map<std::size_t, std::map<std::size_t, std::size_t>> arrivals{};
    PrecisionError precision_error{};
  };

  struct Group {
    std::size_t setup = 0;
    Settings settings;
    std::string dataset;
    std::string variant;
    std::vector<QuestionResult> questions{};
    std::map<std::string, std::string> origins{};  ///< By question id.
  };

  std::size_t group_of(const Record& record);
  std::string label_of(const Group& group) const;
  std::optional<std::size_t> original_of(const Group& group) const;
  static std::string shortfall_of(const Setup& setup);

  ResultOptions options_;
  QuestionReader reader_;
  std::vector<Setup> setups_;
  std::vector<Group> groups_;
};

}  // namespace kgprobe
