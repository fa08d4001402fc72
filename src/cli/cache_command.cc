#include <fmt/format.h>

#include <algorithm>

#include "base/output_file.h"
#include "base/strings.h"
#include "cli/commands.h"
#include "model/cache_upkeep.h"

namespace kgprobe {
namespace {

namespace fs = std::filesystem;

std::string megabytes(std::size_t bytes) {
  return fmt::format("{:.1f} MB", static_cast<double>(bytes) / 1e6);
}

std::size_t bytes_in(const fs::directory_entry& entry) {
  std::error_code gone;
  if (!entry.is_directory()) {
    const std::size_t size = entry.file_size(gone);
    return gone ? 0 : size;
  }
  std::size_t bytes = 0;
  for (const fs::directory_entry& inner : fs::directory_iterator(entry, gone))
    bytes += bytes_in(inner);
  return bytes;
}

std::string describe_cache(const Path& folder) {
  std::string text = fs::absolute(folder).lexically_normal().string() + '\n';
  for (const auto& [name, title] : {std::pair{"scores.sqlite", "scores and responses"},
                                    {"graphs", "graph indexes"},
                                    {"data", "downloaded data"}}) {
    text += fmt::format("  {:<22}{:>12}\n", title,
                        megabytes(bytes_in(fs::directory_entry(folder / name))));
  }
  const std::vector<CachedModel> models = list_cached_models(folder);
  if (!models.empty())
    text += fmt::format("\n{:>10} {:>10} {:>10} {:>10}  model\n", "scores", "responses", "size",
                        "oldest");
  for (const CachedModel& model : models) {
    text += fmt::format("{:>10} {:>10} {:>10} {:>10}  {}\n", model.scores, model.replies,
                        megabytes(model.bytes), counted(model.oldest_days, "day"),
                        model.name.empty() ? "(not recorded)" : printable(model.name));
  }
  return text;
}

}  // namespace

void cache_command(const Settings& settings) {
  const Path folder = settings.cache_folder();
  const CacheUpkeep& upkeep = settings.upkeep;
  for (const std::string& other : upkeep.merged) merge_cache(folder, other);
  if (!upkeep.pruned_model.empty() &&
      std::ranges::count(list_cached_models(folder), upkeep.pruned_model, &CachedModel::name) ==
          0) {
    throw InputError(fmt::format(
        "the cache has nothing of \"{}\"; `kgprobe cache` lists its models", upkeep.pruned_model));
  }
  if (!upkeep.pruned_model.empty() || upkeep.pruned_days) {
    prune_cache(folder,
                upkeep.pruned_model.empty() ? std::nullopt : std::optional(upkeep.pruned_model),
                upkeep.pruned_days);
  }
  if (upkeep.copy_folder.empty()) {
    write_file("-", describe_cache(folder));
  } else {
    copy_cache(folder, upkeep.copy_folder);
  }
}

}  // namespace kgprobe
