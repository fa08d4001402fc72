#include "engine/earlier_run.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/log.h"
#include "base/strings.h"
#include "engine/chain.h"
#include "engine/run_folder.h"
#include "engine/user_files.h"
#include "kgprobe/base/error.h"
#include "kgprobe/base/hash.h"

namespace kgprobe {
namespace {

namespace fs = std::filesystem;

Json read_own_manifest(const Path& folder) {
  const Path file = folder / kManifestFile;
  if (!fs::exists(file)) return nullptr;
  Json fields;
  try {
    fields = read_json_object(file);
  } catch (const InputError&) {
    fields = nullptr;
  }
  if (member(fields, "versions").contains("kgprobe")) return read_manifest(folder);
  throw InputError(file.string() +
                   " is not a manifest that kgprobe wrote; move it, or name another folder");
}

bool is_stage_file(const Path& file) {
  const auto is_its_stage = [&](const Stage* stage) { return file.stem() == stage->name; };
  return file.extension() == ".jsonl" && std::ranges::any_of(declared_stages(), is_its_stage) &&
         fs::is_regular_file(file) && is_kgprobe_output(file);
}

// Named after the time when the run finished.
Path unused_folder(const Path& parent, const Json& finished) {
  std::string stem = finished.is_string() ? finished.get<std::string>().substr(0, 40) : "";
  std::erase_if(stem, [](char one) { return !contains("0123456789-TZ", {&one, 1}); });
  if (stem.empty()) stem = "unfinished";
  Path folder = parent / stem;
  for (int copy = 2; fs::exists(folder); ++copy) folder = parent / fmt::format("{}-{}", stem, copy);
  return folder;
}

}  // namespace

EarlierRun::EarlierRun(Path folder)
    : folder_(std::move(folder)),
      manifest_(read_own_manifest(folder_)),
      report_(folder_ / kReportFolder, "report") {
  for (const Json& model : member(manifest_, "models")) {
    for (const Json& name : model.at("files"))
      model_folders_.insert(listed_.emplace(name.get<std::string>()).first->parent_path());
  }
}

std::set<Path> EarlierRun::stage_files() const {
  std::set<Path> files;
  for (const Path& model : model_folders_) {
    if (!fs::is_directory(folder_ / model)) continue;
    for (const auto& entry : fs::directory_iterator(folder_ / model)) {
      if (is_stage_file(entry.path())) files.insert(model / entry.path().filename());
    }
  }
  // Even if the user has edited them past recognition.
  for (const Path& name : listed_) {
    if (fs::is_regular_file(folder_ / name)) files.insert(name);
  }
  return files;
}

void EarlierRun::refuse_inputs() const {
  for (const Path& name : stage_files()) refuse_if_input(folder_ / name);
}

bool EarlierRun::differs_from(const Json& manifest) const {
  return !manifest_.is_null() && !first_difference(manifest_, manifest).empty();
}

bool EarlierRun::is_changed_by(OutputSet& outputs) {
  std::map<Path, OutputFile*> fresh;
  for (const auto& [path, file] : outputs.files()) {
    if (path.extension() != ".jsonl") continue;
    const Path name = path.parent_path().filename() / path.filename();
    fresh[name] = file;
    model_folders_.insert(name.parent_path());
  }
  const auto is_changed = [&](const Path& name) {
    return !fresh.contains(name) || fresh.at(name)->sha256() != file_sha256(folder_ / name);
  };
  return std::ranges::any_of(stage_files(), is_changed) ||
         std::ranges::any_of(report_.names(), std::bind_front(&FileList::is_edited, &report_));
}

void EarlierRun::set_aside(bool with_shards) const {
  // The manifest goes first, so that what a cut-off move leaves cannot pass for a run.
  std::vector<Path> names = {kManifestFile};
  std::ranges::copy(stage_files(), std::back_inserter(names));
  for (const std::string& name : report_.names()) names.push_back(Path(kReportFolder) / name);
  names.push_back(kReportFolder / report_.file().filename());
  for (const Json& shard : member(manifest_, "shards")) {
    if (const Json& name = member(shard, "shard"); with_shards && name.is_string())
      names.emplace_back(std::string(kShardPrefix) +
                         replace_all(name.get<std::string>(), "/", "-of-"));
  }
  std::erase_if(names, [&](const Path& name) { return !fs::exists(folder_ / name); });
  for (const Path& name : names) refuse_if_input(folder_ / name);

  const Path aside = unused_folder(folder_ / kEarlierFolder, member(manifest_, "finished"));
  for (const Path& name : names) {
    fs::create_directories((aside / name).parent_path());
    fs::rename(folder_ / name, aside / name);
    std::error_code unless_empty;
    if (name.has_parent_path()) fs::remove(folder_ / name.parent_path(), unless_empty);
  }
  log_warning(fmt::format("{} held another run, which is now in {}",
                          folder_.lexically_normal().string(), aside.lexically_normal().string()));
}

}  // namespace kgprobe
