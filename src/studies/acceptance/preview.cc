#include "engine/preview.h"

#include <map>
#include <numeric>

#include "prompt/prompter.h"
#include "prompt/vary.h"
#include "stats/summary.h"
#include "studies/acceptance/statement_sampler.h"
#include "studies/acceptance/study.h"

namespace kgprobe {
namespace {

using Probs = std::optional<std::vector<double>>;

struct PreviewedPrompt {
  Prompt prompt;
  std::string_view kind = "base";
  bool is_certain = true;  // False if it is scored only should its choice have some rank.
  bool is_drawn = true;    // False if a tolerance may end its conditions before they draw it.
};

Probs known_probs(const ScoreRequest& request, const Prompter& prompter, Runtime& runtime) {
  auto scores = runtime.cached_scores(request);
  if (!scores) return std::nullopt;
  if (prompter.takes_mean()) divide_by_target_lengths(*scores, request);
  return softmax(*scores);
}

// The true ranking, or else its rotations, which between them put every choice at every rank.
std::vector<std::vector<std::size_t>> possible_rankings(const ScoreRequest& base,
                                                        const Probs& probs) {
  if (probs) return {rank_descending(*probs)};
  const std::size_t choices = base.targets.size();
  return mapped(std::views::iota(std::size_t{0}, choices), std::bind_front(rotated_order, choices));
}

struct Drawing {
  std::set<std::size_t> statements;
  bool is_over = true;
};

// Goes through the sampler's rounds for as long as their scores are known.
Drawing draw_known(StatementSampler& sampler, const std::function<Probs(std::size_t)>& probs_of) {
  Drawing drawing;
  for (auto round = sampler.next_round(); !round.empty(); round = sampler.next_round()) {
    drawing.statements.insert(round.begin(), round.end());
    for (const std::size_t statement : round) {
      Probs probs = probs_of(statement);
      if (!probs) return {.statements = std::move(drawing.statements), .is_over = false};
      sampler.add(statement, std::move(*probs));
    }
  }
  return drawing;
}

// With a null planner, there is only the base prompt.
std::vector<PreviewedPrompt> preview_prompts(const Record& record, const Prompter& prompter,
                                             Planner* planner, Runtime& runtime) {
  QuestionPrompter question(prompter, record);
  std::vector<PreviewedPrompt> prompts = {{.prompt = question.prompt(std::nullopt)}};
  if (planner == nullptr) return prompts;

  std::map<std::string, Prompt> tokenised;
  const auto prompt_with = [&](const std::string& text) -> const Prompt& {
    const auto [entry, is_new] = tokenised.try_emplace(text);
    if (is_new) entry->second = question.prompt(text);
    return entry->second;
  };
  struct Use {
    std::size_t place = 0;
    std::set<std::size_t> rankings{};
  };
  std::map<std::string, Use> uses;
  const auto rankings = possible_rankings(
      prompts[0].prompt.request, known_probs(prompts[0].prompt.request, prompter, runtime));
  for (std::size_t i = 0; i < rankings.size(); ++i) {
    StatementSampler sampler(
        planner->plan(record, rankings[i], std::bind_front(&QuestionPrompter::fits, &question)),
        planner->sampling());
    const std::vector<PlannedStatement>& planned = sampler.plan().statements;
    const Drawing drawing = draw_known(sampler, [&](std::size_t statement) {
      return known_probs(prompt_with(planned[statement].statement.text).request, prompter, runtime);
    });
    for (std::size_t statement = 0; statement < planned.size(); ++statement) {
      const bool is_drawn = drawing.statements.contains(statement);
      if (drawing.is_over && !is_drawn) continue;
      const std::string& text = planned[statement].statement.text;
      const auto [use, is_new] = uses.try_emplace(text, Use{.place = prompts.size()});
      if (is_new) {
        prompts.push_back(
            {.prompt = prompt_with(text), .kind = planned[statement].kind, .is_drawn = false});
      }
      use->second.rankings.insert(i);
      prompts[use->second.place].is_drawn |= is_drawn;
    }
  }
  for (const auto& [text, use] : uses)
    prompts[use.place].is_certain = use.rankings.size() == rankings.size();
  return prompts;
}

Json describe_prompt(const PreviewedPrompt& previewed) {
  Json fields = {{"kind", previewed.kind},
                 {"prompt", Prompter::full_text(previewed.prompt)},
                 {"targets", previewed.prompt.targets},
                 {"prompt_ids", previewed.prompt.request.prompt},
                 {"target_ids", previewed.prompt.request.targets}};
  if (!previewed.is_certain) fields["depends_on_rank"] = true;
  if (!previewed.is_drawn) fields["depends_on_scores"] = true;
  return fields;
}

}  // namespace

RecordStream preview_scoring(RecordStream records, const Run& run) {
  const ConditionList& conditions = run.settings().conditions;
  auto show = [&runtime = run.probed(), &preview = run.preview(),
               is_default = conditions.is_default(),
               prompters = Prompters(run.probed().model(), run.settings().prompt),
               planner = run.planner(conditions, run.settings().framings),
               notices = Notices()](Record& record) mutable {
    const bool has_knowledge = record.has("evidence") || has_passages(record) || !is_default;
    // For the stages that follow.
    const Prompter& prompter = *prompters.for_record(record);
    if (const Probs base =
            known_probs(prompter.prompt(record, std::nullopt).request, prompter, runtime))
      record.fields[kRanking.name] = rank_descending(*base);
    if (!has_knowledge)
      notices.give_once(record.origin,
                        "with no graph and no `evidence`, there is only the base prompt");
    for (const PreviewedPrompt& one :
         preview_prompts(record, prompter, has_knowledge ? &planner : nullptr, runtime)) {
      if (preview.add_prompt(record, one.prompt.request, one.is_certain, one.is_drawn) &&
          preview.prints())
        preview.print(record, describe_prompt(one));
    }
  };
  return transform_records(std::move(records), std::move(show));
}

}  // namespace kgprobe
