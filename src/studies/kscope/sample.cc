#include "studies/kscope/sample.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/lists.h"
#include "prompt/prompter.h"
#include "studies/kscope/clustering.h"
#include "studies/kscope/status.h"
#include "studies/kscope/writer.h"

namespace kgprobe {
namespace {

using Ending = Response::Kind;
using Responses = std::vector<Response>;

// Enough that the model never waits while one question's last responses end.
constexpr std::size_t kSampledAtOnce = 8;
constexpr auto kKindNames = std::to_array<std::string_view>({"", "invalid", "truncated", "failed"});

ContextSamples unmeasured(std::string reason) { return {.unmeasured = std::move(reason)}; }

class QuestionSampler {
 public:
  QuestionSampler(Runtime& runtime, const PromptOptions& prompt, const SampleOptions& options,
                  Json knowledge, std::shared_ptr<Responder> judge)
      : options_(options),
        setup_(prompt, options),
        knowledge_(std::move(knowledge)),
        sampler_(make_response_sampler(runtime, setup_)),
        check_(std::make_shared<PrecisionCheck>(runtime)),
        judge_(judge ? std::make_unique<Judge>(std::move(judge)) : nullptr),
        early_stop_(options.test),
        model_({{"name", runtime.model().name()},
                {"fingerprint", runtime.model().fingerprint()},
                {"dtype", runtime.model().dtype()}}),
        parameters_(runtime.model().footprint().parameters) {}

  void operator()(Record& record, Shortfalls& shortfalls) {
    check_for_sampling(record, options_);
    ByName<ContextSamples> samples;
    for (const Context& context : contexts_to_sample(record, options_)) {
      const ContextSamples& entry = samples[context.name] = sample_in(record, context);
      if (!entry.unmeasured.empty()) {
        shortfalls.push_back(
            fmt::format("`{}` was not sampled: {}{}", context.name, entry.unmeasured,
                        entry.unmeasured == kTooLong
                            ? "; shorten it, or raise --max-tokens if the model has room"
                            : ""));
      } else if (!entry.failure.empty()) {
        shortfalls.push_back(
            fmt::format("some responses for `{}` are in no test: {}", context.name, entry.failure));
      } else if (entry.failed > 0) {
        shortfalls.push_back(
            fmt::format("some requests for `{}` failed; run again to retry them", context.name));
      } else if (2 * entry.truncated > options_.samples) {
        shortfalls.push_back(fmt::format(
            "most responses for `{}` were cut off; raise --max-new-tokens", context.name));
      }
    }
    if (const std::size_t wordings = read_wordings(record).size(); wordings < options_.wordings) {
      shortfalls.push_back(
          fmt::format("fewer than {} wordings{}", options_.wordings,
                      record.has("paraphrases") ? "" : "; `kgprobe paraphrase` writes them"));
    }
    if (!record.has("base")) record.set(kModel, model_);
    record.set(kSampling, describe(record));
    record.set(kSamples, std::move(samples));
  }

  const std::shared_ptr<PrecisionCheck>& check() const { return check_; }

 private:
  Json describe(const Record& record) const {
    const bool open = is_open(record, options_);
    Json settings = model_;
    if (parameters_ > 0) settings["parameters"] = parameters_;
    settings.update({{"responses", name_of(options_.source, kResponseSourceNames)},
                     {"answer_form", open ? "open" : "choices"},
                     {"answer_style", options_.is_short() ? "short" : "reasoning"},
                     {"samples", options_.samples},
                     {"paraphrases", options_.wordings},
                     {"temperature", options_.temperature},
                     {"seed", options_.seed}});
    for (const Json& more : {sampler_->describe(), setup_.describe(record), knowledge_})
      settings.update(more);
    if (open) {
      settings.erase("reading");
      settings["judge"] = judge_ ? Json(judge_->name()) : Json();
      return settings;
    }
    settings["option_order"] = name_of(options_.order, kOptionOrderNames);
    if (stops_early()) {
      settings["early_stop"] = {{"rule", name_of(options_.test.rule, kRuleNames)},
                                {"alpha", options_.test.alpha}};
    }
    return settings;
  }

  bool stops_early() const {
    return options_.stops_early && options_.source == ResponseSource::kGenerated;
  }

  ContextSamples sample_in(const Record& record, const Context& context) {
    const bool open = is_open(record, options_);
    if (!context.unusable.empty()) return unmeasured(context.unusable);
    if (!open && !record.has("choices")) return unmeasured("the writer found no distractor");
    const std::vector<std::string> choices = open ? std::vector<std::string>() : record.choices();
    require_real_sample(record.has("paraphrases") ? options_.wordings : 1, choices.size(),
                        options_);
    if (repeats_greedily(read_wordings(record).size(), choices.size(), options_))
      return unmeasured("it has too few wordings for greedy responses to differ");
    const QuestionPrompts prompts(record, context, setup_);
    if (open && judge_) judge_->require_trial(Judge::Task::kSameAnswer);
    auto [responses, obstacle] =
        !open && stops_early() ? draw_until_settled(prompts, options_of(record, choices.size()))
                               : sampler_->draw(prompts, 0, options_.samples);
    if (!obstacle.empty()) return unmeasured(obstacle);
    if (check_->is_needed())
      offer_for_check(
          prompts, open ? std::vector<std::string>{record.accepted_answers().at(0), "I do not know"}
                        : prompts.shown(0));
    if (!open) return describe_responses(responses, choices.size(), prompts);

    const auto clusters = cluster_answers(
        responses, {record.question(), record.accepted_answers(), options_.is_short()},
        judge_.get());
    if (!clusters) return unmeasured("one of the judge's verdicts is missing or unreadable");
    ContextSamples entry = describe_responses(responses, clusters->size(), prompts);
    entry.clusters = clusters;
    return entry;
  }

  // A drawn response may differ by chance, so the check compares these answers' probabilities.
  void offer_for_check(const QuestionPrompts& prompts, const std::vector<std::string>& answers) {
    try {
      check_->offer(sampler_->encoder(prompts)->encode(prompts.prompt(0), answers));
    } catch (const InputError&) {
      return;  // It can be asked but not scored, so another takes its place.
    }
  }

  Drawn draw_until_settled(const QuestionPrompts& prompts, Sampled sampled) {
    Responses responses;
    std::size_t lost = 0;
    for (std::size_t remaining = options_.samples; remaining > 0;
         remaining = options_.samples - responses.size()) {
      // Absent stands only if few are lost, and they could not have changed it either.
      if (2 * (lost + remaining) <= options_.samples &&
          early_stop_.is_settled(sampled.tally, remaining + lost))
        break;
      Drawn more = sampler_->draw(prompts, responses.size(),
                                  early_stop_.next_draws(sampled.tally, remaining));
      if (!more.obstacle.empty()) return more;
      for (const Response& response : more.responses) {
        if (response.kind == Ending::kValid) {
          ++sampled.tally.counts[sampled.option_of[response.choice]];
        } else {
          ++(response.kind == Ending::kInvalid ? sampled.tally.invalid : lost);
        }
        responses.push_back(response);
      }
    }
    return {std::move(responses)};
  }

  ContextSamples describe_responses(const Responses& responses, std::size_t options,
                                    const QuestionPrompts& prompts) const {
    ContextSamples entry;
    Counts& counts = entry.counts.emplace(options);
    for (const Response& response : responses) {
      entry.wordings.push_back(prompts.wording(entry.readings.size()));
      Reading& reading = entry.readings.emplace_back();
      reading.ending = name_of(response.kind, kKindNames);
      if (response.kind == Ending::kValid) ++counts[reading.option.emplace(response.choice)];
      entry.invalid += response.kind == Ending::kInvalid ? 1 : 0;
      entry.truncated += response.kind == Ending::kTruncated ? 1 : 0;
      entry.failed += response.kind == Ending::kFailed ? 1 : 0;
      if (options_.source == ResponseSource::kGenerated) entry.responses.push_back(response.text);
      if (entry.failure.empty()) entry.failure = response.failure;
    }
    return entry;
  }

  SampleOptions options_;
  PromptSetup setup_;
  Json knowledge_;
  std::unique_ptr<ResponseSampler> sampler_;
  std::shared_ptr<PrecisionCheck> check_;
  std::unique_ptr<Judge> judge_;
  EarlyStop early_stop_;
  Json model_;
  std::size_t parameters_;
};

}  // namespace

// T5's vocabulary has no "<", so it cannot spell the tag.
SampleOptions suited_to(const Model& model, SampleOptions options) {
  if (options.style == AnswerStyle::kAuto)
    options.style = writes_one_line(model) ? AnswerStyle::kShort : AnswerStyle::kReasoning;
  return options;
}

void check_for_sampling(const Record& record, const SampleOptions& options) {
  read_wordings(record);
  read_contexts(record);
  if (!is_open(record, options)) {
    if (!record.has("choices") && !record.has("distraction")) {
      record.reject(
          "the question has no choices; run `kgprobe distract` first, or use --answer-form open");
    }
  } else if (options.source == ResponseSource::kScored) {
    record.reject(
        "--responses scored needs choices to score; run `kgprobe distract`, and use --answer-form "
        "choices");
  } else if (record.accepted_answers().empty()) {
    record.reject("an open answer needs a key; give the question `answers`, or an `answer`");
  }
}

RecordStream sample(RecordStream input, Runtime& runtime, const PromptOptions& prompt,
                    const SampleOptions& options, Json knowledge,
                    std::shared_ptr<Responder> judge) {
  const auto sampler = std::make_shared<QuestionSampler>(
      runtime, prompt, suited_to(runtime.model(), options), std::move(knowledge), std::move(judge));
  RecordStream sampled = change_records(
      std::move(input),
      {.name = "sample",
       .at_once = kSampledAtOnce,
       .check = sampler->check(),
       .check_field = &kSamplesCheck},
      [sampler](Record& record, Shortfalls& shortfalls) { (*sampler)(record, shortfalls); });
  return options.allows_invalid ? std::move(sampled) : check_format(std::move(sampled));
}

}  // namespace kgprobe
