#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "kgprobe/acceptance/intervene.h"
#include "kgprobe/acceptance/score.h"
#include "kgprobe/base/error.h"
#include "kgprobe/base/strings.h"
#include "kgprobe/model/time_trial.h"
#include "kgprobe/pipeline/commands.h"
#include "pipeline/inputs.h"
#include "pipeline/prompt_survey.h"

namespace kgprobe {
namespace {

constexpr std::size_t kTrialQuestions = 8;

// A run's prompts, counted, and a seeded sample of its questions to try.
class Survey {
 public:
  struct Question {
    Record record;
    std::vector<ScoreRequest> new_requests{};
  };

  void add(const Record& record, const PreviewedPrompt& previewed, bool is_cached) {
    ++total_;
    cached_ += is_cached ? 1 : 0;
    is_exact_ &= previewed.is_certain && previewed.is_drawn;
    if (is_cached || !previewed.is_drawn) return;
    ++new_prompts_;
    new_tokens_ += previewed.prompt.request.prompt.size();

    Hasher identity = Hasher().add(record.text("dataset")).add(record.id());
    if (record.has("variant")) identity.add(record.text("variant"));
    const Hash128 hash = identity.finish();
    if (sample_.size() == kTrialQuestions && sample_.rbegin()->first < hash) return;
    auto kept = sample_.find(hash);
    if (kept == sample_.end()) kept = sample_.emplace(hash, Question{record}).first;
    kept->second.new_requests.push_back(previewed.prompt.request);
    if (sample_.size() > kTrialQuestions) sample_.erase(--sample_.end());
  }

  std::string counts() const {
    return fmt::format("{}{}, {} cached, {} new", is_exact_ ? "" : "at most ",
                       counted(total_, "prompt"), cached_, total_ - cached_);
  }

  // Without those that a tolerance may yet draw.
  std::size_t new_prompts() const { return new_prompts_; }
  std::size_t new_tokens() const { return new_tokens_; }
  const std::map<Hash128, Question>& sample() const { return sample_; }

 private:
  std::size_t total_ = 0;
  std::size_t cached_ = 0;
  bool is_exact_ = true;
  std::size_t new_prompts_ = 0;
  std::size_t new_tokens_ = 0;
  std::map<Hash128, Question> sample_;
};

// A run of each question's prompts, as a batch would hold them.
std::vector<ScoreRequest> trial_requests(const Survey& survey, std::size_t most) {
  const std::size_t each = std::max<std::size_t>(most / survey.sample().size(), 4);
  std::vector<ScoreRequest> requests;
  for (const Survey::Question& question : survey.sample() | std::views::values) {
    const std::size_t count =
        std::min({each, question.new_requests.size(), most - requests.size()});
    std::ranges::copy(std::span(question.new_requests).last(count), std::back_inserter(requests));
  }
  return requests;
}

class SampledQuestions final : public RecordSource {
 public:
  explicit SampledQuestions(const Survey& survey)
      : next_(survey.sample().begin()), end_(survey.sample().end()) {}

  std::optional<Record> next() override {
    if (next_ == end_) return std::nullopt;
    return (next_++)->second.record;
  }

 private:
  std::map<Hash128, Survey::Question>::const_iterator next_;
  std::map<Hash128, Survey::Question>::const_iterator end_;
};

// Runs the sampled questions. Returns their prompts over those of their first rounds.
double measure_growth(Settings settings, const Model& model, const std::optional<Graph>& graph,
                      const Survey& survey, std::unique_ptr<Scorer> scorer) {
  ScoreCache cache(std::nullopt);
  Progress progress("trial", ProgressUnit::kPrompts);
  ScoreQueue queue(cache, "", [&] { return std::move(scorer); }, progress);
  const auto prompts_after_run = [&] {
    const RecordStream records = intervene(
        stratify(score(std::make_unique<SampledQuestions>(survey), model, queue, settings.prompt),
                 settings.band_edges()),
        model, queue, settings.prompt, make_planner(settings, graph));
    while (records->next()) {
    }
    return static_cast<double>(progress.state().worked);
  };
  const double whole = prompts_after_run();
  // No standard error is this large, so the first round is the last.
  settings.sampling.tolerance = 1;
  const std::int64_t cached_before = progress.state().skipped;
  prompts_after_run();
  return whole / static_cast<double>(progress.state().skipped - cached_before);
}

std::string in_words(double seconds) {
  if (seconds < 90) return counted(std::max<std::size_t>(std::llround(seconds), 1), "second");
  if (seconds < 90 * 60) return counted(std::llround(seconds / 60), "minute");
  return fmt::format("{:.1f} hours", seconds / 3600);
}

std::string estimate_time(const Settings& settings, const Model& model,
                          const std::optional<Graph>& graph, const Survey& survey) {
  if (model.is_served()) return "no estimate of the time, since a dry run asks the server nothing";
  if (!model.has_weights_at_hand()) {
    return "no estimate of the time until the weights are here; a run with --limit 1 fetches them";
  }
  if (!model.fits_in_free_memory())
    return "no estimate of the time, since too little memory is free";
  constexpr std::size_t kLeastForGrowth = 64;
  const std::size_t affordable = trial_size(model);
  std::unique_ptr<Scorer> scorer = model.load_scorer();
  const std::vector<ScoreRequest> requests = trial_requests(survey, affordable);
  const double seconds = static_cast<double>(survey.new_tokens()) /
                         measure_token_rate(*scorer, requests, model.device() != "cpu");
  const auto prompts = static_cast<double>(survey.new_prompts());

  const bool may_grow =
      settings.sampling.tolerance && survey.sample().begin()->second.record.has("evidence");
  const bool is_floor = may_grow && affordable < kLeastForGrowth;
  const double growth =
      may_grow && !is_floor ? measure_growth(settings, model, graph, survey, std::move(scorer)) : 1;
  return fmt::format("{} {} for {:.0f} prompts, at the {:.1f}/s of a short trial",
                     is_floor ? "at least" : "about", in_words(seconds * growth), prompts * growth,
                     prompts / seconds);
}

}  // namespace

void dry_run_command(const Settings& settings) {
  if (settings.questions.empty())
    throw InputError("no questions are named; give --config FILE or -i FILE");
  Settings unchecked = settings;
  unchecked.model.check_prompts = 0;
  const std::vector<Model> models = open_models(unchecked);
  const std::optional<Graph> graph = open_graph_for_run(settings);
  for (const Model& model : models) {
    const auto say = [&](const std::string& text) {
      write_file("-", fmt::format("{}: {}\n", printable(model.name()), text));
    };
    Survey survey;
    visit_prompts(settings, model, graph, std::bind_front(&Survey::add, &survey));
    say(survey.counts());
    if (survey.new_prompts() > 0) say(estimate_time(settings, model, graph, survey));
  }
}

}  // namespace kgprobe
