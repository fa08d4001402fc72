#include "studies/kscope/response_sampler.h"

#include "base/lists.h"
#include "base/random.h"
#include "reading/answer_reading.h"
#include "stats/summary.h"
#include "studies/kscope/writer.h"

namespace kgprobe {
namespace {

using Ending = Response::Kind;

constexpr std::size_t kReasoningTokens = 1024;
constexpr std::size_t kShortTokens = 32;

class GeneratedResponses final : public ResponseSampler {
 public:
  GeneratedResponses(Runtime& runtime, const FormatOptions& format, const SampleOptions& options)
      : responder_(runtime, format),
        samples_(options.samples),
        may_stop_early_(options.stops_early),
        reading_(options.reading),
        is_short_(options.is_short()),
        decoding_{.temperature = options.temperature,
                  .top_p = options.top_p,
                  .max_new_tokens = options.max_new_tokens.value_or(
                      (is_short_ ? kShortTokens : kReasoningTokens) +
                      (format.thinking == true ? kThoughtTokens : 0)),
                  .is_one_line = is_short_ && writes_one_line(runtime.model())} {}

  Drawn draw(const QuestionPrompts& prompts, std::size_t first, std::size_t count) override {
    std::vector<Response> responses;
    for (Reply& reply : responder_.ask(requests_for(prompts, first, count), prompts.examples())) {
      if (reply.end == Reply::End::kPromptTooLong)
        return {.obstacle = reply.text.empty() ? kTooLong : reply.text};
      const std::size_t index = first + responses.size();
      Response& response =
          responses.emplace_back(read(reply, prompts.shown(index), prompts.question(index)));
      if (response.kind == Ending::kValid)
        response.choice = prompts.choice_at(index, response.choice);
      if (reply.end != Reply::End::kFailed) response.text = std::move(reply.text);
    }
    return {std::move(responses)};
  }

  Json describe() const override {
    Json settings = responder_.describe();
    settings.update({{"top_p", decoding_.top_p}, {"max_new_tokens", decoding_.max_new_tokens}});
    if (!is_short_) settings["reading"] = name_of(reading_, kAnswerReadingNames);
    return settings;
  }

  void add_to_preview(const Record& record, const QuestionPrompts& prompts,
                      Preview& preview) override {
    preview.add_responses(record, responder_, requests_for(prompts, 0, samples_),
                          prompts.examples(), may_stop_early_);
  }

  std::shared_ptr<const RequestEncoder> encoder(const QuestionPrompts& prompts) const override {
    return responder_.encoder(prompts.examples());
  }

 private:
  std::vector<SampleRequest> requests_for(const QuestionPrompts& prompts, std::size_t first,
                                          std::size_t count) const {
    std::vector<SampleRequest> requests;
    requests.reserve(count);
    for (std::size_t i = first; i < first + count; ++i)
      requests.push_back({prompts.prompt(i), decoding_, prompts.seed(i)});
    return requests;
  }

  // A reply that was cut off counts only if its answer is one that comes first.
  Response read(const Reply& reply, const std::vector<std::string>& options,
                const std::string& question) const {
    if (reply.end == Reply::End::kFailed) return {.kind = Ending::kFailed, .failure = reply.text};
    const bool is_whole = reply.end == Reply::End::kFinished;
    if (is_whole && without_thoughts(reply.text).empty())
      return {.kind = Ending::kFailed,
              .failure =
                  reply.text.empty() ? "the response is empty" : "the response is only a thought"};
    if (options.empty()) return {is_whole ? Ending::kInvalid : Ending::kTruncated};
    std::optional<std::size_t> place;
    if (is_short_) {
      place = read_short_answer(reply.text, options, question, !is_whole);
    } else if (reading_ == AnswerReading::kLastTag) {
      if (is_whole) place = read_last_tag(reply.text, options, question);
    } else if (const auto number = first_option_number(reply.text)) {
      if (*number == 0 || *number > options.size()) return {Ending::kInvalid};
      place = *number - 1;
    }
    if (place) return {Ending::kValid, *place};
    return {is_whole ? Ending::kInvalid : Ending::kTruncated};
  }

  Responder responder_;
  std::size_t samples_;
  bool may_stop_early_;
  AnswerReading reading_;
  bool is_short_;
  Decoding decoding_;
};

std::size_t draw_place(Logprobs scores, double temperature, double uniform) {
  if (temperature == 0) return argmax(scores);
  for (double& score : scores) score /= temperature;
  const std::vector<double> probs = softmax(scores);
  std::size_t place = 0;
  for (; place + 1 < probs.size() && uniform >= probs[place]; ++place) uniform -= probs[place];
  return place;
}

class ScoredResponses final : public ResponseSampler {
 public:
  ScoredResponses(Runtime& runtime, FormatOptions format, const SampleOptions& options)
      : runtime_(&runtime),
        format_(std::move(format)),
        encoder_(std::make_shared<RequestEncoder>(runtime.model(), format_)),
        samples_(options.samples),
        temperature_(options.temperature) {}

  Drawn draw(const QuestionPrompts& prompts, std::size_t first, std::size_t count) override {
    Distinct distinct = encode(prompts, first, count);
    if (!distinct.obstacle.empty()) return {.obstacle = distinct.obstacle};
    const std::vector<ScoreQueue::Ticket> tickets = runtime_->score(std::move(distinct.requests));
    std::vector<Response> responses;
    for (std::size_t i = first; i < first + count; ++i) {
      const std::size_t place = draw_place(tickets[distinct.places[i - first]].get(), temperature_,
                                           Random(prompts.seed(i)).uniform());
      responses.push_back({Ending::kValid, prompts.choice_at(i, place)});
    }
    return {std::move(responses)};
  }

  Json describe() const override { return encoder_->describe(); }

  void add_to_preview(const Record& record, const QuestionPrompts& prompts,
                      Preview& preview) override {
    for (const ScoreRequest& request : encode(prompts, 0, samples_).requests)
      preview.add_prompt(record, request);
  }

  std::shared_ptr<const RequestEncoder> encoder(const QuestionPrompts& prompts) const override {
    if (prompts.examples().empty()) return encoder_;
    return std::make_shared<RequestEncoder>(runtime_->model(), format_, prompts.examples());
  }

 private:
  struct Distinct {
    std::vector<ScoreRequest> requests{};
    std::vector<std::size_t> places{};  // Of each response's request.
    std::string obstacle{};
  };

  Distinct encode(const QuestionPrompts& prompts, std::size_t first, std::size_t count) const {
    const std::shared_ptr<const RequestEncoder> own = encoder(prompts);
    std::vector<std::string> keys;
    std::map<std::string, std::size_t> sorted;  // So that neighbours share their prefixes.
    for (std::size_t i = first; i < first + count; ++i) {
      // A template need not list the choices.
      sorted.try_emplace(
          keys.emplace_back(prompts.prompt(i) + '\n' + std::to_string(prompts.choice_at(i, 0))), i);
    }
    Distinct distinct;
    for (auto& [key, index] : sorted) {
      const std::vector<std::string> shown = prompts.shown(index);
      try {
        distinct.requests.push_back(own->encode(prompts.prompt(index), shown));
      } catch (const TooLongError&) {
        return {.obstacle = kTooLong};
      }
      if (find_twins(distinct.requests.back().targets) != find_twins(shown))
        return {.obstacle = "different choices become the same tokens"};
      index = distinct.requests.size() - 1;
    }
    for (const std::string& key : keys) distinct.places.push_back(sorted.at(key));
    return distinct;
  }

  Runtime* runtime_;
  FormatOptions format_;
  std::shared_ptr<const RequestEncoder> encoder_;
  std::size_t samples_;
  double temperature_;
};

}  // namespace

std::unique_ptr<ResponseSampler> make_response_sampler(Runtime& runtime, const PromptSetup& setup) {
  if (setup.sampling.source == ResponseSource::kScored)
    return std::make_unique<ScoredResponses>(runtime, setup.prompt.format, setup.sampling);
  return std::make_unique<GeneratedResponses>(runtime, setup.prompt.format, setup.sampling);
}

}  // namespace kgprobe
