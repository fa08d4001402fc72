#pragma once

#include <set>

#include "pipeline/manifest.h"

namespace kgprobe {

constexpr std::string_view kShardPrefix = "shard-";
Path shard_folder(const Path& run_folder, Shard shard);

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

  /// A shard has a sub-folder of the settings' output, and no report.
  explicit RunFolder(const Settings& settings);
  RunFolder(Path folder, Manifest manifest, const ReportOptions& options);

  /// A sub-folder of its own, named after a model.
  StageFiles files_for(const std::string& model_name);
  Manifest& manifest() { return manifest_; }
  OutputFile& add_file(const std::string& name) { return outputs_.add(folder_ / name); }
  /// Takes a record of the last stage.
  void add_result(const Record& record);

  /// Writes the report, and prints it.
  void finish();

 private:
  Path folder_;
  Manifest manifest_;
  OutputSet outputs_;
  std::optional<Report> report_;
  std::set<std::string> taken_ = {".", "report", "slurm", kManifestFile};
};

void run_acceptance(const Settings& settings);
void run_kscope(Settings settings);

}  // namespace kgprobe
