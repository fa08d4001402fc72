#include "engine/settings.h"

namespace kgprobe {

void Settings::share_with_readers() {
  layout.seed = sampling.seed;
  prompt.examples_layout = layout;
  prompt.examples_layout.is_borrowed = true;
  if (!trec.runs.empty()) trec_runs = std::make_shared<TrecRuns>(trec, conditions.depth());
}

Path Settings::cache_folder() const {
  if (!cache_dir.empty()) return cache_dir;
  return environment_variable("KGPROBE_CACHE").value_or(user_cache_folder() / "kgprobe");
}

std::optional<Path> Settings::usable_cache() const {
  if (no_cache) return std::nullopt;
  return cache_folder();
}

}  // namespace kgprobe
