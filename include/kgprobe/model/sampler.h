#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "kgprobe/model/scorer.h"

namespace kgprobe {

/// How a reply's tokens are chosen.
struct Decoding {
  double temperature = 1;  ///< 0 always takes the likeliest token.
  double top_p = 1;
  std::size_t max_new_tokens = 1024;
  bool is_one_line = false;  ///< The reply is over once it has a `first_line`.

  bool operator==(const Decoding&) const = default;
};

/// A solved prompt to show before the real one.
struct Example {
  std::string prompt;
  std::string reply;
};

struct Reply {
  enum class End { kFinished, kCutOff, kFailed, kPromptTooLong };

  std::string text{};  ///< If it failed or its prompt was too long, the reason.
  End end = End::kFinished;
  std::size_t tokens = 0;  ///< With the one that stopped it.
  Logprobs scores{};       ///< For its request's `score_after`, if the sampler took that.
};

/// One reply to draw. A server reads the examples and the prompt, and a model in this process the
/// ids.
struct SampleRequest {
  std::string prompt;
  Decoding decoding{};
  std::uint64_t seed = 0;
  TokenIds prompt_ids{};
  TokenIds stop_ids{};
  std::string reply_start{};  ///< What those ids have already written of the reply.
  std::span<const Example> examples{};
  /// What is to be scored once the reply is known. If that has the same prompt, a model in this
  /// process scores it from the KV cache that it has already.
  std::function<std::optional<ScoreRequest>(const Reply&)> score_after{};
};

/// The first ended line that says something: not a blank one, nor one that leads in with a colon,
/// nor one of an opening thought.
std::optional<std::string_view> first_line(std::string_view text);

class Sampler {
 public:
  using Receiver = std::function<void(std::size_t request, Reply reply)>;

  virtual ~Sampler() = default;

  /// Passes on each reply as it ends, from any thread, and returns after the last. Calls from
  /// several threads share batches. A reply depends on its request alone; on a GPU or a server,
  /// only up to rounding.
  virtual void sample(std::span<const SampleRequest> requests, const Receiver& receive) = 0;
};

}  // namespace kgprobe
