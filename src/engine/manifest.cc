#include "engine/manifest.h"

#include <fmt/chrono.h>

#include <ranges>

#include "base/download.h"
#include "base/strings.h"
#include "dataset/named_data.h"
#include "engine/chain.h"
#include "engine/config.h"
#include "engine/inputs.h"
#include "engine/user_files.h"
#include "kgprobe/base/error.h"
#include "kgprobe/base/hash.h"
#include "kgprobe/model/machine.h"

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
  for (const auto& [role, path] : run_inputs(settings)) {
    inputs.push_back({{"role", role},
                      {"path", fs::weakly_canonical(fs::absolute(path)).string()},
                      {"sha256", file_sha256(path, settings.usable_cache())}});
  }
  return inputs;
}

// An address may hold a password or a token, and a job's options the values of its variables.
void remove_secrets(Json& value, std::string_view key) {
  if (value.is_object()) {
    for (auto& [name, inner] : value.get_ref<Json::object_t&>()) remove_secrets(inner, name);
  } else if (value.is_array()) {
    for (Json& inner : value) remove_secrets(inner, key);
  } else if (value.is_string() && (key == "data_mirror" || key == "url")) {
    const std::string address = without_login(value);
    const std::size_t host = contains(address, "://") ? address.find("://") + 3 : 0;
    value = address.substr(0, address.find_first_of(key == "url" ? "?#" : "/?#", host));
  } else if (value.is_string() && key == "sbatch") {
    const std::string option = value;
    const bool is_plain = option.starts_with('-') && !option.starts_with("--export");
    if (!is_plain && contains(option, "=")) value = option.substr(0, option.find('=') + 1) + "…";
  }
}

// What one machine may set differently from the next, or only names files.
bool is_local_setting(const std::string& key) {
  constexpr auto kKeys = std::to_array<std::string_view>(
      {"shard",     "output",       "threads",     "device",      "batch_tokens", "batch_samples",
       "cache_dir", "no_cache",     "data_mirror", "quiet",       "slurm",        "sbatch",
       "questions", "labels",       "graph",       "graph_names", "models",       "examples",
       "trec_run",  "corpus",       "qrels",       "require",     "full",         "measures",
       "digits",    "display_names"});
  return std::ranges::count(kKeys, key) > 0;
}

}  // namespace

Manifest::Manifest(const Settings& settings)
    : fields_({{"schema", kManifestSchema},
               {"versions", library_versions()},
               {"started", now()},
               {"finished", nullptr},
               {"config", describe_settings(settings)},
               {"inputs", describe_inputs(settings)},
               {"models", Json::array()}}) {
  if (const Labels labels = run_labels(settings); !labels.chosen.empty())
    fields_["labels"] = labels.chosen;
}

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

std::string Manifest::text() const {
  Json shown = fields_;
  remove_secrets(shown, "");
  return dumped(shown, 2) + '\n';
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

std::string first_difference(const Json& manifest, const Json& other) {
  const auto differ = [&](const char* list, const char* key) {
    const auto value = [key](const Json& row) { return member(row, key); };
    return !std::ranges::equal(member(manifest, list), member(other, list), {}, value, value);
  };
  for (const auto& entry : member(manifest, "config").items()) {
    if (!is_local_setting(entry.key()) &&
        member(member(other, "config"), entry.key()) != entry.value())
      return '`' + entry.key() + '`';
  }
  if (differ("inputs", "sha256")) return "its questions or other input files";
  return differ("models", "files") || differ("models", "fingerprint") ? "its models or stages" : "";
}

std::shared_ptr<const Provenance> provenance_in(const Json& manifest, const Json& model_label) {
  const auto graph = decode_or_empty<std::string>(member(member(manifest, "config"), "graph"));
  Provenance provenance{.model_label = decode_or_empty<std::string>(model_label),
                        .graph = is_data_name(graph) ? graph : Path(graph).filename().string()};
  for (const auto& entry : member(manifest, "labels").items()) {
    if (entry.value().is_string()) provenance.labels[entry.key()] = entry.value();
  }
  return std::make_shared<Provenance>(std::move(provenance));
}

std::vector<RecordFile> result_files(const Path& path) {
  if (!fs::is_directory(path)) return {RecordFile{path}};
  // The manifest, and not a listing, since release 0.1.0 left an earlier run's files in place.
  if (const Path own = fs::canonical(path);
      fs::exists(own.parent_path() / kManifestFile) && !fs::exists(own / kManifestFile)) {
    for (RecordFile& file : result_files(own.parent_path())) {
      if (file.path.parent_path() != own) continue;
      file.path = path / file.path.filename();
      return {file};
    }
  }
  const Chain stages = declared_stages();
  for (const Stage* stage : stages | std::views::reverse) {
    const Path file = path / (stage->name + ".jsonl");
    if (fs::exists(file) && !fs::exists(path / kManifestFile)) return {RecordFile{file}};
  }
  if (!fs::exists(path / kManifestFile)) {
    throw InputError(fmt::format(
        "{} has no {}; name a run's folder or a file of records, and merge any shards first",
        path.string(), kManifestFile));
  }
  const Json manifest = read_manifest(path);
  std::vector<RecordFile> files;
  for (const Json& model : member(manifest, "models")) {
    files.push_back({.path = path / model.at("files").back().get<std::string>(),
                     .provenance = provenance_in(manifest, member(model, "label"))});
  }
  return files;
}

}  // namespace kgprobe
