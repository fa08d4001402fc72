#include "model/memory_plan.h"

#include <algorithm>

#include "model/cuda/tuned_kernels.h"
#include "model/kernel_choice.h"
#include "model/kernels/quantisation.h"

namespace kgprobe {
namespace {

// On a CPU, enough decoder rows to hide the reading of the weights, and little work to lose.
constexpr std::size_t kCpuBatchTokens = 1536;
constexpr std::size_t kGpuBatchTokens = 16384;
// The rest is for what the allocator and cuBLAS take besides.
constexpr double kUsableShare = 0.85;

struct Sizes {
  double width = 0;
  double queries = 0;
  double keys = 0;
  double wide = 0;  // The outputs of a feed-forward block's first layer.
  double vocabulary = 0;
  double cached = 0;  // The numbers that sampling keeps for a token.
  double extra = 0;   // The floats that norms after blocks, and experts, hold for a token.
};

Sizes sizes_of(const T5Config& config) {
  const auto inner = static_cast<double>(config.heads * config.d_kv);
  return {.width = 1.0 * config.d_model,
          .queries = inner,
          .keys = inner,
          .wide = (config.is_gated ? 2.0 : 1.0) * config.d_ff,
          .vocabulary = 1.0 * config.vocab_size,
          .cached = 2 * ((config.decoder_layers * inner) + config.d_model)};
}

Sizes sizes_of(const DecoderConfig& config) {
  const auto keys = static_cast<double>(config.key_heads * config.head_width);
  return {.width = 1.0 * config.width,
          .queries = 1.0 * config.heads * config.head_width,
          .keys = keys,
          .wide = (config.is_gated() ? 2.0 : 1.0) *
                  std::max(config.feed_forward_width, config.experts.width),
          .vocabulary = 1.0 * config.vocab_size,
          .cached = 2 * std::ssize(config.layers) * keys,
          .extra = 1.0 * config.width *
                   ((config.family.has("after_attention_norm") ? 2 : 0) +
                    (config.experts.count > 0 ? (2 * config.experts.per_token) + 3 : 0))};
}

// One worker's bytes on a GPU.
struct Costs {
  double fixed = 0;
  double row = 0;  // For each token of a pass.
  double logit_row = 0;
  double cached_token = 0;

  Costs(const LocalModel& model, bool is_tuned) {
    const Sizes sizes = std::visit([](const auto& one) { return sizes_of(one); }, model.config);
    const Precision precision = precision_for(model.options);
    const double number = model.options.device == "cpu" ? 4 : at::elementSize(precision.products);
    // The residual and up to two more like it, in buffers with a quarter to spare; then what a
    // block allocates as it goes. ATen's operations work in float32, and each makes a copy.
    const double buffered = sizes.width + (2 * (sizes.queries + sizes.keys));
    const double passing = (2 * sizes.width) + sizes.wide;
    row = (1.25 * 4 * sizes.width) +
          ((is_tuned ? number : 4) * ((1.25 * buffered) + ((is_tuned ? 1 : 2) * passing)));
    row += 1.25 * 4 * sizes.extra;
    logit_row = 4 * sizes.vocabulary;
    cached_token = number * sizes.cached;
    if (model.streams_weights || precision.weights != precision.products)
      fixed = 4 * sizes.width * std::max(sizes.vocabulary, 1.5 * sizes.wide);
  }

  double of_batch(double tokens) const {
    return fixed + (tokens * row) + std::min<double>(tokens * logit_row, cuda::kLogitBytes);
  }
};

double bytes_per_weight(const std::string& dtype) {
  if (dtype == "int8")
    return best_arithmetic(dtype) == Arithmetic::kInt8InShorts ? 1 + (1.0 / kGroupWords) : 1;
  return dtype == "bfloat16" ? 2 : 4;
}

std::size_t at_least_one(double count) { return static_cast<std::size_t>(std::max(count, 1.0)); }

}  // namespace

std::size_t workers_per_replica(const LocalModel& model) {
  if (model.options.device == "cpu") return model.options.threads.value_or(cores_at_hand());
  return model.streams_weights ? 1 : 2;
}

std::size_t wanted_batch_tokens(const LocalModel& model) {
  if (model.options.device == "cpu") return model.options.batch_tokens.value_or(kCpuBatchTokens);
  // Streamed weights share the card with another copy of the model, and its buffers.
  return model.options.batch_tokens.value_or(kGpuBatchTokens / (model.streams_weights ? 2 : 1));
}

MemoryEstimate estimate_memory(const LocalModel& model) {
  const double weights = parameter_count(model.config) * bytes_per_weight(model.options.dtype);
  const auto workers = static_cast<double>(workers_per_replica(model));
  const auto tokens = static_cast<double>(wanted_batch_tokens(model));
  if (model.options.device == "cpu") {
    constexpr double kProgramBytes = 150e6;
    constexpr double kBufferBytesPerColumn = 12 * sizeof(float);
    const double width =
        std::visit([](const auto& one) { return sizes_of(one).width; }, model.config);
    const std::size_t bytes =
        at_least_one(kProgramBytes + weights + (workers * tokens * width * kBufferBytesPerColumn));
    return {bytes, bytes};
  }
  constexpr double kContextBytes = 500e6;
  constexpr double kTokensWithTargets = 1.15;
  constexpr double kLeastTokens = 256;
  const Costs costs(model, !model.options.stock_kernels);
  return {at_least_one(kContextBytes + weights +
                       (workers * costs.of_batch(kTokensWithTargets * tokens))),
          at_least_one(kContextBytes + weights + costs.of_batch(kLeastTokens))};
}

std::size_t batch_tokens_within(std::size_t bytes, const LocalModel& model, bool is_tuned) {
  const Costs costs(model, is_tuned);
  const double rest = (kUsableShare * static_cast<double>(bytes)) - costs.fixed;
  return at_least_one(
      std::max((rest - cuda::kLogitBytes) / costs.row, rest / (costs.row + costs.logit_row)));
}

std::size_t cached_tokens_within(std::size_t bytes, const LocalModel& model, bool is_tuned,
                                 std::size_t replies) {
  constexpr double kPrefillRows = 2200;
  constexpr double kCopiesOfLogits = 6;  // Sorting them for top-p takes the most.
  const Costs costs(model, is_tuned);
  const double rest = (kUsableShare * static_cast<double>(bytes)) - costs.fixed;
  const double workspace = (kPrefillRows * costs.row) +
                           (kCopiesOfLogits * static_cast<double>(replies) * costs.logit_row);
  // A small cache means small passes too.
  return at_least_one((rest - std::min(workspace, rest / 2)) / costs.cached_token);
}

}  // namespace kgprobe
