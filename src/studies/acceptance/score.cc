#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/held_warnings.h"
#include "base/log.h"
#include "engine/runner.h"
#include "stats/summary.h"
#include "studies/acceptance/study.h"

namespace kgprobe {
namespace {

// What the tokenizer lost of a question.
BaseScores spelling_losses(const Record& record, const Prompt& prompt, const Model& model) {
  BaseScores losses;
  if (!prompt.request.chat.empty()) return losses;
  if (const auto unknown = model.vocabulary().tokenizer->unknown_id())
    losses.unknown_tokens = std::ranges::count(prompt.request.prompt, *unknown);
  if (const Twins same = find_twins(prompt.request.targets); same != find_twins(prompt.targets)) {
    losses.same_tokens = same;
    warn_in_turn(
        fmt::format("{}: different choices become the same tokens for {}, so a report leaves it "
                    "out; reword them, or use --target letter",
                    record.origin, model.name()));
  }
  return losses;
}

class BaseTask final : public Task {
 public:
  BaseTask(const Record& record, std::shared_ptr<const Prompter> prompter, Notices& notices)
      : prompter_(std::move(prompter)) {
    const Model& model = prompter_->model();
    try {
      Prompt prompt = prompter_->prompt(record, std::nullopt);
      base_ = spelling_losses(record, prompt, model);
      requests_.push_back(std::move(prompt.request));
    } catch (const TooLongError&) {
      if (!model.is_served()) throw;
      base_.unmeasured = kPromptBeyondWindow;
    }
    if (base_.unknown_tokens == 0) return;
    notices.give_once(
        record.origin,
        model.name() + " cannot spell some characters; `base.unknown_tokens` counts them");
  }

  std::vector<ScoreRequest> next_round() override { return std::exchange(requests_, {}); }
  bool takes_mean() const override { return prompter_->takes_mean(); }

  void take_scores(std::vector<PromptScores>&& all) override {
    const PromptScores& scores = all.front();
    if (!scores.unmeasured.empty()) {
      base_ = {.unmeasured = scores.unmeasured};
      return;
    }
    base_.logprobs = scores.logprobs;
    base_.probs = softmax(scores.logprobs);
    base_.unlisted = Unlisted::of(scores.unlisted, scores.logprobs);
    base_.server_probe = prompter_->model().server_behaviour();
  }

  void finish(Record& record, Shortfalls& /*shortfalls*/) override {
    if (!base_.unmeasured.empty())
      warn_in_turn(fmt::format("{}: not scored, since {}", record.origin, base_.unmeasured));
    record.set(kModel, prompter_->describe());
    record.set(kBase, std::move(base_));
  }

 private:
  std::shared_ptr<const Prompter> prompter_;
  std::vector<ScoreRequest> requests_;
  BaseScores base_;
};

}  // namespace

RecordStream score(RecordStream input, Runtime& runtime, const PromptOptions& options) {
  auto plan = [prompters = Prompters(runtime.model(), options),
               notices = Notices()](const Record& record) mutable -> TaskMaker {
    return [&, prompter = prompters.for_record(record)] {
      return std::make_unique<BaseTask>(record, prompter, notices);
    };
  };
  return run_tasks(std::move(input), scored_by(runtime, "score", kBaseCheck), std::move(plan));
}

RecordStream stratify(RecordStream input, const BandEdges& edges) {
  return transform_records(std::move(input), [edges](Record& record) {
    if (is_base_unmeasured(record)) {
      record.set(kBandEdges, edges);
      return;
    }
    const std::vector<double> probs = base_distribution(record);
    record.set(kBand, Band{band_index(std::ranges::max(probs), edges)});
    record.set(kBandEdges, edges);
    record.set(kConfidence, std::ranges::max(probs));
    record.set(kRanking, rank_descending(probs));
  });
}

}  // namespace kgprobe
