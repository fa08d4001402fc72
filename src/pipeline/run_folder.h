#pragma once

#include <set>

#include "pipeline/manifest.h"

namespace kgprobe {

/// Keeps each stage's output as it passes, in one sub-folder of a run's.
class StageFiles {
 public:
  StageFiles(Path run_folder, std::string own_folder, OutputSet& outputs)
      : run_folder_(std::move(run_folder)),
        own_folder_(std::move(own_folder)),
        outputs_(&outputs) {}

  RecordStream keep(std::string_view stage, RecordStream records);
  /// In order, and relative to the run's folder.
  const std::vector<std::string>& names() const { return names_; }

 private:
  Path run_folder_;
  std::string own_folder_;
  OutputSet* outputs_;
  std::vector<std::string> names_;
};

/// A run's files, which all appear at its end.
class RunFolder {
 public:
  /// Throws InputError if the settings name no folder, or no plain files of questions.
  static void check(const Settings& settings);

  explicit RunFolder(const Settings& settings);

  /// A sub-folder of its own, named after a model.
  StageFiles files_for(const std::string& model_name);
  Manifest& manifest() { return manifest_; }
  Report& report() { return report_; }

  /// Writes the report, and prints it.
  void finish();

 private:
  Path folder_;
  Manifest manifest_;
  OutputSet outputs_;
  Report report_;
  std::set<std::string> taken_ = {".", "report", kManifestFile};
};

void run_acceptance(const Settings& settings);
void run_kscope(const Settings& settings);

}  // namespace kgprobe
