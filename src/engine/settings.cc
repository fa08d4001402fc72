#include "engine/settings.h"

namespace kgprobe {

void Settings::share_with_readers() {
  layout.seed = sampling.seed;
  prompt.examples_layout = layout;
  prompt.examples_layout.is_borrowed = true;
  if (!trec.runs.empty()) trec_runs = std::make_shared<TrecRuns>(trec, conditions.depth());
  // Two models may share a name, and then only their runs can tell whose label is whose.
  for (std::size_t i = 0; i < model_labels.size(); ++i) {
    if (!model_labels[i].empty() &&
        std::ranges::count(models, models[i].name, &ModelSpec::name) == 1)
      report.labels.chosen[models[i].name] = model_labels[i];
  }
  for (const auto& [name, text] : report.display_names) report.labels.chosen[name] = text;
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
