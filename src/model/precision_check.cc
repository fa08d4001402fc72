#include "model/precision_check.h"

#include <fmt/format.h>

#include "base/log.h"
#include "base/strings.h"
#include "stats/summary.h"

namespace kgprobe {

PrecisionCheck::PrecisionCheck(Runtime& runtime)
    : runtime_(&runtime),
      is_needed_(runtime.mode() == Runtime::Mode::kReal &&
                 is_lower_precision(runtime.model().dtype())) {}

void PrecisionCheck::offer(const ScoreRequest& request, const Logprobs& scores, bool takes_mean) {
  const ModelOptions& options = runtime_->options();
  if (!is_needed() || options.check_prompts == 0) return;
  const Hash128 hash = score_key(std::to_string(options.check_seed), request);
  const std::scoped_lock lock(mutex_);
  if (sample_.size() == options.check_prompts && sample_.rbegin()->first < hash) return;
  sample_.try_emplace(hash, Checked{request, scores, takes_mean});
  if (sample_.size() > options.check_prompts) sample_.erase(--sample_.end());
}

void PrecisionCheck::add_missing_scores() {
  std::vector<ScoreRequest> requests;
  for (const auto& [hash, one] : sample_) {
    if (one.scores.empty()) requests.push_back(one.request);
  }
  if (requests.empty()) return;
  runtime_->make_room();
  const std::vector<ScoreQueue::Ticket> tickets = runtime_->score(std::move(requests));
  for (auto ticket = tickets.begin(); auto& [hash, one] : sample_) {
    if (one.scores.empty()) one.scores = (ticket++)->get();
  }
}

PrecisionError PrecisionCheck::rescore() const {
  const Model exact = runtime_->model().in_float32();
  const auto load = [&] {
    runtime_->make_room();
    log_info(fmt::format("rescoring {} in float32", counted(sample_.size(), "prompt")));
    return exact.load_scorer();
  };
  Progress progress(exact.name() + " in float32", ProgressUnit::kPrompts);
  ScoreQueue queue(runtime_->cache(), exact.cache_scope(), load, progress);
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

PrecisionError PrecisionCheck::measure() {
  if (runtime_->options().check_prompts == 0) return {.skipped = "check_prompts is 0"};
  if (sample_.empty()) return {.skipped = "no prompt was scored"};
  PrecisionError error;
  try {
    add_missing_scores();
    error = rescore();
  } catch (const OutOfDeviceMemory&) {
    error.skipped = "float32 did not fit in memory";
  }
  log_info(error.describe(runtime_->model().dtype()));
  return error;
}

}  // namespace kgprobe
