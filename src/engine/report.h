#pragma once

#include "analysis/question_digest.h"
#include "engine/study.h"

namespace kgprobe {

/// The studies whose results the record holds. With none, the first is left to say what is missing.
std::vector<const Study*> studies_in(const Record& record);

/// The names of all the studies' headlines.
std::vector<std::string> headline_measures();

/// Everything that is made from the studies' records: findings, tables, figures and the page.
class Report {
 public:
  /// Throws InputError if `require` or `measures` names a measure that no study has.
  explicit Report(Settings settings);

  void add(const Record& record);
  /// Call one of these, once. Both throw InputError if the records are incomplete and the settings
  /// do not allow that. This has an analysis for each study, or null.
  std::span<const std::unique_ptr<Analysis>> close();
  /// Adds the files to `outputs` unless the folder is empty, and returns the text for a terminal,
  /// which ends with where the page is.
  std::string finish(const Path& folder, OutputSet& outputs);
  /// Comes after that, once everything is written.
  void enforce_gates() const { kgprobe::enforce_gates(settings_.report.gates, summary_); }

 private:
  /// Tables pair the models and the studies by id.
  void require_same_question(const Record& record);
  /// What every study has: terms, headlines, methods and an overview.
  void add_shared_parts(PageContent& content, ReportFolder* files) const;
  void warn_of_unused_names() const;

  Settings settings_;
  std::map<Hash128, std::pair<QuestionDigest, std::string>> questions_;
  std::vector<std::unique_ptr<Analysis>> analyses_;
  std::set<std::string> datasets_;
  std::vector<Headlines> summary_;
};

}  // namespace kgprobe
