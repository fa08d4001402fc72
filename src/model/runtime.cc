#include "model/runtime.h"

#include <fmt/format.h>

#include "base/log.h"
#include "base/strings.h"

namespace kgprobe {

Runtime::Runtime(ModelSpec spec, ModelOptions options, Mode mode)
    : spec_(std::move(spec)), options_(std::move(options)), mode_(mode) {}

const Model& Runtime::model() {
  const std::scoped_lock lock(opening_);
  return model_ ? *model_ : model_.emplace(spec_, options_);
}

Embedder& Runtime::embedder() {
  const std::scoped_lock lock(opening_);
  if (mode_ == Mode::kDry && spec_.server) throw NotCached();
  if (!embedder_) embedder_ = open_embedder(spec_, options_);
  return *embedder_;
}

ScoreCache& Runtime::cache() {
  const std::scoped_lock lock(opening_);
  if (cache_) return *cache_;
  return cache_.emplace(mode_ == Mode::kTrial ? std::nullopt : options_.cache_folder,
                        model_ ? model_->name() : spec_.name);
}

ScoreQueue& Runtime::queue() {
  const std::scoped_lock lock(opening_);
  if (queue_) return *queue_;
  std::string scope = model().cache_scope();
  return queue_.emplace(
      cache(), std::move(scope), [this] { return scorer(); },
      progress_.emplace(model().name(), ProgressUnit::kPrompts));
}

std::vector<ScoreQueue::Ticket> Runtime::score(std::vector<ScoreRequest> requests) {
  ScoreQueue& shared = queue();
  ScoreQueue::Lookup lookup = shared.look_up(std::move(requests));
  const std::scoped_lock lock(submitting_);
  std::vector<ScoreQueue::Ticket> tickets = shared.submit_all(std::move(lookup));
  shared.flush();
  return tickets;
}

std::optional<Logprobs> Runtime::cached_scores(const ScoreRequest& request) {
  const std::scoped_lock lock(opening_);
  if (!presumed_scope_)
    presumed_scope_ = std::make_unique<std::string>(model().presumed_cache_scope());
  std::optional<Logprobs> scores = cache().find(score_key(*presumed_scope_, request));
  if (scores) UnlistedLetters::take_from(*scores, request.targets.size());
  return scores;
}

std::vector<double> Runtime::remembered(const Hash128& key,
                                        const std::function<std::vector<double>()>& compute) {
  if (auto stored = cache().find(key)) return std::move(*stored);
  if (mode_ == Mode::kDry) throw NotCached();
  const std::vector<double> numbers = compute();
  if (!numbers.empty()) cache().store({&key, 1}, {&numbers, 1});
  return numbers;
}

std::shared_ptr<Scorer> Runtime::scorer() {
  const std::scoped_lock lock(opening_);
  if (!scorer_) {
    if (mode_ == Mode::kReal) model().log_loading();
    scorer_ = model().load_scorer();
  }
  return scorer_;
}

Sampler& Runtime::sampler() {
  const std::scoped_lock lock(opening_);
  if (!sampler_) {
    if (mode_ == Mode::kReal) model().log_loading();
    sampler_ = model().load_sampler();
    start_sampling_clock();
  }
  return *sampler_;
}

void Runtime::start_sampling_clock() {
  const std::scoped_lock lock(opening_);
  if (new_replies_ == 0) sampling_start_ = std::chrono::steady_clock::now();
}

void Runtime::count_reply(const Reply& reply, bool was_cached) {
  ++(was_cached ? cached_replies_ : new_replies_);
  new_tokens_ += reply.tokens;
  if (!was_cached) last_reply_ = std::chrono::steady_clock::now();
}

void Runtime::make_room() {
  if (queue_) queue_->drain();
  sampler_.reset();
}

void Runtime::rest() {
  const ProgressState prompts = progress_ ? progress_->state() : ProgressState();
  totals_ = {.worked = totals_.worked + prompts.worked,
             .skipped = totals_.skipped + prompts.skipped,
             .seconds = totals_.seconds + prompts.seconds};
  const std::size_t drawn = new_replies_.exchange(0);
  const std::size_t tokens = new_tokens_.exchange(0);
  const std::size_t cached = cached_replies_.exchange(0);
  if (mode_ == Mode::kReal && drawn + cached > 0) {
    const std::chrono::duration<double> time = last_reply_.load() - sampling_start_;
    log_info(fmt::format("{}: drew {} ({}){}; {} cached", model().name(),
                         counted(drawn, "new response"), counted(tokens, "token"),
                         drawn == 0 ? "" : fmt::format(" in {:.1f} s", time.count()), cached));
  }
  if (mode_ == Mode::kReal && progress_) {
    const std::string rate =
        prompts.worked == 0 ? ""
                            : fmt::format(" in {:.1f} s ({:.1f}/s)", prompts.seconds,
                                          static_cast<double>(prompts.worked) / prompts.seconds);
    log_info(fmt::format("{}: scored {}{}; {} cached", model().name(),
                         counted(prompts.worked, "new prompt"), rate, prompts.skipped));
  }
  queue_.reset();
  progress_.reset();
  scorer_.reset();
  sampler_.reset();
}

}  // namespace kgprobe
