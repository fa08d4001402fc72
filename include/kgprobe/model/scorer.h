#pragma once

#include <cmath>
#include <cstddef>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "kgprobe/base/error.h"
#include "kgprobe/base/json.h"
#include "kgprobe/text/tokenizer.h"

namespace kgprobe {

/// A prompt and the replies to score after it, with any control tokens in place. None is empty.
struct ScoreRequest {
  TokenIds prompt;
  std::vector<TokenIds> targets;
  /// For a chat server, its messages as JSON. Then the targets are the letters from A on, and
  /// neither they nor the prompt have tokens.
  std::string chat{};
};

/// For each target, the sum of its tokens' log-probabilities under teacher forcing.
using Logprobs = std::vector<double>;

/// The letters that a chat server did not list. They follow the targets' scores in a Logprobs.
struct UnlistedLetters {
  double mass = 0;  ///< All that its list left over, which is the most that they can have.
  std::vector<std::size_t> choices{};

  void append_to(Logprobs& scores) const;
  /// Leaves the targets' scores.
  static UnlistedLetters take_from(Logprobs& scores, std::size_t targets);

  /// The most by which a choice's probability among the choices can be off.
  double bound(const Logprobs& scores) const;
};

/// Turns each sum into the mean over its target's tokens.
inline void divide_by_target_lengths(Logprobs& scores, const ScoreRequest& request) {
  for (std::size_t i = 0; i < scores.size(); ++i) {
    scores[i] /= static_cast<double>(request.targets[i].size());
  }
}

/// Means over one text, in nats.
struct TextMeasure {
  double mean_logprob = NAN;
  double mean_entropy = NAN;  ///< Of the next token's distribution; a server cannot give it.
};

/// A device cannot hold the weights, or even one prompt.
class OutOfDeviceMemory : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A server will not take one prompt, and others may do. The message is the reason, for a record.
class PromptRefused : public InputError {
 public:
  explicit PromptRefused(std::string_view reason) : InputError(std::string(reason)) {}
};

constexpr std::string_view kPromptBeyondWindow = "the prompt is beyond the model's window";
constexpr std::string_view kPromptFiltered = "the server's content filter blocked the prompt";
constexpr std::string_view kReplyFiltered = "the server's content filter blocked the reply";

class Scorer {
 public:
  virtual ~Scorer() = default;

  /// A request's result does not depend on the rest of its batch, beyond rounding. Throws
  /// PromptRefused if any request is refused. Thread-safe.
  virtual std::vector<Logprobs> score(std::span<const ScoreRequest> batch) = 0;

  /// For a request with one target, of any length. The entropy is also taken after its last token.
  /// Thread-safe.
  virtual TextMeasure measure(const ScoreRequest& text) {
    return {.mean_logprob = score({&text, 1})[0][0] / static_cast<double>(text.targets[0].size())};
  }

  /// How many batches are best scored at once, each from its own thread.
  virtual std::size_t workers() const = 0;
  /// How many prompt tokens a batch should hold.
  virtual std::size_t batch_tokens() const = 0;
  /// Whether a start that a batch's prompts share is computed once, and so counts once.
  virtual bool shares_prefixes() const { return false; }
};

}  // namespace kgprobe
