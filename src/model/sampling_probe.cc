#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/strings.h"
#include "model/served_sampler.h"

namespace kgprobe {
namespace {

constexpr const char* kOpenRequest = "Write one random word.";
constexpr std::size_t kMaxRepliesPerRequest = 8;

double binomial_at_most(std::size_t successes, std::size_t trials, double chance) {
  double term = std::pow(1 - chance, static_cast<double>(trials));
  double sum = term;
  for (std::size_t k = 0; k < successes; ++k) {
    term *= static_cast<double>(trials - k) / static_cast<double>(k + 1) * chance / (1 - chance);
    sum += term;
  }
  return sum;
}

// Its OpenAI route has none of these settings, so the Modelfile's or its own apply.
void require_plain_modelfile(const ChatServer& server, const OllamaModel& model) {
  constexpr double kOwnTopK = 40;
  constexpr double kOwnRepeatPenalty = 1.1;
  constexpr double kHarmlessTopK = 1000;
  const Json& stated = server.client().spec().extra;
  std::map<std::string, double> applied =
      model.parameters.value_or(std::map<std::string, double>());
  if (model.parameters || !stated.contains("top_k")) applied.try_emplace("top_k", kOwnTopK);
  // Some versions default to this one, and others to 1.
  if (model.parameters && member(stated, "repeat_penalty") != 1)
    applied.try_emplace("repeat_penalty", kOwnRepeatPenalty);
  std::vector<std::string> harmful;
  for (const auto& [name, value] : applied) {
    const bool distorts = (name == "top_k" && value > 0 && value < kHarmlessTopK) ||
                          (name == "min_p" && value > 0) ||
                          (name == "repeat_penalty" && value != 1);
    if (distorts && member(stated, name) != value)
      harmful.push_back(fmt::format("{}: {}", name, value));
  }
  if (!harmful.empty()) {
    throw InputError(fmt::format(
        "Ollama samples {0} with {1}, whatever a request says, which distorts how consistent it "
        "looks; put the lines `FROM {0}`, `PARAMETER top_k 0`, `PARAMETER min_p 0` and `PARAMETER "
        "repeat_penalty 1` in a Modelfile, run `ollama create NAME`, and use that name. To measure "
        "it as it is, give the model `extra: {{{1}}}`",
        server.name(), join(harmful, ", ")));
  }
}

// Draws first tokens, and compares how many lie beyond the server's own list with the mass that it
// says is there. A sound server is soon let go, and is blamed less than once in 100,000 runs.
void require_tail(ChatServer& server, std::size_t replies_per_request) {
  constexpr std::size_t kLeastListed = 20;
  constexpr double kLeastTail = 0.25;
  constexpr std::size_t kLeastDraws = 8;
  constexpr std::size_t kMaxDraws = 64;
  constexpr double kPlausible = 0.2;
  constexpr double kImplausible = 1e-6;
  ChatRequest request = ChatRequest::probe(kOpenRequest, {.max_new_tokens = 1});
  request.lists_tokens = true;
  request.count = replies_per_request;
  std::size_t draws = 0;
  std::size_t beyond = 0;
  for (; draws < kMaxDraws; request.seed += kMaxRepliesPerRequest) {
    const auto completion = server.try_probe(request);
    if (!completion) return;
    const double tail = completion->choices.front().unlisted_mass();
    for (const ChatChoice& choice : completion->choices) {
      if (choice.likeliest.size() < kLeastListed || tail < kLeastTail || tail >= 1) return;
      ++draws;
      beyond +=
          std::ranges::count(choice.likeliest, choice.first_token, &ListedToken::text) == 0 ? 1 : 0;
    }
    const double chance = binomial_at_most(beyond, draws, tail);
    if (draws >= kLeastDraws && chance > kPlausible) return;
    if (chance > kImplausible) continue;
    throw InputError(fmt::format(
        "{} ignores a sampling setting: only {} of {} draws came from the unlikely tokens that "
        "hold {:.0f}% of the probability, so {} would look more consistent than it is; turn off "
        "the server's own top-k, top-p and min-p and let requests set the temperature. To measure "
        "it as it is, state its `top_k` or `min_p` in the model's `extra`",
        server.client().base_url(), beyond, draws, 100 * tail, server.name()));
  }
}

}  // namespace

std::size_t probe_replies_per_request(ChatServer& server) {
  if (server.ollama() || !server.recognition().behaviour) return 1;
  ChatRequest request = ChatRequest::probe(kOpenRequest, {.max_new_tokens = 3});
  // llama.cpp refuses more than it has slots for.
  for (request.count = kMaxRepliesPerRequest; request.count > 1; request.count /= 2) {
    const auto completion = server.try_probe(request);
    if (!completion) continue;
    if (completion->choices.size() != request.count) return 1;
    const std::string& first = completion->choices.front().reply.text;
    const auto is_first = [&](const ChatChoice& choice) { return choice.reply.text == first; };
    if (!std::ranges::all_of(completion->choices, is_first)) return request.count;
    // Either the model is sure, or a request's replies share one random stream.
    request.seed = kMaxRepliesPerRequest;
    const auto other = server.try_probe(request);
    const bool are_copies = other && std::ranges::none_of(other->choices, is_first);
    return are_copies ? 1 : request.count;
  }
  return 1;
}

void require_full_distribution(ChatServer& server, std::size_t replies_per_request) {
  const Json& stated = server.client().spec().extra;
  if (const auto& ollama = server.ollama()) {
    require_plain_modelfile(server, *ollama);
    return;
  }
  if (stated.contains("top_k") || stated.contains("min_p")) return;
  if (server.lists_tokens()) {
    require_tail(server, replies_per_request);
  } else if (!server.endpoint().takes_top_k()) {
    throw InputError(fmt::format(
        "{} takes no top_k and lists no tokens, so it may cut off the unlikely ones unseen, and {} "
        "would look more consistent than it is; if its manual rules that out, or to measure it as "
        "it is, give the model `extra: {{top_k: null}}`",
        server.client().base_url(), server.name()));
  }
}

}  // namespace kgprobe
