#pragma once

#include <set>

#include "engine/manifest.h"
#include "engine/report.h"

namespace kgprobe {

constexpr std::string_view kShardPrefix = "shard-";
constexpr const char* kEarlierFolder = "earlier";
Path shard_folder(const Path& run_folder, Shard shard);

class RunFolder;

/// Keeps each stage's output as it passes, in one sub-folder of a run's.
class StageFiles {
 public:
  StageFiles(RunFolder& run, std::string own_folder)
      : run_(&run), own_folder_(std::move(own_folder)) {}

  RecordStream keep(std::string_view stage, RecordStream records);
  /// In order, and relative to the run's folder.
  const std::vector<std::string>& names() const { return names_; }

 private:
  RunFolder* run_;
  std::string own_folder_;
  std::vector<std::string> names_;
};

/// A run's files, which all appear at its end. Another run that is there is set aside first.
class RunFolder {
 public:
  /// Throws InputError if the settings name no folder, or no plain files of questions, or if
  /// the run would replace a file of the user's.
  static void check(const Settings& settings);

  /// A shard has a sub-folder of the settings' output, and no report.
  explicit RunFolder(const Settings& settings);
  RunFolder(Path folder, Manifest manifest, const Settings& settings);

  /// A sub-folder of its own, named after a model.
  StageFiles files_for(const std::string& model_name);
  Manifest& manifest() { return manifest_; }
  OutputFile& add_file(const std::string& name);
  /// Takes a record of the last stage.
  void add_result(const Record& record);

  /// Writes the report, and prints it.
  void finish();

 private:
  void commit();

  Path folder_;
  Manifest manifest_;
  OutputSet outputs_;
  std::optional<Report> report_;
  std::set<std::string> taken_ = {".", "report", "slurm", kEarlierFolder, kManifestFile};
};

}  // namespace kgprobe
