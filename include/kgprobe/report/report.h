#pragma once

#include <memory>
#include <optional>
#include <string>

#include "kgprobe/base/hash.h"
#include "kgprobe/base/output_file.h"
#include "kgprobe/report/question_digest.h"
#include "kgprobe/report/results.h"

namespace kgprobe {

class StudyPart;

/// Which of KScope's regressions count: those that beat guessing by a test, or the paper's, which
/// need only beat the majority class.
enum class KeepModels { kSignificant, kPaper };

struct ReportOptions {
  KeepModels keep_models = KeepModels::kSignificant;
  ResultOptions results{};
  std::optional<std::string> against{};  ///< "published" adds the paper's figures.
  std::string note{};                    ///< The user's own words, for the top of the report.
  std::uint64_t explorer_limit = 2000;   ///< Each unit's questions in the page's explorer.
};

/// Everything that is made from either study's records: findings, tables, figures and the page.
class Report {
 public:
  explicit Report(ReportOptions options);
  Report(const Report&) = delete;
  Report& operator=(const Report&) = delete;
  ~Report();

  void add(const Record& record);

  /// Call it once. Adds the files to `outputs` unless the folder is empty, and returns the text for
  /// a terminal. Throws InputError if the records are incomplete and the options do not allow that.
  std::string finish(const Path& folder, OutputSet& outputs);

 private:
  /// Tables pair the models and the studies by id.
  void require_same_question(const Record& record);

  std::map<Hash128, std::pair<QuestionDigest, std::string>> questions_;
  ReportOptions options_;
  std::vector<Unit> scored_units_;
  // Each is made at its study's first record.
  std::unique_ptr<StudyPart> acceptance_;
  std::unique_ptr<StudyPart> kscope_;
};

}  // namespace kgprobe
