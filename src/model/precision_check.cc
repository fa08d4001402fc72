#include "kgprobe/model/precision_check.h"

#include <fmt/format.h>

#include "kgprobe/base/log.h"
#include "kgprobe/base/strings.h"
#include "kgprobe/stats/distribution.h"

namespace kgprobe {

void PrecisionCheck::offer(const ScoreRequest& request, const Logprobs& scores, bool takes_mean) {
  const ModelOptions& options = model_->options();
  if (!is_needed() || options.check_prompts == 0) return;
  const Hash128 hash = score_key(std::to_string(options.check_seed), request);
  if (sample_.size() == options.check_prompts && sample_.rbegin()->first < hash) return;
  sample_.try_emplace(hash, Sampled{request, scores, takes_mean});
  if (sample_.size() > options.check_prompts) sample_.erase(--sample_.end());
}

PrecisionError PrecisionCheck::rescore() const {
  const Model exact = model_->in_float32();
  const auto load = [&] {
    queue_->drain();
    log_info(fmt::format("rescoring {} in float32", counted(sample_.size(), "prompt")));
    return exact.load_scorer();
  };
  Progress progress(exact.name() + " in float32", ProgressUnit::kPrompts);
  ScoreQueue queue(queue_->cache(), exact.cache_scope(), load, progress);
  std::vector<ScoreQueue::Ticket> tickets;
  tickets.reserve(sample_.size());
  for (const auto& [hash, sampled] : sample_) tickets.push_back(queue.submit(sampled.request));
  queue.flush();

  PrecisionError error;
  for (auto ticket = tickets.begin(); const auto& [hash, sampled] : sample_) {
    Logprobs scores = (ticket++)->get();
    if (sampled.takes_mean) divide_by_target_lengths(scores, sampled.request);
    error.add_prompt(softmax(sampled.scores), softmax(scores));
  }
  return error;
}

PrecisionError PrecisionCheck::measure() const {
  if (model_->options().check_prompts == 0) return {.skipped = "check_prompts is 0"};
  if (sample_.empty()) return {.skipped = "no prompt was scored"};
  PrecisionError error;
  try {
    error = rescore();
  } catch (const OutOfDeviceMemory&) {
    error.skipped = "float32 did not fit in memory";
  }
  log_info(error.describe(model_->dtype()));
  return error;
}

}  // namespace kgprobe
