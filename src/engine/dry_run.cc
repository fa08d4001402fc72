#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/lists.h"
#include "base/strings.h"
#include "engine/chain.h"
#include "engine/inputs.h"
#include "engine/preview.h"
#include "engine/report.h"
#include "model/time_trial.h"

namespace kgprobe {
namespace {

void drain(const RecordStream& records) {
  while (records->next()) {
  }
}

void preview_chain(const Chain& chain, const Run& run) {
  RecordStream records = open_input(*chain.front(), run.settings());
  for (const Stage* stage : chain) {
    if (stage->preview != nullptr) {
      records = stage->preview(std::move(records), run);
    } else if (stage->phase != Stage::Phase::kMeasures) {
      records = stage->start(std::move(records), run);
    }
  }
  drain(records);
}

void preview_model(const Run& run, const std::set<std::string>& skipped) {
  for (const Branch& branch : branches_of(run))
    preview_chain(chain_of(branch.studies, run.settings(), skipped), branch.run);
}

std::size_t prompt_tokens(const ScoreRequest& request) { return request.prompt.size(); }
std::size_t prompt_tokens(const SampleRequest& request) { return request.prompt_ids.size(); }

// A run of each question's requests, as a batch would hold them.
template <typename Request>
std::vector<Request> trial_requests(const Preview& preview,
                                    std::vector<Request> Preview::Question::* kind,
                                    std::size_t most) {
  const std::size_t each = std::max<std::size_t>(most / preview.sample().size(), 4);
  constexpr std::size_t kUsualTokens = 150;  // Longer prompts make for fewer questions.
  std::vector<Request> requests;
  std::size_t tokens = 0;
  for (const Preview::Question& question : preview.sample() | std::views::values) {
    if (tokens > most * kUsualTokens) break;
    const std::span own(question.*kind);
    for (const Request& request : own.last(std::min({each, own.size(), most - requests.size()})))
      tokens += prompt_tokens(requests.emplace_back(request));
  }
  return requests;
}

// Scores the sampled questions. Returns their prompts over those of their first rounds.
double measure_growth(const Run& trial, const Preview& preview) {
  Settings settings = trial.settings();
  const auto progress_after = [&](const Run& run) {
    RecordStream records =
        records_from([&all = preview.sample(), next = preview.sample().begin()]() mutable {
          return next == all.end() ? std::nullopt : std::optional((next++)->second.record);
        });
    for (const Stage* stage : chain_of(chosen_studies(settings), settings)) {
      if (stage->phase != Stage::Phase::kMeasures) continue;
      if (stage->work == Stage::Work::kAlone) break;
      records = stage->start(std::move(records), run);
    }
    drain(records);
    return run.probed().queue().progress().state();
  };
  const ProgressState whole = progress_after(trial);
  if (whole.worked == 0) return 1;
  // No standard error is this large, so the first round is the last.
  settings.sampling.tolerance = 1;
  return static_cast<double>(whole.worked) /
         static_cast<double>(progress_after(trial.with(settings)).skipped - whole.skipped);
}

std::string duration_in_words(double seconds) {
  if (seconds < 90) return counted(std::max<std::size_t>(std::llround(seconds), 1), "second");
  if (seconds < 90 * 60) return counted(std::llround(seconds / 60), "minute");
  return fmt::format("{:.1f} hours", seconds / 3600);
}

std::string obstacle_to_trial(const Model& model) {
  if (model.is_served()) return "no estimate of the time, since a dry run asks the server nothing";
  if (!model.has_weights_at_hand())
    return "no estimate of the time until the weights are here; a run with --limit 1 fetches them";
  return model.fits_in_free_memory() ? ""
                                     : "no estimate of the time, since too little memory is free";
}

std::string time_prompts(const Run& trial, const Preview& preview) {
  constexpr std::size_t kLeastForGrowth = 64;
  const Model& model = trial.probed().model();
  const std::size_t affordable = trial_size(model);
  const auto requests = trial_requests(preview, &Preview::Question::prompts, affordable);
  if (requests.empty()) return "too few prompts are new for an estimate of their time";
  const double seconds =
      static_cast<double>(preview.prompts().sure_tokens) /
      measure_token_rate(*trial.probed().scorer(), requests, model.device() != "cpu");
  const auto prompts = static_cast<double>(preview.prompts().sure);

  const bool may_grow = trial.settings().sampling.tolerance &&
                        preview.sample().begin()->second.record.has("evidence");
  const bool is_floor = may_grow && affordable < kLeastForGrowth;
  const double growth = may_grow && !is_floor ? measure_growth(trial, preview) : 1;
  return fmt::format("{} {} for {:.0f} prompts, at the {:.1f}/s of a short trial",
                     is_floor ? "at least" : "about", duration_in_words(seconds * growth),
                     prompts * growth, prompts / seconds);
}

std::string time_responses(const Run& trial, const Preview& preview) {
  Runtime& runtime = trial.probed();
  const auto requests =
      trial_requests(preview, &Preview::Question::responses, trial_size(runtime.model()));
  if (requests.empty()) return "too few responses are new for an estimate of their time";
  const auto [seconds, is_bound] = measure_replies(runtime.sampler(), requests);
  const double rate = static_cast<double>(requests.size()) / seconds;
  const std::size_t responses = preview.responses().sure;
  return fmt::format("{} {} for {}, at the {:.1f}/s of a short trial{}",
                     is_bound || !preview.responses().is_exact ? "at most" : "about",
                     duration_in_words(static_cast<double>(responses) / rate),
                     counted(responses, "response"), rate,
                     is_bound ? ", should the long ones run to their limit" : "");
}

void describe_work(const Run& run, const Preview& preview, const Model& model) {
  const auto say = [&](const std::string& text) {
    write_file("-", fmt::format("{}: {}\n", printable(model.name()), text));
  };
  const Run trial = run.as_trial();
  const auto say_count = [&](const Preview::Count& count, const char* noun, auto time) {
    say(fmt::format("{}{}, {} cached, {} new", count.is_exact ? "" : "at most ",
                    counted(count.total, noun), count.cached, count.total - count.cached));
    if (count.sure == 0) return;
    const std::string obstacle = obstacle_to_trial(model);
    say(obstacle.empty() ? time(trial, preview) : obstacle);
    trial.rest();
  };
  if (has_scoring_study(run.settings())) say_count(preview.prompts(), "prompt", time_prompts);
  if (!has_scoring_study(run.settings()) || preview.responses().total > 0)
    say_count(preview.responses(), "response", time_responses);
  std::vector<std::string> stages =
      mapped(preview.pending(), [](const std::string& stage) { return '`' + stage + '`'; });
  if (!stages.empty())
    say("that leaves out what has yet to be written in " + join(stages, " and "));
}

}  // namespace

void dry_run(const Settings& settings) {
  if (settings.questions.empty())
    throw InputError("no questions are named; give --config FILE or -i FILE");
  const Report checked(settings);  // It refuses an unknown measure, as the run would.
  const Run run(settings, Run::Mode::kPreview);
  const std::set<std::string> skipped = check_run(run);
  for (std::size_t i = 0; i < settings.models.size(); ++i) {
    Runtime& runtime = run.for_model(i).probed(!has_scoring_study(settings));
    Preview preview(runtime, nullptr);
    const Run own = run.for_model(i, &preview);
    preview_model(own, skipped);
    describe_work(own, preview, runtime.model());
  }
}

// Its input may be a pipe, so it reads the questions only once.
void print_prompts(const Settings& settings) {
  require_models(settings);
  const Run run(settings, Run::Mode::kPreview);
  OutputFile file(settings.output.empty() ? "-" : settings.output);
  for (std::size_t i = 0; i < settings.models.size(); ++i) {
    Preview preview(run.for_model(i).probed(!has_scoring_study(settings)), &file);
    preview_model(run.for_model(i, &preview), {});
  }
  file.commit();
}

}  // namespace kgprobe
