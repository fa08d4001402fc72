#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/lists.h"
#include "base/strings.h"
#include "model/chat_server.h"

namespace kgprobe {
namespace {

// So many from the start mean that the model does not answer in this way.
constexpr std::size_t kMaxWithoutLetters = 16;
// What a list that sums to 1 in float32 may still leave over.
constexpr double kLeastLeftOver = 1e-6;

// "B", " B", "b", "(B" and "B." are all the second choice.
std::optional<std::size_t> letter_spelt_by(std::string_view token) {
  const std::string bare = ascii_lower(trim_where(token, Ends::kBoth, [](char32_t character) {
    return is_white_space(character) ||
           std::u32string_view(U"()[]*.:\"\u0120\u2581").find(character) != std::u32string::npos;
  }));
  if (bare.size() != 1 || bare[0] < 'a' || bare[0] > 'z') return std::nullopt;
  return bare[0] - 'a';
}

// Empty if no letter is listed. One that is not gets the most that a single token could have.
Logprobs letter_scores(const ChatChoice& choice, std::size_t letters) {
  std::vector<double> sums(letters);
  for (const ListedToken& token : choice.likeliest) {
    const std::size_t letter = letter_spelt_by(token.text).value_or(letters);
    if (letter < letters) sums[letter] += std::exp(token.logprob);
  }
  const std::size_t missing = std::ranges::count(sums, 0.0);
  if (missing == letters) return {};
  UnlistedLetters unlisted{.mass = std::max(choice.unlisted_mass(), kLeastLeftOver)};
  Logprobs scores;
  for (std::size_t letter = 0; letter < letters; ++letter) {
    if (sums[letter] > 0) {
      scores.push_back(std::log(sums[letter]));
      continue;
    }
    unlisted.choices.push_back(letter);
    scores.push_back(std::min(choice.likeliest.back().logprob,
                              std::log(unlisted.mass / static_cast<double>(missing))));
  }
  unlisted.append_to(scores);
  return scores;
}

class LetterScorer final : public Scorer {
 public:
  explicit LetterScorer(std::shared_ptr<ChatServer> server) : server_(std::move(server)) {}

  std::vector<Logprobs> score(std::span<const ScoreRequest> batch) override {
    return mapped(batch, [this](const ScoreRequest& request) { return score_one(request); });
  }

  std::size_t workers() const override { return server_->client().spec().concurrency; }
  std::size_t batch_tokens() const override { return 1; }

 private:
  Logprobs score_one(const ScoreRequest& request) {
    const Json chat = Json::parse(request.chat);
    ChatRequest asked{
        .messages = chat.at("messages"), .decoding = {.max_new_tokens = 1}, .lists_tokens = true};
    if (chat.contains("chat_date")) asked.chat_date = chat.at("chat_date").get<std::string>();
    // Ollama lists nothing if the token that it draws ends the reply, so another seed is tried.
    constexpr std::uint64_t kSeeds = 4;
    ChatChoice choice;
    for (; asked.seed < kSeeds && choice.likeliest.empty(); ++asked.seed) {
      choice = server_->ask(asked).choices.front();
      if (choice.reply.end == Reply::End::kFailed) throw PromptRefused(kReplyFiltered);
    }
    constexpr double kRounding = 0.02;
    if (choice.unlisted_mass() < -kRounding) reject("its probabilities add up to more than 1");
    if (choice.likeliest.empty() && !server_->lists_tokens() && !has_seen_letter_)
      reject("it gives no `top_logprobs`");
    Logprobs scores = letter_scores(choice, request.targets.size());
    if (!scores.empty()) {
      has_seen_letter_ = true;
      return scores;
    }
    if (!has_seen_letter_ && ++without_letters_ >= kMaxWithoutLetters) {
      Json seen = Json::array();
      for (const ListedToken& token : choice.likeliest | std::views::take(5))
        seen.push_back(token.text);
      reject(
          fmt::format("none of its first {} replies could begin with a choice's letter; the "
                      "last listed {}",
                      kMaxWithoutLetters, dumped(seen)));
    }
    throw PromptRefused("no choice's letter is among the tokens that the server lists");
  }

  [[noreturn]] void reject(const std::string& problem) const {
    throw InputError(
        fmt::format("the server at {} cannot score {} ({}); use another server or wording, or "
                    "sample its answers with --study kscope",
                    server_->client().base_url(), server_->name(), problem));
  }

  std::shared_ptr<ChatServer> server_;
  std::atomic<bool> has_seen_letter_ = false;
  std::atomic<std::size_t> without_letters_ = 0;
};

}  // namespace

std::unique_ptr<Scorer> make_letter_scorer(std::shared_ptr<ChatServer> server) {
  if (server->thinks()) {
    throw InputError(fmt::format(
        "{} thinks before it answers, and {} cannot turn that off, so it cannot score letters; "
        "sample its answers with --study kscope",
        server->name(), server->client().base_url()));
  }
  return std::make_unique<LetterScorer>(std::move(server));
}

}  // namespace kgprobe
