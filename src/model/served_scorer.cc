#include "model/served_scorer.h"

#include <fmt/format.h>

#include <algorithm>

#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

constexpr std::size_t kBatchTokens = 1024;

// A reply that is whole, but is not an answer to what was asked.
class WrongReply : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The log-probabilities of each prompt's tokens, in the prompts' order.
std::vector<const Json*> echoed_logprobs(const Json& reply, const std::vector<TokenIds>& prompts) {
  const Json& choices = member(reply, "choices");
  if (!choices.is_array() || choices.size() != prompts.size()) {
    throw WrongReply(
        fmt::format("it has {} results for {} prompts", choices.size(), prompts.size()));
  }
  std::vector<const Json*> lists(prompts.size());
  for (const Json& choice : choices) {
    const std::size_t index = as_count(member(choice, "index")).value_or(lists.size());
    if (index >= lists.size() || lists[index] != nullptr)
      throw WrongReply("its results are not numbered");
    lists[index] = &member(member(choice, "logprobs"), "token_logprobs");
    if (!lists[index]->is_array() || lists[index]->size() != prompts[index].size()) {
      throw WrongReply(fmt::format("it has {} log-probabilities for a prompt of {} tokens",
                                   lists[index]->size(), prompts[index].size()));
    }
  }
  return lists;
}

double sum_of_last(const Json& logprobs, std::size_t count) {
  constexpr double kRounding = 1e-3;
  double sum = 0;
  for (std::size_t i = logprobs.size() - count; i < logprobs.size(); ++i) {
    if (!logprobs[i].is_number() || logprobs[i] > kRounding) {
      throw WrongReply("a token's log-probability is " + logprobs[i].dump());
    }
    sum += logprobs[i].get<double>();
  }
  return sum;
}

class ServedScorer final : public Scorer {
 public:
  ServedScorer(const ServerSpec& server, std::string name, const ModelOptions& options)
      : client_(server),
        name_(std::move(name)),
        workers_(server.concurrency),
        batch_tokens_(options.batch_tokens.value_or(kBatchTokens)) {}

  void probe() const {
    const ScoreRequest sample{.prompt = {100, 101}, .targets = {{102, 103}, {104}}};
    std::string problem;
    try {
      ask({&sample, 1});
      return;
    } catch (const WrongReply& error) {
      problem = std::string("its reply is of no use: ") + error.what();
    } catch (const RequestRefused& error) {
      problem = error.what();
    }
    throw InputError(fmt::format(
        "the server at {} cannot score: it does not return the log-probabilities of a prompt's own "
        "tokens ({}). "
        "vLLM does and llama.cpp does not; use such a server, or run the model in kgprobe itself",
        client_.base_url(), problem));
  }

  std::vector<Logprobs> score(std::span<const ScoreRequest> batch) override {
    try {
      return ask(batch);
    } catch (const WrongReply& error) {
      throw std::runtime_error(fmt::format(
          "{} gave a reply that cannot be used ({}); check the server, and run again to resume",
          client_.base_url(), error.what()));
    } catch (const RequestRefused& error) {
      throw InputError(
          fmt::format("{} refused a prompt ({}); check its length and the model's `tokenizer`",
                      client_.base_url(), error.what()));
    }
  }

  std::size_t workers() const override { return workers_; }
  std::size_t batch_tokens() const override { return batch_tokens_; }

 private:
  // Ids, since a server would add a BOS to text and its offsets need not index that text.
  std::vector<Logprobs> ask(std::span<const ScoreRequest> batch) const {
    std::vector<TokenIds> prompts;
    for (const ScoreRequest& request : batch) {
      for (const TokenIds& target : request.targets) {
        TokenIds& whole = prompts.emplace_back(request.prompt);
        whole.insert(whole.end(), target.begin(), target.end());
      }
    }
    const Json reply = client_.post("/completions", {{"model", name_},
                                                     {"prompt", prompts},
                                                     {"echo", true},
                                                     {"logprobs", 1},
                                                     {"max_tokens", 0},
                                                     {"n", 1},
                                                     {"temperature", 1},
                                                     {"top_p", 1},
                                                     {"stream", false}});
    const std::vector<const Json*> lists = echoed_logprobs(reply, prompts);
    std::vector<Logprobs> scores;
    for (auto list = lists.begin(); const ScoreRequest& request : batch) {
      Logprobs& sums = scores.emplace_back();
      for (const TokenIds& target : request.targets)
        sums.push_back(sum_of_last(**list++, target.size()));
    }
    return scores;
  }

  ServerClient client_;
  std::string name_;
  std::size_t workers_;
  std::size_t batch_tokens_;
};

}  // namespace

std::unique_ptr<Scorer> connect_served_scorer(const ServerSpec& server, const std::string& name,
                                              const ModelOptions& options) {
  auto scorer = std::make_unique<ServedScorer>(server, name, options);
  scorer->probe();
  return scorer;
}

}  // namespace kgprobe
