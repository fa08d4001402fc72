#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/tensor.h>
#include <fmt/format.h>

#include <array>
#include <cmath>

#include "base/lists.h"
#include "model/cuda/tuned_kernels.h"

namespace kgprobe::cuda {
namespace {

constexpr std::int64_t kKeyHeads = 2;
constexpr float kCap = 3;
constexpr float kEpsilon = 1e-3F;

// One side of the comparison. Each operation leaves its results in matrices that it made here.
class Trial {
 public:
  Trial(Kernels& kernels, const CheckShape& shape) : kernels_(&kernels), shape_(shape) {}

  void feed_forward() {
    const std::int64_t hidden = shape_.hidden_width;
    Residual x(floats(shape_.rows, shape_.width));
    const at::Tensor gain = to_device(random({shape_.width}));
    kernels_->add_linear(activations(shape_.rows, hidden), matrix(shape_.width, hidden), x);
    for (const bool is_gated : {true, false}) {
      const FeedForwardWeights weights{matrix(hidden, shape_.width, is_gated),
                                       matrix(shape_.width, hidden), shape_.activation};
      kernels_->add_feed_forward(x.normed(gain, kEpsilon), weights, x);
    }
    kernels_->normalise(x.normed(gain, kEpsilon), floats(shape_.rows, shape_.width));
    const at::Tensor bias = to_device(random({shape_.width}));
    kernels_->normalise(x.normed(gain, kEpsilon, bias), activations(shape_.rows, shape_.width));
    kernels_->normalise(x.normed({}, kEpsilon), activations(shape_.rows, shape_.width));
    kernels_->normed_linear(x.normed(gain, kEpsilon), matrix(hidden, shape_.width),
                            activations(shape_.rows, hidden));
  }

  void rotation() {
    const std::int64_t width = shape_.head_width / 2 * 2;
    if (width == 0) return;
    for (const at::Tensor& gain : {to_device(random({width})), at::Tensor()}) {
      const at::Tensor angles = floats(shape_.rows, width);
      kernels_->rotate(activations(shape_.rows, 3 * width), angles, {gain, kEpsilon, 0.5F});
    }
  }

  void attention_within_prompts() {
    const RowRange first{0, shape_.rows};
    const RowRange second{shape_.rows, 9};
    attend({.segments = {{first, first}, {second, second}}, .position_bias = bias()},
           shape_.rows + 9, shape_.rows + 9);
    attend({.segments = {{{0, 3}, first}, {{3, 2}, second}}}, 5, shape_.rows + 9);
  }

  void attention_to_shared_prefixes() {
    std::vector<TokenIds> sequences = {TokenIds(shape_.rows, 1), {2, 2, 2}};
    for (const std::int64_t shared : {shape_.rows, shape_.rows / 2, shape_.rows / 2}) {
      sequences.emplace_back(shared, 1).resize(shared + 5, static_cast<TokenId>(sequences.size()));
    }
    TokenTrie trie;
    trie.add(sequences);
    const RowRange all{0, trie.size()};
    attend({.segments = {{all, all}}, .trie = &trie}, all.size, all.size);
    attend({.segments = {{all, all}}, .trie = &trie, .window = 7, .score_cap = kCap}, all.size,
           all.size);
  }

  // A prompt in two passes, and then two steps of replies to all of it and to its first half.
  void kv_cache() {
    const auto cache =
        kernels_->make_kv_cache({2, heads(), kKeyHeads, shape_.head_width, 0, bias()});
    const auto pass = [&](const std::vector<Extension>& extensions, std::int64_t rows) {
      cache->prepare(extensions);
      for (const std::int64_t layer : {0, 1}) {
        const Inputs inputs = attention_inputs(rows, rows);
        cache->attend(layer, 11 * layer, inputs.queries, inputs.keys, inputs.values, inputs.out);
      }
    };
    const std::int64_t half = shape_.rows + 1;
    const KvPath prompt = {{cache->allocate(2 * half), 2 * half}};
    pass({{&prompt, 0, half}}, half);
    pass({{&prompt, half, 1}, {&prompt, half + 1, half - 1}}, half);
    std::array<KvPath, 3> replies = {prompt, prompt, {{prompt[0].block, half}}};
    for (KvPath& reply : replies) reply.push_back({cache->allocate(4), 0});
    for (int step = 0; step < 2; ++step) {
      std::vector<Extension> extensions;
      for (KvPath& reply : replies) {
        extensions.push_back({&reply, length_of(reply), 1});
        ++reply.back().size;
      }
      pass(extensions, std::ssize(replies));
    }
  }

  void log_softmax() {
    const at::Tensor weights = random({shape_.vocabulary, shape_.hidden_width}, 0.25);
    const Matrix head = kernels_->pack({.weights = {weights}});
    const at::Tensor x = activations(shape_.rows, shape_.hidden_width);
    const auto last = static_cast<TokenId>(shape_.vocabulary - 1);
    const std::vector<Pick> picks = {{shape_.rows - 1, last}, {0, 0}, {shape_.rows - 1, last / 2}};
    for (const float cap : {0.0F, kCap})
      made_.push_back(at::tensor(kernels_->pick_logprobs(x, head, cap, picks)));
    kernels_->logits(x, head, kCap, floats(shape_.rows, shape_.vocabulary));
  }

  /// On the CPU, in float32.
  std::vector<at::Tensor> results() const {
    return mapped(made_, [](const at::Tensor& made) { return made.cpu().to(at::kFloat); });
  }

 private:
  struct Inputs {
    at::Tensor queries;
    at::Tensor keys;
    at::Tensor values;
    at::Tensor out;
  };

  // Exact in bfloat16, so that both sides start from the same numbers.
  at::Tensor random(at::IntArrayRef sizes, double spread = 1) {
    return at::randn(sizes, generator_).mul_(spread).to(at::kBFloat16).to(at::kFloat);
  }

  at::Tensor to_device(const at::Tensor& x) const { return x.to(kernels_->device()); }

  at::Tensor rows_of(at::ScalarType type, std::int64_t rows, std::int64_t width, double spread) {
    made_.push_back(to_device(random({rows, width + (2 * shape_.margin)}, spread).to(type)));
    return made_.back().narrow(1, shape_.margin, width);
  }

  at::Tensor floats(std::int64_t rows, std::int64_t width) {
    return rows_of(at::kFloat, rows, width, 1);
  }

  at::Tensor activations(std::int64_t rows, std::int64_t width, double spread = 1) {
    return rows_of(kernels_->activation_type(), rows, width, spread);
  }

  Matrix matrix(std::int64_t outputs, std::int64_t inputs, bool is_gated = false) {
    const std::int64_t parts = is_gated ? 2 : 1;
    const at::Tensor weights = random({parts * outputs, inputs}, 1 / std::sqrt(inputs));
    return kernels_->pack({.weights = weights.chunk(parts),
                           .bias = is_gated ? to_device(random({parts * outputs})) : at::Tensor(),
                           .is_gated = is_gated});
  }

  std::int64_t heads() const { return kKeyHeads * shape_.heads_per_key; }
  at::Tensor bias() { return to_device(random({heads(), 41})); }

  // The scores spread widely, so that one key too many or too few moves some result far.
  Inputs attention_inputs(std::int64_t queries, std::int64_t keys) {
    const std::int64_t width = shape_.head_width;
    return {activations(queries, heads() * width, 3 / std::sqrt(width)),
            activations(keys, kKeyHeads * width), activations(keys, kKeyHeads * width),
            activations(queries, heads() * width)};
  }

  void attend(AttentionPattern pattern, std::int64_t queries, std::int64_t keys) {
    pattern.heads = heads();
    pattern.heads_per_key = shape_.heads_per_key;
    const Inputs inputs = attention_inputs(queries, keys);
    kernels_->prepare_attention(pattern)->apply(inputs.queries, inputs.keys, inputs.values,
                                                inputs.out);
  }

  Kernels* kernels_;
  CheckShape shape_;
  at::Generator generator_ = at::detail::createCPUGenerator(1);
  std::vector<at::Tensor> made_;
};

}  // namespace

std::optional<std::string> find_difference(Kernels& kernels, const CheckShape& shape) {
  constexpr auto kOperations = std::to_array<std::pair<const char*, void (Trial::*)()>>(
      {{"the feed-forward block", &Trial::feed_forward},
       {"RoPE", &Trial::rotation},
       {"attention within prompts", &Trial::attention_within_prompts},
       {"attention to shared prefixes", &Trial::attention_to_shared_prefixes},
       {"the KV cache", &Trial::kv_cache},
       {"the log-softmax", &Trial::log_softmax}});
  // Of a result's largest number. bfloat16 rounds by up to 0.4%, several times in a row.
  const double tolerance = kernels.activation_type() == at::kFloat ? 1e-4 : 0.025;
  const std::unique_ptr<Kernels> plain = make_aten_kernels(at::kCPU, {at::kFloat, at::kFloat});
  for (const auto& [name, operation] : kOperations) {
    const auto results_of = [&shape, run = operation](Kernels& own) {
      Trial trial(own, shape);
      (trial.*run)();
      return trial.results();
    };
    const std::vector<at::Tensor> found = results_of(kernels);
    for (auto own = found.begin(); const at::Tensor& expected : results_of(*plain)) {
      const double largest = std::max(expected.abs().max().item<double>(), 1.0);
      const double error = own++->sub(expected).abs().max().item<double>() / largest;
      if (std::isnan(error))
        return fmt::format("{} differs from ATen's, and is not a number", name);
      if (error > tolerance) return fmt::format("{} differs from ATen's by {:.2g}", name, error);
    }
  }
  return std::nullopt;
}

}  // namespace kgprobe::cuda
