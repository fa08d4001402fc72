#include "studies/acceptance/score.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/held_warnings.h"
#include "base/log.h"
#include "engine/runner.h"
#include "stats/distribution.h"

namespace kgprobe {
namespace {

// What the tokenizer lost of a question, as further fields of `base`.
Json spelling_losses(const Record& record, const Prompt& prompt, const Model& model) {
  Json losses = Json::object();
  if (!prompt.request.chat.empty()) return losses;
  if (const auto unknown = model.vocabulary().tokenizer->unknown_id()) {
    const auto count = std::ranges::count(prompt.request.prompt, *unknown);
    if (count > 0) losses["unknown_tokens"] = count;
  }
  if (const Twins same = find_twins(prompt.request.targets); same != find_twins(prompt.targets)) {
    losses["same_tokens"] = same;
    warn_in_turn(
        fmt::format("{}: different choices become the same tokens for {}, so a report leaves it "
                    "out; reword them, or use "
                    "--target letter",
                    record.origin, model.name()));
  }
  return losses;
}

class BaseTask final : public Task {
 public:
  BaseTask(ScoreRequest request, std::shared_ptr<const Prompter> prompter, Json losses)
      : requests_({std::move(request)}),
        prompter_(std::move(prompter)),
        losses_(std::move(losses)) {}
  BaseTask(std::shared_ptr<const Prompter> prompter, std::string_view unmeasured)
      : prompter_(std::move(prompter)) {
    scores_.unmeasured = unmeasured;
  }

  std::vector<ScoreRequest> next_round() override { return std::exchange(requests_, {}); }
  bool takes_mean() const override { return prompter_->takes_mean(); }
  void take_scores(std::vector<PromptScores>&& scores) override { scores_ = std::move(scores[0]); }

  void finish(Record& record, Shortfalls& /*shortfalls*/) override {
    record.set("model", prompter_->describe());
    if (!scores_.unmeasured.empty()) {
      warn_in_turn(fmt::format("{}: not scored, since {}", record.origin, scores_.unmeasured));
      record.set("base", {{"unmeasured", scores_.unmeasured}});
      return;
    }
    const Logprobs& logprobs = scores_.logprobs;
    Json base = {{"logprobs", logprobs}, {"probs", softmax(logprobs)}};
    base.update(losses_);
    if (!scores_.unlisted.choices.empty()) base["unlisted"] = scores_.unlisted.to_json(logprobs);
    if (Json probe = prompter_->model().server_behaviour(); !probe.is_null())
      base["server_probe"] = std::move(probe);
    record.set("base", std::move(base));
  }

 private:
  std::vector<ScoreRequest> requests_;
  std::shared_ptr<const Prompter> prompter_;
  Json losses_;
  PromptScores scores_;
};

std::unique_ptr<Task> make_base_task(const Record& record, const Model& model,
                                     std::shared_ptr<const Prompter> prompter, Notices& notices) {
  Prompt prompt;
  try {
    prompt = prompter->prompt(record, std::nullopt);
  } catch (const TooLongError&) {
    if (!model.is_served()) throw;
    return std::make_unique<BaseTask>(std::move(prompter), kPromptBeyondWindow);
  }
  Json losses = spelling_losses(record, prompt, model);
  if (losses.contains("unknown_tokens")) {
    notices.give_once(
        record.origin,
        model.name() + " cannot spell some characters; `base.unknown_tokens` counts them");
  }
  return std::make_unique<BaseTask>(std::move(prompt.request), std::move(prompter),
                                    std::move(losses));
}

}  // namespace

RecordStream score(RecordStream input, Runtime& runtime, const PromptOptions& options) {
  const Model& model = runtime.model();
  auto plan = [&model, prompters = Prompters(model, options),
               notices = Notices()](const Record& record) mutable -> TaskMaker {
    return [&, prompter = prompters.for_record(record)] {
      return make_base_task(record, model, prompter, notices);
    };
  };
  return run_tasks(std::move(input), scored_by(runtime, "score", kBaseCheckField), std::move(plan));
}

}  // namespace kgprobe
