#include "pipeline/scoring_job.h"

#include <fmt/format.h>

#include "kgprobe/base/log.h"
#include "kgprobe/base/strings.h"

namespace kgprobe {
namespace {

std::unique_ptr<Scorer> load_and_say_so(const Model& model) {
  model.log_loading();
  return model.load_scorer();
}

}  // namespace

ScoringJob::ScoringJob(const Model& model, const std::optional<Path>& cache_folder)
    : model_(&model),
      cache_(cache_folder, model.name()),
      progress_(model.name(), ProgressUnit::kPrompts),
      queue_(cache_, model.cache_scope(), [&model] { return load_and_say_so(model); }, progress_) {}

ProgressState ScoringJob::finish() const {
  const ProgressState state = progress_.state();
  const std::string rate = state.worked == 0
                               ? ""
                               : fmt::format(" in {:.1f} s ({:.1f}/s)", state.seconds,
                                             static_cast<double>(state.worked) / state.seconds);
  log_info(fmt::format("{}: scored {}{}; {} cached", model_->name(),
                       counted(state.worked, "new prompt"), rate, state.skipped));
  return state;
}

}  // namespace kgprobe
