#include "pipeline/scoring_job.h"

#include <fmt/format.h>

#include "kgprobe/base/log.h"
#include "kgprobe/base/strings.h"
#include "kgprobe/model/machine.h"

namespace kgprobe {
namespace {

std::unique_ptr<Scorer> load_and_say_so(const Model& model) {
  if (model.is_served()) {
    log_info(fmt::format("asking {} for {}", model.device(), model.name()));
    return model.load_scorer();
  }
  log_info(fmt::format("loading {} on {} in {}", model.name(), model.device(), model.dtype()));
  if (model.device() == "cpu" && model.dtype() == "bfloat16" &&
      cpu_products("bfloat16") == "float32") {
    log_info(
        "this processor would only emulate bfloat16, so it holds the weights in bfloat16 and "
        "computes in float32; that saves memory, but no time");
  }
  return model.load_scorer();
}

}  // namespace

ScoringJob::ScoringJob(const Model& model, const std::optional<Path>& cache_folder)
    : model_(&model),
      cache_(cache_folder),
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
