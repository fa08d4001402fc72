#pragma once

#include <set>

#include "base/file_list.h"
#include "kgprobe/base/json.h"

namespace kgprobe {

constexpr const char* kReportFolder = "report";

/// What a run's folder holds of the run before.
class EarlierRun {
 public:
  /// Throws InputError if the folder has a manifest that is not kgprobe's.
  explicit EarlierRun(Path folder);

  /// Whether its manifest names this file.
  bool lists(const std::string& name) const { return listed_.contains(name); }
  /// Throws InputError if one of its files is an input of this command.
  void refuse_inputs() const;

  /// Whether it has a manifest, with other settings or inputs than this one.
  bool differs_from(const Json& manifest) const;
  /// Whether committing these would lose or outdate any of its records, or an edit of its report.
  bool is_changed_by(OutputSet& outputs);

  /// Moves its files to a new folder under earlier/, and says so. The user's own files stay.
  void set_aside(bool with_shards) const;

 private:
  std::set<Path> stage_files() const;

  Path folder_;
  Json manifest_;
  FileList report_;
  std::set<Path> listed_;
  std::set<Path> model_folders_;
};

}  // namespace kgprobe
