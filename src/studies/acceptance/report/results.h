#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/unit_register.h"
#include "model/precision_error.h"
#include "studies/acceptance/report/question_reader.h"
#include "studies/acceptance/report/unit.h"

namespace kgprobe {

struct ResultOptions {
  Reanalysis reanalysis{};
  bool partial = false;  ///< Accepts an incomplete set of records, and says so in each output.
  /// Leaves out the cases with no evidence, and the questions whose choices have the same tokens.
  bool skip_pathless = true;
  std::uint64_t resamples = 1000;
  Labels labels{};
};

/// Gathers the records of `intervene` into units.
class Results : public ResultsOf<Unit> {
 public:
  explicit Results(const ResultOptions& options)
      : ResultsOf(options.partial, options.resamples, options.labels),
        options_(options),
        reader_(options.reanalysis) {}

  struct Added {
    std::size_t unit = 0;
    QuestionDetail detail;
    bool is_measured = true;  ///< If not, the detail is empty.
  };
  /// Throws InputError for a question that its unit already has.
  Added add(const Record& record);

 private:
  ResultOptions options_;
  QuestionReader reader_;
};

}  // namespace kgprobe
