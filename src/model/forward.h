#pragma once

#include <deque>
#include <numeric>

#include "kgprobe/model/sampler.h"
#include "kgprobe/model/scorer.h"
#include "model/kernels/kernels.h"

namespace kgprobe {

/// What a forward pass remembers of one text. A copy shares all that has been read so far.
struct Sequence {
  KvPath path{};
  at::Tensor encoded{};      ///< T5's encoder's output.
  TokenId next = 0;          ///< The token to read next.
  std::int64_t decoded = 0;  ///< Tokens since its prompt.
};

/// A prompt, and the sequence that each of its replies starts from.
struct Prefix {
  TokenIds prompt;
  Sequence sequence{};
};

struct Feed {
  Sequence* sequence = nullptr;
  std::span<const TokenId> tokens;
};

/// A model's forward pass on any device. It holds the buffers of one thread and reuses them.
class Forward {
 public:
  virtual ~Forward() = default;
  /// The batch is not empty.
  virtual std::vector<Logprobs> score(std::span<const ScoreRequest> requests) = 0;

  /// Computes the sequences of the prefixes from `first_new` on, perhaps from parts of the others.
  virtual void prefill(std::deque<Prefix>& prefixes, std::size_t first_new) = 0;
  /// Adds the tokens to their sequences, and returns the final state after each: [tokens, width].
  virtual at::Tensor decode(std::span<const Feed> feeds) = 0;
  /// [states, vocabulary]. Like those states, they last until the next such call.
  virtual at::Tensor logits(const at::Tensor& states) = 0;
};

/// One layer's self-attention.
using Attend =
    std::function<void(std::int64_t layer, const at::Tensor& queries, const at::Tensor& keys,
                       const at::Tensor& values, const at::Tensor& out)>;

/// The rows of one pass through a KV cache.
struct CachedRows {
  std::vector<Extension> extensions;
  TokenIds tokens;
  std::vector<std::int32_t> positions;

  void add(const KvPath& path, std::int64_t position, std::span<const TokenId> more);
};

/// Makes room for the tokens in their sequences' paths.
CachedRows extend_paths(std::span<const Feed> feeds, KvCache& cache);

/// Memory that grows to the largest block asked of it, and is then used again.
class Buffer {
 public:
  /// Overwrites the block handed out before.
  at::Tensor block(std::int64_t rows, std::int64_t width, const at::TensorOptions& options);

 private:
  at::Tensor memory_;
};

/// All the rows of a norm, as activations in `buffer`.
at::Tensor normalise(Kernels& kernels, const Normed& x, Buffer& buffer);
/// Some rows of an embedding or of activations, in `buffer`.
at::Tensor gather(Kernels& kernels, const at::Tensor& table, std::span<const std::int32_t> rows,
                  Buffer& buffer, at::ScalarType type = at::kFloat);

/// How many of the prompts' tokens sampling reads in one pass.
inline std::size_t prefill_tokens(const Kernels& kernels) {
  return kernels.prefers_large_operations() ? 2048 : 1024;
}

/// Throws unless there are tokens, all of them in the vocabulary.
void check_tokens(const TokenIds& ids, std::int64_t vocab_size);
/// Throws unless each prompt and target has tokens, all of them in the vocabulary.
void check_requests(std::span<const ScoreRequest> requests, std::int64_t vocab_size);

/// `picked` holds every token of every target, in the requests' order.
std::vector<Logprobs> sum_by_target(const auto& requests, const std::vector<float>& picked) {
  std::vector<Logprobs> scores;
  auto next = picked.begin();
  for (const auto& request : requests) {
    Logprobs& sums = scores.emplace_back();
    for (const TokenIds& target : request.targets) {
      sums.push_back(std::accumulate(next, next + std::ssize(target), 0.0));
      next += std::ssize(target);
    }
  }
  return scores;
}

// What is made of whole next-token distributions, on any device.

/// How one row's token is chosen.
struct Draw {
  const Decoding* decoding = nullptr;
  double uniform = 0;  ///< A random number from 0 up to, but not, 1.
};

/// A token for each row of `logits`. The rows that are not greedy are overwritten.
TokenIds draw_tokens(const at::Tensor& logits, std::span<const Draw> draws);
/// Of each row's token.
std::vector<float> token_logprobs(const at::Tensor& logits, std::span<const TokenId> tokens);

/// Targets to score after a prompt that has been read.
struct Continuation {
  Sequence start;
  std::vector<TokenIds> targets;
};

/// As Scorer::score. Only a tile of the logits exists at a time.
std::vector<Logprobs> score_continuations(Forward& forward, std::span<const Continuation> all);

/// As Scorer::measure, and likewise in tiles.
TextMeasure measure_text(Forward& forward, const ScoreRequest& text);

}  // namespace kgprobe
