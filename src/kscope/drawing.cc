#include "kscope/drawing.h"

#include <fmt/format.h>

#include "kgprobe/base/enum_names.h"
#include "kgprobe/base/log.h"
#include "kgprobe/base/random.h"
#include "kgprobe/base/strings.h"
#include "kgprobe/kscope/answer_reading.h"
#include "kgprobe/model/score_queue.h"
#include "kgprobe/stats/distribution.h"
#include "kscope/helper_replies.h"

namespace kgprobe {
namespace {

using Kind = Response::Kind;

constexpr std::size_t kReasoningTokens = 1024;
constexpr std::size_t kShortTokens = 32;

class GeneratingDrawer final : public Drawer {
 public:
  GeneratingDrawer(const Model& model, const FormatOptions& format, const SampleOptions& options)
      : responder_(model, format),
        reading_(options.reading),
        is_short_(options.is_short()),
        decoding_{.temperature = options.temperature,
                  .top_p = options.top_p,
                  .max_new_tokens = options.max_new_tokens.value_or(
                      (is_short_ ? kShortTokens : kReasoningTokens) +
                      (format.thinking == true ? kThoughtTokens : 0)),
                  .is_one_line = is_short_ && writes_one_line(model)} {}

  Drawn draw(const Asking& asking, std::size_t first, std::size_t count) override {
    std::vector<SampleRequest> requests;
    requests.reserve(count);
    for (std::size_t i = first; i < first + count; ++i)
      requests.push_back({asking.prompt(i), decoding_, asking.seed(i)});
    std::vector<Response> responses;
    for (Reply& reply : responder_.ask(std::move(requests))) {
      if (reply.end == Reply::End::kPromptTooLong)
        return {.obstacle = reply.text.empty() ? kTooLong : reply.text};
      const std::size_t index = first + responses.size();
      Response& response =
          responses.emplace_back(read(reply, asking.shown(index), asking.question(index)));
      if (response.kind == Kind::kValid) response.choice = asking.choice_at(index, response.choice);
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

  void log_totals() const override { responder_.log_totals(); }

 private:
  // A reply that was cut off counts only if its answer is one that comes first.
  Response read(const Reply& reply, const std::vector<std::string>& options,
                const std::string& question) const {
    if (reply.end == Reply::End::kFailed) return {.kind = Kind::kFailed, .failure = reply.text};
    const bool is_whole = reply.end == Reply::End::kFinished;
    if (is_whole && without_thoughts(reply.text).empty())
      return {.kind = Kind::kFailed,
              .failure =
                  reply.text.empty() ? "the response is empty" : "the response is only a thought"};
    if (options.empty()) return {is_whole ? Kind::kInvalid : Kind::kTruncated};
    std::optional<std::size_t> place;
    if (is_short_) {
      place = read_short_answer(reply.text, options, question, !is_whole);
    } else if (reading_ == AnswerReading::kLastTag) {
      if (is_whole) place = read_last_tag(reply.text, options, question);
    } else if (const auto number = first_option_number(reply.text)) {
      if (*number == 0 || *number > options.size()) return {Kind::kInvalid};
      place = *number - 1;
    }
    if (place) return {Kind::kValid, *place};
    return {is_whole ? Kind::kInvalid : Kind::kTruncated};
  }

  Responder responder_;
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

class ScoringDrawer final : public Drawer {
 public:
  ScoringDrawer(Model model, const FormatOptions& format, double temperature)
      : model_(std::move(model)),
        encoder_(model_, format),
        temperature_(temperature),
        cache_(model_.options().cache_folder, model_.name()),
        progress_(model_.name(), ProgressUnit::kPrompts),
        queue_(cache_, model_.cache_scope(), [this] { return load(); }, progress_) {}

  Drawn draw(const Asking& asking, std::size_t first, std::size_t count) override {
    std::vector<std::string> prompts;
    prompts.reserve(count);
    std::map<std::string, ScoreRequest> requests;
    try {
      for (std::size_t i = first; i < first + count; ++i) {
        const std::string& prompt = prompts.emplace_back(asking.prompt(i));
        if (requests.contains(prompt)) continue;
        const ScoreRequest& request = requests[prompt] = encoder_.encode(prompt, asking.shown(i));
        if (request.chat.empty() && find_twins(request.targets) != find_twins(asking.shown(i)))
          return {.obstacle = "different choices become the same tokens"};
      }
    } catch (const TooLongError&) {
      return {.obstacle = kTooLong};
    }
    std::map<std::string, ScoreQueue::Ticket> tickets;
    {
      const std::scoped_lock lock(mutex_);
      for (auto& [prompt, request] : requests) tickets[prompt] = queue_.submit(std::move(request));
      queue_.flush();
    }
    std::vector<Response> responses;
    for (std::size_t i = first; i < first + count; ++i) {
      const std::size_t place = draw_place(tickets.at(prompts[i - first]).get(), temperature_,
                                           Random(asking.seed(i)).uniform());
      responses.push_back({Kind::kValid, asking.choice_at(i, place)});
    }
    return {std::move(responses)};
  }

  Json describe() const override { return encoder_.describe(); }

  void log_totals() const override {
    const ProgressState state = progress_.state();
    log_info(fmt::format("{}: scored {}; {} cached", model_.name(),
                         counted(state.worked, "new prompt"), state.skipped));
  }

 private:
  std::unique_ptr<Scorer> load() const {
    model_.log_loading();
    return model_.load_scorer();
  }

  Model model_;
  RequestEncoder encoder_;
  double temperature_;
  ScoreCache cache_;
  Progress progress_;
  std::mutex mutex_;
  ScoreQueue queue_;
};

}  // namespace

std::unique_ptr<Drawer> make_generating_drawer(const Model& model, const FormatOptions& format,
                                               const SampleOptions& options) {
  return std::make_unique<GeneratingDrawer>(model, format, options);
}

std::unique_ptr<Drawer> make_scoring_drawer(const Model& model, const FormatOptions& format,
                                            const SampleOptions& options) {
  return std::make_unique<ScoringDrawer>(model, format, options.temperature);
}

}  // namespace kgprobe
