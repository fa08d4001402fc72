#include "pipeline/scoring_job.h"

#include <fmt/format.h>

#include "kgprobe/base/log.h"
#include "kgprobe/base/strings.h"

namespace kgprobe {

ScoringJob::ScoringJob(const Model& model, const std::optional<Path>& cache_folder)
    : model_(&model),
      cache_(cache_folder),
      progress_(model.name(), ProgressUnit::kPrompts),
      queue_(
          cache_, model.cache_scope(),
          [&model] {
            log_info(model.footprint()
                         ? fmt::format("loading {} on {} in {}", model.name(), model.device(),
                                       model.dtype())
                         : fmt::format("asking {} for {}", model.device(), model.name()));
            return model.load_scorer();
          },
          progress_) {}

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
