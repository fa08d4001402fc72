#include "model/plain_t5.h"

#include <ATen/ATen.h>
#include <fmt/format.h>

#include <cmath>

#include "kgprobe/base/json.h"
#include "model/safetensors.h"

namespace kgprobe {
namespace {

int bucket_of(int offset, bool both_ways) {
  const int buckets = both_ways ? 16 : 32;
  const int exact = buckets / 2;
  const int distance = both_ways ? std::abs(offset) : std::max(-offset, 0);
  const int side = both_ways && offset > 0 ? buckets : 0;
  if (distance < exact) return side + distance;
  const double step = std::log2(1.0 * distance / exact) / std::log2(128.0 / exact) * exact;
  return side + std::min(exact + static_cast<int>(step), buckets - 1);
}

class PlainT5 {
 public:
  explicit PlainT5(const Path& folder)
      : config_(read_json_object(folder / "config.json")),
        tensors_({folder / "model.safetensors"}) {}

  double score(const TokenIds& prompt, const TokenIds& target) const {
    TokenIds input = {0};
    input.insert(input.end(), target.begin(), target.end() - 1);
    const at::Tensor decoded = stack("decoder", input, stack("encoder", prompt, {}));
    const at::Tensor logprobs =
        at::linear(decoded, weight("lm_head", {size("vocab_size"), size("d_model")}))
            .log_softmax(1);
    return logprobs.gather(1, at::tensor(target).to(at::kLong).unsqueeze(1)).sum().item<double>();
  }

 private:
  std::int64_t size(const char* key) const { return config_.at(key); }

  at::Tensor weight(const std::string& name, at::IntArrayRef shape) const {
    return tensors_.view(name + ".weight", shape).to(at::kDouble);
  }

  at::Tensor linear(const at::Tensor& x, const std::string& name, std::int64_t outputs) const {
    return at::linear(x, weight(name, {outputs, x.size(1)}));
  }

  at::Tensor norm(const at::Tensor& x, const std::string& name) const {
    return x * (x.square().mean(1, true) + 1e-6).rsqrt() * weight(name, {x.size(1)});
  }

  at::Tensor attention(const at::Tensor& x, const at::Tensor& source, const std::string& name,
                       const at::Tensor& bias) const {
    const auto heads = [&](const at::Tensor& rows, const char* part) {
      return linear(rows, name + part, size("num_heads") * size("d_kv"))
          .unflatten(1, {size("num_heads"), -1})
          .transpose(0, 1);
    };
    const at::Tensor weights = (heads(x, ".q").matmul(heads(source, ".k").mT()) + bias).softmax(2);
    return linear(weights.matmul(heads(source, ".v")).transpose(0, 1).flatten(1), name + ".o",
                  size("d_model"));
  }

  at::Tensor position_bias(const std::string& name, int length) const {
    std::vector<int> buckets;
    for (int query = 0; query < length; ++query) {
      for (int key = 0; key < length; ++key)
        buckets.push_back(bucket_of(key - query, name == "encoder"));
    }
    const at::Tensor bias = weight(name + ".block.0.layer.0.SelfAttention.relative_attention_bias",
                                   {32, size("num_heads")})
                                .index_select(0, at::tensor(buckets))
                                .t()
                                .reshape({-1, length, length});
    return name == "encoder" ? bias : bias + at::full({length, length}, -1e30, at::kDouble).triu(1);
  }

  at::Tensor stack(const std::string& name, const TokenIds& ids, const at::Tensor& encoded) const {
    const at::Tensor bias = position_bias(name, static_cast<int>(ids.size()));
    at::Tensor x =
        weight("shared", {size("vocab_size"), size("d_model")}).index_select(0, at::tensor(ids));
    for (int block = 0; block < size(encoded.defined() ? "num_decoder_layers" : "num_layers");
         ++block) {
      const auto layer = [&](int index) {
        return fmt::format("{}.block.{}.layer.{}.", name, block, index);
      };
      at::Tensor normed = norm(x, layer(0) + "layer_norm");
      x += attention(normed, normed, layer(0) + "SelfAttention", bias);
      if (encoded.defined()) {
        x += attention(norm(x, layer(1) + "layer_norm"), encoded, layer(1) + "EncDecAttention",
                       at::zeros({}));
      }
      const std::string last = layer(encoded.defined() ? 2 : 1);
      normed = norm(x, last + "layer_norm");
      x += linear(at::gelu(linear(normed, last + "DenseReluDense.wi_0", size("d_ff")), "tanh") *
                      linear(normed, last + "DenseReluDense.wi_1", size("d_ff")),
                  last + "DenseReluDense.wo", size("d_model"));
    }
    return norm(x, name + ".final_layer_norm");
  }

  Json config_;
  Safetensors tensors_;
};

}  // namespace

std::vector<Logprobs> score_with_plain_t5(const Path& folder,
                                          std::span<const ScoreRequest> requests) {
  const PlainT5 model(folder);
  std::vector<Logprobs> scores;
  for (const ScoreRequest& request : requests) {
    Logprobs& logprobs = scores.emplace_back();
    for (const TokenIds& target : request.targets)
      logprobs.push_back(model.score(request.prompt, target));
  }
  return scores;
}

}  // namespace kgprobe
