#pragma once

#include "engine/unit_analysis.h"
#include "studies/acceptance/report/question_reader.h"
#include "studies/acceptance/report/unit.h"

namespace kgprobe {

struct AcceptanceSettings {
  Reanalysis reanalysis{};
  /// Leaves out the cases with no evidence, and the questions whose choices have the same tokens.
  bool skip_pathless = true;
};

/// Gathers the records of `intervene` into units.
class Results : public ResultsOf<Unit> {
 public:
  Results(const ReportOptions& options, const AcceptanceSettings& own)
      : ResultsOf(options), own_(own), reader_(own.reanalysis) {}

  struct Added {
    std::size_t unit = 0;
    QuestionDetail detail;
    bool is_measured = true;  ///< If not, the detail is empty.
  };
  /// Throws InputError for a question that its unit already has.
  Added add(const Record& record);

 private:
  AcceptanceSettings own_;
  QuestionReader reader_;
};

}  // namespace kgprobe
