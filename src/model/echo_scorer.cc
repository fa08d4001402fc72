#include "model/echo_scorer.h"

#include <fmt/format.h>

#include <utility>

#include "model/chat_server.h"

namespace kgprobe {
namespace {

constexpr std::size_t kBatchTokens = 1024;

// A reply that is whole, but is not an answer to what was asked.
class WrongReply : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The log-probabilities of each prompt's tokens, in the prompts' order.
std::vector<const Json*> echoed_logprobs(const Json& reply, const std::vector<TokenIds>& prompts,
                                         std::size_t new_tokens) {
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
    if (!lists[index]->is_array() || lists[index]->size() != prompts[index].size() + new_tokens) {
      throw WrongReply(fmt::format("it has {} log-probabilities for a prompt of {} tokens",
                                   lists[index]->size(), prompts[index].size()));
    }
  }
  return lists;
}

double sum_between(const Json& logprobs, std::size_t begin, std::size_t end) {
  constexpr double kRounding = 1e-3;
  double sum = 0;
  for (std::size_t i = begin; i < end; ++i) {
    if (!logprobs[i].is_number() || logprobs[i] > kRounding) {
      throw WrongReply("a token's log-probability is " + logprobs[i].dump());
    }
    sum += logprobs[i].get<double>();
  }
  return sum;
}

}  // namespace

EchoScorer::EchoScorer(std::shared_ptr<const ServerClient> client, std::string name,
                       const ModelOptions& options, const ModelListing& listing)
    : client_(std::move(client)),
      name_(std::move(name)),
      weights_(Hasher().add(listing.weights).finish().hex().substr(0, 16)),
      batch_tokens_(options.batch_tokens.value_or(kBatchTokens)) {
  recognition_ = recognise(name_, options, "echo " + served_subject(*client_, name_), probe(),
                           [this] { return behaviour_now(); });
}

Behaviour EchoScorer::behaviour_now() const {
  const ScoreRequest fixed{.prompt = {100, 101}, .targets = {{102, 103}, {104}}};
  const Logprobs scores = ask({&fixed, 1}, ServerClient::Purpose::kProbe).front();
  return {.identity = weights_, .numbers = {{"0", scores[0] / 2}, {"1", scores[1]}}};
}

Behaviour EchoScorer::probe() {
  std::string problem;
  try {
    return behaviour_now();
  } catch (const WrongReply& error) {
    problem = std::string("its reply is of no use: ") + error.what();
  } catch (const RouteNotFound& error) {
    problem = error.what();
  } catch (const RequestRefused& error) {
    if (std::exchange(new_tokens_, 1) == 0) return probe();  // SGLang refuses a limit of 0.
    problem = error.what();
  }
  throw InputError(fmt::format(
      "the server at {} cannot score a text: it does not return the log-probabilities of a "
      "prompt's own tokens ({}). Use --target letter, which needs only `top_logprobs`, or a server "
      "such as vLLM, or run the model in kgprobe itself",
      client_->base_url(), problem));
}

std::vector<Logprobs> EchoScorer::score(std::span<const ScoreRequest> batch) {
  try {
    std::vector<Logprobs> scores = ask(batch, ServerClient::Purpose::kWork);
    restart_watch_->check(*client_, recognition_, [this] { return behaviour_now(); });
    return scores;
  } catch (const WrongReply& error) {
    throw std::runtime_error(fmt::format(
        "{} gave a reply that cannot be used ({}); check the server, and run again to resume",
        client_->base_url(), error.what()));
  } catch (const RequestRefused& refusal) {
    if (refusal.cause == RequestRefused::Cause::kLength) throw PromptRefused(kPromptBeyondWindow);
    if (refusal.cause == RequestRefused::Cause::kFilter) throw PromptRefused(kPromptFiltered);
    throw InputError(fmt::format("{} refused a prompt ({}); check the model's `tokenizer`",
                                 client_->base_url(), refusal.what()));
  }
}

// Ids, since a server would add a BOS to text and its offsets need not index that text.
std::vector<Logprobs> EchoScorer::ask(std::span<const ScoreRequest> batch,
                                      ServerClient::Purpose purpose) const {
  std::vector<TokenIds> prompts;
  for (const ScoreRequest& request : batch) {
    for (const TokenIds& target : request.targets) {
      TokenIds& whole = prompts.emplace_back(request.prompt);
      whole.insert(whole.end(), target.begin(), target.end());
    }
  }
  const Json reply = client_->post("/completions",
                                   {{"model", name_},
                                    {"prompt", prompts},
                                    {"echo", true},
                                    {"logprobs", 1},
                                    {"max_tokens", new_tokens_},
                                    {"n", 1},
                                    {"temperature", 1},
                                    {"top_p", 1},
                                    {"stream", false}},
                                   purpose);
  const std::vector<const Json*> lists = echoed_logprobs(reply, prompts, new_tokens_);
  std::vector<Logprobs> scores;
  for (auto list = lists.begin(); const ScoreRequest& request : batch) {
    Logprobs& sums = scores.emplace_back();
    const std::size_t start = request.prompt.size();
    for (const TokenIds& target : request.targets)
      sums.push_back(sum_between(**list++, start, start + target.size()));
  }
  return scores;
}

}  // namespace kgprobe
