#include "kgprobe/acceptance/score.h"

#include <fmt/format.h>

#include <algorithm>

#include "acceptance/scored_stream.h"
#include "kgprobe/base/log.h"
#include "kgprobe/stats/distribution.h"

namespace kgprobe {
namespace {

// What the tokenizer lost of a question, as further fields of `base`.
Json spelling_losses(const Record& record, const Prompt& prompt, const Model& model) {
  Json losses = Json::object();
  if (const auto unknown = model.vocabulary().tokenizer->unknown_id()) {
    const auto count = std::ranges::count(prompt.request.prompt, *unknown);
    if (count > 0) losses["unknown_tokens"] = count;
  }
  if (const Twins same = find_twins(prompt.request.targets); same != find_twins(prompt.targets)) {
    losses["same_tokens"] = same;
    log_warning(fmt::format(
        "{}: different choices become the same tokens for {}, so they tie; reword them, or use "
        "--target letter",
        record.origin, model.name()));
  }
  return losses;
}

}  // namespace

RecordStream score(RecordStream input, const Model& model, ScoreQueue& queue,
                   const PromptOptions& options) {
  const Prompter prompter(model, options);
  auto plan = [&model, prompter, notices = Notices()](const Record& record) mutable {
    Prompt prompt = prompter.prompt(record, std::nullopt);
    Json losses = spelling_losses(record, prompt, model);
    if (losses.contains("unknown_tokens")) {
      notices.give_once(
          record.origin,
          model.name() + " cannot spell some characters; `base.unknown_tokens` counts them");
    }
    return ScoringTask{.requests = {std::move(prompt.request)},
                       .takes_mean = prompter.takes_mean(),
                       .finish = [described = prompter.describe(), losses](
                                     Record& scored, const std::vector<Logprobs>& scores) {
                         Json base = {{"logprobs", scores[0]}, {"probs", softmax(scores[0])}};
                         base.update(losses);
                         scored.set("model", described);
                         scored.set("base", std::move(base));
                       }};
  };
  return score_tasks(std::move(input), queue, std::move(plan));
}

}  // namespace kgprobe
