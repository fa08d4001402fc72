#include <fmt/format.h>

#include "engine/config.h"
#include "engine/manifest.h"
#include "engine/run_folder.h"
#include "engine/setting_table.h"

namespace kgprobe {
namespace {

namespace fs = std::filesystem;

// The path may be a run's folder, one that has only its shards yet, or one model's part of a run.
std::optional<Path> folder_with_manifest(const Path& path) {
  if (!fs::is_directory(path)) return std::nullopt;
  std::vector<Path> folders = {path};
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
    if (entry.path().filename().string().starts_with(kShardPrefix)) folders.push_back(entry.path());
  }
  folders.push_back(fs::canonical(path).parent_path());
  for (const Path& folder : folders) {
    if (fs::exists(folder / kManifestFile)) return folder;
  }
  return std::nullopt;
}

Json settings_of_run(const Path& folder) {
  Json config = member(read_manifest(folder), "config");
  // Release 0.1.0, which had no `digits`, wrote its own default here, and that was no choice.
  if (config.is_object() && !config.contains("digits")) config.erase("skip_pathless");
  return config;
}

}  // namespace

void take_from_runs(const Setting& setting, std::span<const std::string> inputs) {
  std::optional<std::pair<std::string, std::string>> first;
  for (const std::string& input : inputs) {
    const std::optional<Path> folder = folder_with_manifest(input);
    if (!folder) continue;
    const Json value = member(settings_of_run(*folder), setting.key);
    if (value.is_null()) continue;
    const std::string text = as_text(value);
    if (first && first->second != text) {
      throw InputError(fmt::format("`{}` is {} in {} and {} in {}; choose one for both with {}",
                                   setting.key, first->second, first->first, text, input,
                                   setting.flag()));
    }
    first.emplace(input, text);
    const std::string where =
        fmt::format("{}: `{}`", (*folder / kManifestFile).string(), setting.key);
    apply_setting(setting, {{.kind = YamlValue::Kind::kText, .where = where, .text = text}});
  }
}

}  // namespace kgprobe
