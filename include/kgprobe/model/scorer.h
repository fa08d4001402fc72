#pragma once

#include <cmath>
#include <cstddef>
#include <span>
#include <stdexcept>
#include <vector>

#include "kgprobe/text/tokenizer.h"

namespace kgprobe {

/// A prompt and the replies to score after it, with any control tokens in place. None is empty.
struct ScoreRequest {
  TokenIds prompt;
  std::vector<TokenIds> targets;
};

/// For each target, the sum of its tokens' log-probabilities under teacher forcing.
using Logprobs = std::vector<double>;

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

class Scorer {
 public:
  virtual ~Scorer() = default;

  /// A request's result does not depend on the rest of its batch, beyond rounding. Thread-safe.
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
