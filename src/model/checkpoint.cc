#include "kgprobe/model/checkpoint.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/lists.h"
#include "kgprobe/base/error.h"
#include "kgprobe/base/json.h"

namespace kgprobe {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSingleFile = "model.safetensors";
constexpr const char* kShardIndex = "model.safetensors.index.json";

std::set<std::string> shard_names(const Path& index_file) {
  const Json index = read_json_object(index_file);
  std::set<std::string> names;
  for (const Json& shard : member(index, "weight_map")) {
    if (!shard.is_string() || Path(shard.get<std::string>()).has_parent_path()) {
      throw InputError(fmt::format("{}: {} is not the name of a file beside it; mend the index",
                                   index_file.string(), shard.dump()));
    }
    names.insert(shard.get<std::string>());
  }
  if (names.empty()) {
    throw InputError(index_file.string() + ": `weight_map` names no shard; download it again");
  }
  return names;
}

}  // namespace

Checkpoint::Checkpoint(const std::string& folder_or_name) : name_(folder_or_name) {
  if (fs::is_directory(folder_or_name)) {
    folder_ = folder_or_name;
    name_ = (fs::absolute(folder_) / "").lexically_normal().parent_path().filename();
  } else if (fs::exists(folder_or_name)) {
    throw InputError(folder_or_name + " is a file; name the folder that holds the checkpoint");
  } else {
    folder_ = hub_.emplace(folder_or_name, HubSettings::from_environment()).snapshot_folder();
  }
}

std::optional<Path> Checkpoint::find(const std::string& file, Absence absence) const {
  if (hub_) return hub_->fetch(file, absence);
  if (fs::exists(folder_ / file)) return folder_ / file;
  return std::nullopt;
}

Path Checkpoint::require(const std::string& file) const {
  if (auto path = find(file)) return *path;
  throw InputError(fmt::format("{} is missing; copy or download the whole checkpoint",
                               (folder_ / file).string()));
}

std::vector<Path> Checkpoint::weight_files() const {
  if (auto single = find(kSingleFile)) return {*single};
  const auto index = find(kShardIndex);
  if (!index) {
    throw InputError(
        fmt::format("{} has neither {} nor {}; download the whole checkpoint, or if it has only "
                    "pytorch_model.bin, convert it with transformers' save_pretrained",
                    folder_.string(), kSingleFile, kShardIndex));
  }
  return mapped(shard_names(*index), [this](const std::string& shard) { return require(shard); });
}

bool Checkpoint::has_weights_at_hand() const {
  const auto is_here = [&](const std::string& file) { return fs::exists(folder_ / file); };
  if (!hub_) return !weight_files().empty();  // Which says what a folder lacks.
  return is_here(kSingleFile) ||
         (is_here(kShardIndex) && std::ranges::all_of(shard_names(folder_ / kShardIndex), is_here));
}

}  // namespace kgprobe
