#pragma once

#include <string>
#include <vector>

#include "engine/settings.h"

namespace kgprobe {

constexpr const char* kManifestFile = "manifest.json";

/// Such as "0.1.0".
std::string version();
/// kgprobe's own version and those of its main libraries, by name.
Json library_versions();

/// What a run was given and what it did: enough to repeat it.
class Manifest {
 public:
  /// Hashes the input files.
  explicit Manifest(const Settings& settings);
  explicit Manifest(Json fields) : fields_(std::move(fields)) {}

  /// `entry` has the study's own settings and counts. `files` are the stages' outputs in order,
  /// relative to the run folder.
  void add_model(const Model& model, Json entry, const std::vector<std::string>& files);
  /// A model whose every result was cached has not been on a GPU. It takes the `gpus` that the same
  /// model has in the folder's earlier manifest, if there is one.
  void inherit_gpus(const Path& folder);
  const Json& fields() const { return fields_; }
  /// Without passwords or tokens.
  std::string text() const;

 private:
  Json fields_;
};

/// Throws InputError for one of a later version, or one that names a file outside its folder.
Json read_manifest(const Path& folder);

/// Where two runs differ in what shapes their results, as in "`seed`"; empty if nowhere.
std::string first_difference(const Json& manifest, const Json& other);

/// For the records of the model that has that label, which may be empty.
std::shared_ptr<const Provenance> provenance_in(const Json& manifest, const Json& model_label);

/// The last stage's files, if the path is a run folder or one model's part of it; else the path.
std::vector<RecordFile> result_files(const Path& path);

}  // namespace kgprobe
