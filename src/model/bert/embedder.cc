#include "model/embedder.h"

#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/layer_norm.h>
#include <c10/core/InferenceMode.h>
#include <fmt/format.h>

#include "model/bert/config.h"
#include "model/forward.h"
#include "model/kernel_choice.h"
#include "model/weight_loader.h"
#include "text/word_piece.h"

namespace kgprobe {
namespace {

struct Norm {
  at::Tensor gain;
  at::Tensor bias;
};

struct Layer {
  Matrix queries_keys_values;
  Matrix output;
  Norm attention_norm;
  Matrix up;
  Matrix down;
  Norm feed_forward_norm;
};

class BertEmbedder final : public Embedder {
 public:
  BertEmbedder(const Checkpoint& checkpoint, ModelOptions options)
      : name_(checkpoint.name()),
        options_(std::move(options)),
        config_(read_bert_config(checkpoint)),
        tokenizer_(config_.files.emplace_back(checkpoint.require("tokenizer.json"))),
        tensors_(checkpoint.weight_files()),
        prefix_(tensors_.has("embeddings.word_embeddings.weight") ? "" : "bert.") {
    std::ranges::copy(checkpoint.weight_files(), std::back_inserter(config_.files));
    at::set_num_threads(1);
    load_weights();
  }

  std::vector<double> embed(std::string_view text) override {
    const c10::InferenceMode no_gradients;
    at::internal::lazy_init_num_threads();
    const std::unique_ptr<Kernels> kernels = make_untuned_kernels(options_);
    std::vector<std::vector<double>> vectors;
    for (const TokenIds& chunk : tokenizer_.encode_in_chunks(text, config_.chunk_tokens)) {
      const at::Tensor states = encode(chunk, *kernels);
      const at::Tensor pooled =
          (config_.pools_first_token ? states[0] : states.mean(0)).to(at::kCPU, at::kDouble);
      const auto* values = pooled.data_ptr<double>();
      vectors.emplace_back(values, values + config_.width);
    }
    return mean_direction(vectors);
  }

  std::string cache_scope() const override {
    Hasher hasher;
    for (const Path& file : config_.files) hasher.add(file_sha256(file, options_.cache_folder));
    return hasher.finish().hex();
  }

  std::string name() const override { return name_; }

 private:
  void load_weights() {
    const c10::InferenceMode no_gradients;
    const std::unique_ptr<Kernels> kernels = make_untuned_kernels(options_);
    const WeightLoader loader(tensors_, *kernels);
    const std::int64_t width = config_.width;
    const auto norm = [&](const std::string& name) {
      return Norm{loader.gain(name + ".LayerNorm", width),
                  loader.keep(loader.bias(name + ".LayerNorm", width))};
    };
    const auto table = [&](std::string_view kind, std::int64_t rows) {
      return loader.view(fmt::format("{}embeddings.{}_embeddings", prefix_, kind), {rows, width});
    };
    words_ = loader.embedding(table("word", config_.vocab_size));
    positions_ = loader.keep(table("position", config_.positions))
                     .add_(loader.keep(table("token_type", config_.token_types)[0]));
    embedding_norm_ = norm(prefix_ + "embeddings");
    for (std::int64_t index = 0; index < config_.layers; ++index) {
      const std::string name = fmt::format("{}encoder.layer.{}.", prefix_, index);
      const std::string self = name + "attention.self.";
      const std::int64_t wide = config_.feed_forward_width;
      layers_.push_back(
          {loader.fuse({{self + "query", width}, {self + "key", width}, {self + "value", width}},
                       width, true),
           loader.fuse({{name + "attention.output.dense", width}}, width, true),
           norm(name + "attention.output"),
           loader.fuse({{name + "intermediate.dense", wide}}, width, true),
           loader.fuse({{name + "output.dense", width}}, wide, true), norm(name + "output")});
    }
  }

  // Returns [tokens, width].
  at::Tensor encode(const TokenIds& ids, Kernels& kernels) const {
    check_tokens(ids, config_.vocab_size);
    const RowRange all{.begin = 0, .size = std::ssize(ids)};
    const auto block = [&](std::int64_t width) {
      return at::empty({all.size, width}, positions_.options());
    };
    const auto attention =
        kernels.prepare_attention({.segments = {{all, all}}, .heads = config_.heads});
    const at::Tensor projected = block(3 * config_.width);
    const at::Tensor heads = block(config_.width);
    at::Tensor hidden = block(config_.feed_forward_width);
    at::Tensor x = block(config_.width);
    kernels.gather(words_, ids, x);
    x = normalised(x.add_(positions_.slice(0, 0, all.size)), embedding_norm_);
    const auto add_and_normalise = [&](const at::Tensor& input, const Matrix& weights,
                                       const Norm& norm) {
      Residual sum(x);
      kernels.add_linear(input, weights, sum);
      return normalised(sum.rows(), norm);
    };
    for (const Layer& layer : layers_) {
      kernels.linear(x, layer.queries_keys_values, projected);
      const auto parts = projected.split(config_.width, 1);
      attention->apply(parts[0].div_(std::sqrt(config_.width / config_.heads)), parts[1], parts[2],
                       heads);
      x = add_and_normalise(heads, layer.output, layer.attention_norm);
      kernels.linear(x, layer.up, hidden);
      x = add_and_normalise(at::gelu_(hidden), layer.down, layer.feed_forward_norm);
    }
    return x;
  }

  at::Tensor normalised(const at::Tensor& x, const Norm& norm) const {
    return at::layer_norm(x, {config_.width}, norm.gain, norm.bias, config_.norm_epsilon);
  }

  std::string name_;
  ModelOptions options_;
  BertConfig config_;
  WordPiece tokenizer_;
  Safetensors tensors_;
  std::string prefix_;
  at::Tensor words_;
  at::Tensor positions_;  // With the first token type's embedding added.
  Norm embedding_norm_;
  std::vector<Layer> layers_;
};

}  // namespace

std::unique_ptr<Embedder> load_bert_embedder(const std::string& folder_or_name,
                                             ModelOptions options) {
  options.device = resolve_device(options.device);
  options.dtype = "float32";
  return std::make_unique<BertEmbedder>(Checkpoint(folder_or_name), std::move(options));
}

}  // namespace kgprobe
