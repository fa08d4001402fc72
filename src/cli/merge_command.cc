#include <fmt/format.h>

#include <algorithm>

#include "base/lists.h"
#include "cli/commands.h"
#include "engine/inputs.h"
#include "engine/run_folder.h"

namespace kgprobe {
namespace {

namespace fs = std::filesystem;

RecordStream merged_files(const std::vector<Path>& files) {
  std::ranges::for_each(files, protect_input);
  return merge_shards(mapped(files, [](const Path& file) { return read_records({{file}}); }));
}

// Each input is one shard's folder, or a run's folder that holds some.
std::vector<Path> shard_folders(const std::vector<std::string>& inputs) {
  std::vector<Path> folders;
  for (const Path input : inputs) {
    const std::size_t before = folders.size();
    if (!fs::is_directory(input))
      throw InputError(input.string() + " is not a folder; merge either folders or files");
    for (const fs::directory_entry& entry : fs::directory_iterator(input)) {
      if (entry.path().filename().string().starts_with(kShardPrefix) &&
          fs::exists(entry.path() / kManifestFile))
        folders.push_back(entry.path());
    }
    if (folders.size() > before) continue;
    if (!fs::exists(input / kManifestFile))
      throw InputError(input.string() +
                       " holds no finished shard; wait for them, or run them again");
    folders.push_back(input);
  }
  std::ranges::sort(folders);
  return folders;
}

// Each kind of GPU and kernels that any shard had is listed once.
void add_gpus(Json& models, const Json& shard_models) {
  for (std::size_t i = 0; Json& model : models) {
    for (const Json& gpu : member(item_or_null(shard_models, i++), "gpus")) {
      if (!model["gpus"].is_array()) model["gpus"] = Json::array();
      if (std::ranges::count(model["gpus"], gpu) == 0) model["gpus"].push_back(gpu);
    }
  }
}

void merge_runs(const Settings& settings) {
  const std::vector<Path> folders = shard_folders(settings.questions);
  Json manifest = read_manifest(folders.front());
  Json shards = Json::array();
  for (const Path& folder : folders) {
    const Json own = read_manifest(folder);
    if (!member(own, "config").is_object())
      throw InputError((folder / kManifestFile).string() + " has no `config`; run the shard again");
    if (const std::string difference = first_difference(manifest, own); !difference.empty()) {
      throw InputError(
          fmt::format("{} differs from {} in {}; make every shard with the same settings",
                      folder.string(), folders.front().string(), difference));
    }
    add_gpus(manifest["models"], member(own, "models"));
    shards.push_back({{"shard", member(member(own, "config"), "shard")},
                      {"started", member(own, "started")},
                      {"finished", member(own, "finished")},
                      {"models", member(own, "models")}});
  }
  manifest["config"]["shard"] = nullptr;
  for (Json& model : manifest["models"]) {
    for (const char* of_one_shard : {"prompts", "scoring_seconds", "precision_error"})
      model.erase(of_one_shard);
  }
  manifest["shards"] = std::move(shards);

  const Path output = output_folder(settings);
  if (output.empty() && settings.questions.size() > 1)
    throw InputError("no output folder is named; give -o FOLDER");
  RunFolder run(output.empty() ? Path(settings.questions.front()) : output, Manifest(manifest),
                settings);
  for (const Json& model : member(manifest, "models")) {
    const Json& names = member(model, "files");
    const auto provenance = provenance_in(manifest, member(model, "label"));
    for (const Json& name : names) {
      const auto files =
          mapped(folders, [&](const Path& folder) { return folder / name.get<std::string>(); });
      OutputFile& file = run.add_file(name);
      const RecordStream records = merged_files(files);
      while (auto record = records->next()) {
        file.write(to_line(*record));
        record->provenance = provenance;
        if (&name == &names.back()) run.add_result(*record);
      }
    }
  }
  run.finish();
}

}  // namespace

void merge_command(const Settings& settings) {
  if (settings.questions.empty())
    throw InputError("no shards are named; give -i and their files, or a sharded run's folder");
  if (fs::is_directory(settings.questions.front())) {
    merge_runs(settings);
  } else {
    write_records(merged_files({settings.questions.begin(), settings.questions.end()}), settings);
  }
}

}  // namespace kgprobe
