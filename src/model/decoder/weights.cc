#include "model/decoder/weights.h"

#include <ATen/ops/cat.h>
#include <fmt/format.h>

#include <algorithm>

namespace kgprobe {
namespace {

// Some outputs of a linear layer, in place in its file.
struct Outputs {
  at::Tensor weights;  // [outputs, inputs]
  at::Tensor bias;     // May be undefined.

  Outputs part(std::int64_t first, std::int64_t count) const {
    return {weights.narrow(0, first, count), bias.defined() ? bias.narrow(0, first, count) : bias};
  }
};

// The first that the checkpoint has, or else the first of all, which its error will name.
std::string first_stored(const std::vector<std::string>& names, const auto& is_stored) {
  const auto found = std::ranges::find_if(names, is_stored);
  return found == names.end() ? names.front() : *found;
}

// Loads tensors by their roles, under one prefix of their names.
class RoleLoader {
 public:
  RoleLoader(const DecoderConfig& config, const WeightLoader& loader, std::string prefix)
      : config_(&config), loader_(&loader), prefix_(std::move(prefix)) {}

  std::string name(const std::string& role) const { return prefix_ + config_->family.tensor(role); }

  RoleLoader within(const std::string& role) const {
    return {*config_, *loader_, name(role) + "."};
  }
  RoleLoader within(const std::string& role, std::size_t index) const {
    return {*config_, *loader_, fmt::format("{}.{}.", name(role), index)};
  }

  DecoderWeights::Norm norm(const std::string& role) const {
    return {gain(role, config_->width),
            config_->has_layer_norms && has(role)
                ? loader_->keep(loader_->bias(name(role), config_->width))
                : at::Tensor()};
  }

  DecoderWeights::Layer layer(const DecoderConfig::Layer& own) const {
    const auto head_norm = [&](const char* role, std::int64_t heads) {
      return gain(role, (config_->normalises_heads_together ? heads : 1) * config_->head_width);
    };
    DecoderWeights::Layer layer{
        .attention_norm = norm("attention_norm"),
        .queries_keys_values = queries_keys_values(config_->ropes[own.rope]),
        .query_norm = head_norm("query_norm", config_->heads),
        .key_norm = head_norm("key_norm", config_->key_heads),
        .output = pack({linear("output", config_->width, config_->heads * config_->head_width,
                               config_->has_output_bias)}),
        .after_attention_norm = norm("after_attention_norm"),
        .feed_forward_norm = norm("feed_forward_norm"),
        .feed_forward = {},
        .after_feed_forward_norm = norm("after_feed_forward_norm")};
    if (own.has_experts) {
      layer.feed_forward = experts();
    } else {
      layer.feed_forward = within("feed_forward").feed_forward(config_->feed_forward_width);
    }
    return layer;
  }

 private:
  bool has(const std::string& role) const { return config_->family.has(role); }

  at::Tensor gain(const std::string& role, std::int64_t width) const {
    if (!has(role)) return {};
    const at::Tensor stored = loader_->gain(name(role), width);
    return config_->storage.has_gains_less_one ? stored.add(1) : stored;
  }

  Outputs linear(const std::string& role, std::int64_t outputs, std::int64_t inputs,
                 bool has_bias) const {
    return {config_->storage.is_transposed ? loader_->view(name(role), {inputs, outputs}).t()
                                           : loader_->view(name(role), {outputs, inputs}),
            has_bias ? loader_->bias(name(role), outputs) : at::Tensor()};
  }

  Matrix pack(const std::vector<Outputs>& layers, bool is_gated = false) const {
    MatrixParts parts{.weights = {}, .is_gated = is_gated};
    std::vector<at::Tensor> biases;
    for (const Outputs& layer : layers) {
      parts.weights.push_back(layer.weights);
      if (layer.bias.defined()) biases.push_back(layer.bias);
    }
    if (!biases.empty()) parts.bias = loader_->keep(at::cat(biases));
    return loader_->pack_parts(std::move(parts));
  }

  // The queries (0), the keys (1) or the values (2), in runs of whole heads.
  std::vector<Outputs> projection(std::int64_t kind) const {
    const std::int64_t width = config_->head_width;
    const std::int64_t heads = kind == 0 ? config_->heads : config_->key_heads;
    const auto stored = [&](const char* role, std::int64_t count) {
      return linear(role, count * width, config_->width, config_->has_projection_bias);
    };
    constexpr std::array kRoles = {"queries", "keys", "values"};
    if (!has("queries_keys_values")) return {stored(kRoles.at(kind), heads)};
    const Outputs all = stored("queries_keys_values", config_->heads + (2 * config_->key_heads));
    const std::int64_t before = kind == 0 ? 0 : config_->heads + ((kind - 1) * config_->key_heads);
    if (!config_->storage.is_fused_by_head) return {all.part(before * width, heads * width)};
    std::vector<Outputs> runs;
    runs.reserve(heads);
    for (std::int64_t head = 0; head < heads; ++head)
      runs.push_back(all.part(((3 * head) + kind) * width, width));
    return runs;
  }

  // The kernels pair a column with the one half a head further on. Where only a head's start
  // turns, its queries and keys are put in that order, which leaves their products as they were.
  void add_in_pairs(const Outputs& run, std::int64_t pairs, std::vector<Outputs>& parts) const {
    const std::int64_t still = (config_->head_width / 2) - pairs;
    if (pairs == 0 || still == 0) {
      parts.push_back(run);
      return;
    }
    for (std::int64_t first = 0; first < run.weights.size(0); first += config_->head_width) {
      const Outputs head = run.part(first, config_->head_width);
      parts.insert(parts.end(), {head.part(0, pairs), head.part(2 * pairs, still),
                                 head.part(pairs, pairs), head.part((2 * pairs) + still, still)});
    }
  }

  // Where RoPE does not turn a key, its bias adds the same to all of a query's scores, and so does
  // nothing. Pythia's has drifted to fifty times the rest of the key, which it would round away.
  Outputs without_idle_bias(const Outputs& keys, std::int64_t pairs) const {
    if (!keys.bias.defined() || has("key_norm") || config_->score_cap != 0) return keys;
    const at::Tensor bias = keys.bias.clone();
    bias.view({-1, config_->head_width}).slice(1, 2 * pairs).zero_();
    return {keys.weights, bias};
  }

  Matrix queries_keys_values(const Rope& rope) const {
    std::vector<Outputs> parts;
    for (const std::int64_t kind : {0, 1, 2}) {
      const std::int64_t pairs = kind == 2 ? 0 : std::ssize(rope.frequencies);
      for (const Outputs& run : projection(kind))
        add_in_pairs(kind == 1 ? without_idle_bias(run, pairs) : run, pairs, parts);
    }
    return pack(parts);
  }

  FeedForwardWeights feed_forward(std::int64_t hidden) const {
    const auto in = [&](const char* role, std::int64_t outputs) {
      return linear(role, outputs, config_->width, config_->has_feed_forward_bias);
    };
    std::vector<Outputs> parts;
    if (has("gate_up")) {
      const Outputs both = in("gate_up", 2 * hidden);
      parts = {both.part(0, hidden), both.part(hidden, hidden)};
    } else {
      if (has("gate")) parts.push_back(in("gate", hidden));
      parts.push_back(in("up", hidden));
    }
    return {.in = pack(parts, config_->is_gated()),
            .out = pack({linear("down", config_->width, hidden, config_->has_feed_forward_bias)}),
            .activation = config_->activation};
  }

  ExpertsWeights experts() const {
    const Outputs router = linear("router", config_->experts.count, config_->width, false);
    ExpertsWeights all{loader_->pack_parts({.weights = {router.weights}, .stays_exact = true}), {}};
    for (std::int64_t i = 0; i < config_->experts.count; ++i)
      all.experts.push_back(within("experts", i).feed_forward(config_->experts.width));
    return all;
  }

  const DecoderConfig* config_;
  const WeightLoader* loader_;
  std::string prefix_;
};

}  // namespace

DecoderWeights load_weights(const DecoderConfig& config, const WeightLoader& loader) {
  const WeightLoader sensitive = loader.with_sensitivity(true);
  const auto is_stored = [&](const std::string& name) { return loader.has(name); };
  const RoleLoader model(config, sensitive,
                         first_stored(config.family.prefixes(), [&](const std::string& prefix) {
                           return is_stored(prefix + config.family.tensor("final_norm"));
                         }));
  // Of tied tensors, a writer may have kept either.
  const auto stored = [&](const std::string& name, const std::string& twin) {
    return config.may_tie_head ? first_stored({name, twin}, is_stored) : name;
  };
  const std::string own_head = first_stored(config.family.heads(), is_stored);
  const std::string embedding = stored(model.name("embedding"), own_head);
  const std::string head = stored(own_head, model.name("embedding"));
  const at::Tensor table = sensitive.view(embedding, {config.vocab_size, config.width});
  DecoderWeights weights{.config = config,
                         .final_norm = model.norm("final_norm"),
                         .head = sensitive.pack(sensitive.view(head, table.sizes()))};
  weights.embedding = embedding == head ? sensitive.tied_embedding(table, weights.head)
                                        : sensitive.embedding(table);
  if (config.family.has("positions")) {
    const auto length = static_cast<std::int64_t>(config.trained_length);
    weights.positions = loader.keep(loader.view(model.name("positions"), {length, config.width}));
  }
  for (const DecoderConfig::Layer& layer : config.layers)
    weights.layers.push_back(model.within("layers", weights.layers.size()).layer(layer));
  return weights;
}

}  // namespace kgprobe
