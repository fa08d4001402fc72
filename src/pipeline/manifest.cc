#include "pipeline/manifest.h"

#include <fmt/chrono.h>

#include "kgprobe/base/error.h"
#include "kgprobe/base/hash.h"
#include "kgprobe/model/machine.h"
#include "kgprobe/pipeline/config.h"
#include "pipeline/inputs.h"
#include "pipeline/versions.h"

namespace kgprobe {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kManifestSchema = 1;

std::string now() {
  return fmt::format("{:%FT%TZ}",
                     std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()));
}

Json describe_inputs(const Settings& settings) {
  Json inputs = Json::array();
  const auto add = [&](std::string_view role, const Path& path) {
    inputs.push_back({{"role", role},
                      {"path", fs::weakly_canonical(fs::absolute(path)).string()},
                      {"sha256", file_sha256(path, settings.usable_cache())}});
  };
  for (const RecordFile& file : question_files(settings)) add("questions", file.path);
  if (!settings.graph.empty()) add("graph", graph_file(settings));
  if (!StatementStyle::is_built_in(settings.style)) add("style", settings.style);
  if (!settings.prompt.examples.empty()) add("examples", settings.prompt.examples);
  for (const std::string& wording : settings.variants.wordings) {
    if (!is_built_in_wording(wording)) add("wording", wording);
  }
  return inputs;
}

}  // namespace

Manifest::Manifest(const Settings& settings)
    : fields_({{"schema", kManifestSchema},
               {"versions", library_versions()},
               {"started", now()},
               {"finished", nullptr},
               {"config", describe_settings(settings)},
               {"inputs", describe_inputs(settings)},
               {"models", Json::array()}}) {}

void Manifest::add_model(const Model& model, Json entry, const std::vector<std::string>& files) {
  entry.update({{"device", model.device()},
                {"processor", processor_name()},
                {"vector_instructions", vector_instructions()},
                {"files", files}});
  if (!model.is_served()) entry["products"] = model.products();
  for (const KernelReport& report : model.kernels()) {
    Json gpu = {{"device", fmt::format("cuda:{}", report.gpu.index)},
                {"name", report.gpu.name},
                {"compute_capability", report.gpu.capability / 10.0},
                {"kernels", report.is_tuned ? "tuned" : "plain"}};
    if (!report.is_tuned) gpu["reason"] = report.reason;
    entry["gpus"].push_back(std::move(gpu));
  }
  fields_["models"].push_back(std::move(entry));
  fields_["finished"] = now();
}

void Manifest::inherit_gpus(const Path& folder) {
  Json earlier;
  try {
    earlier = read_json_object(folder / kManifestFile);
  } catch (const InputError&) {
    return;
  }
  for (Json& model : fields_["models"]) {
    for (const Json& before : member(earlier, "models")) {
      const auto is_same = [&](const char* key) {
        return member(before, key) == member(model, key);
      };
      if (!model.contains("gpus") && before.contains("gpus") &&
          std::ranges::all_of(std::array{"name", "fingerprint", "dtype", "device"}, is_same)) {
        model["gpus"] = before.at("gpus");
      }
    }
  }
}

std::string Manifest::text() const { return dumped(fields_, 2) + '\n'; }

Manifest Manifest::from_fields(Json fields) {
  Manifest manifest;
  manifest.fields_ = std::move(fields);
  return manifest;
}

Json read_manifest(const Path& folder) {
  const std::string file = folder / kManifestFile;
  Json manifest = read_json_object(file);
  if (const std::size_t schema = as_count(member(manifest, "schema")).value_or(0);
      schema > kManifestSchema) {
    throw InputError(fmt::format("{} has schema {}, and this kgprobe reads {}; upgrade it", file,
                                 schema, kManifestSchema));
  }
  const auto is_inside = [](const Json& name) {
    const Path path = name.is_string() ? Path(name.get<std::string>()).lexically_normal() : Path();
    return !path.empty() && path.is_relative() && *path.begin() != "..";
  };
  for (const Json& model : member(manifest, "models")) {
    const Json& names = member(model, "files");
    if (!names.is_array() || names.empty() || !std::ranges::all_of(names, is_inside)) {
      throw InputError(file + " lists no files of its own for a model; name them with -i");
    }
  }
  return manifest;
}

std::vector<Path> result_files(const Path& path) {
  if (!fs::is_directory(path)) return {path};
  for (const char* last_stage : {"intervene.jsonl", "features.jsonl", "status.jsonl"}) {
    if (fs::exists(path / last_stage)) return {path / last_stage};
  }
  if (!fs::exists(path / kManifestFile)) {
    throw InputError(fmt::format(
        "{} has no {}; name a run's folder or a file of records, and merge any shards first",
        path.string(), kManifestFile));
  }
  // The manifest, and not a listing, since an earlier run may have left other models here.
  const Json manifest = read_manifest(path);
  std::vector<Path> files;
  for (const Json& model : member(manifest, "models"))
    files.push_back(path / model.at("files").back().get<std::string>());
  return files;
}

}  // namespace kgprobe
