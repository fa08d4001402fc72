#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "kgprobe/base/hash.h"
#include "kgprobe/model/loaded_models.h"
#include "kgprobe/model/sampler.h"
#include "kgprobe/model/scorer.h"
#include "kgprobe/model/server_client.h"
#include "kgprobe/model/vocabulary.h"

namespace kgprobe {

struct LocalModel;
class LocalNetwork;
class ServedModel;

/// Which model: one to run in this process, or one on a server.
struct ModelSpec {
  std::string name;  ///< A folder or a Hugging Face name; with a server, what that calls the model.
  std::optional<ServerSpec> server{};
  std::string
      tokenizer{};  ///< A served model's folder or Hugging Face name, if that is not `name`.

  bool operator==(const ModelSpec&) const = default;
};

struct ModelOptions {
  std::string device = "auto";                 ///< "auto", "cpu", "cuda" or "cuda:N".
  std::string dtype = "auto";                  ///< "auto", "float32", "bfloat16" or "int8".
  std::optional<std::size_t> threads{};        ///< By default, one for each core at hand.
  std::optional<std::size_t> batch_tokens{};   ///< By default, chosen for the device.
  std::optional<std::size_t> batch_samples{};  ///< How many replies a worker writes at once.
  std::optional<std::size_t> max_tokens{};     ///< By default, the length the model was trained on.
  std::optional<Path> cache_folder{};          ///< Where the weights' checksums are remembered.
  std::size_t check_prompts = 32;  ///< In lower precision, how many a stage rescores in float32.
  std::uint64_t check_seed = 0;
  bool only_samples = false;   ///< Then a served model needs no tokenizer here.
  bool stock_kernels = false;  ///< ATen's plain operations, in place of the tuned kernels.
  std::shared_ptr<LoadedModels> loaded{};  ///< Where models that share weights find them.
};

/// A language model. Opening one reads its config and tokenizer, but not yet its weights.
///
///     const Model model("google/flan-t5-small", {});
///     const ScoreRequest request = RequestEncoder(model, {}).encode("Is ice cold?", {"yes",
///     "no"}); const Logprobs scores = model.load_scorer()->score({&request, 1})[0];
class Model {
 public:
  /// Throws InputError for a model or a device that cannot be used.
  Model(ModelSpec spec, ModelOptions options);
  Model(const std::string& folder_or_name, ModelOptions options)
      : Model(ModelSpec{.name = folder_or_name}, std::move(options)) {}

  const std::string& name() const { return spec_.name; }
  /// For a served model, its server's URL.
  const std::string& device() const { return options_.device; }
  /// For a served model, "served".
  const std::string& dtype() const { return options_.dtype; }
  bool is_served() const { return spec_.server.has_value(); }
  const ModelOptions& options() const { return options_; }
  /// The same model at full precision, for a few prompts beside this one: each batch reads the
  /// weights from their files as it goes, so they take little memory. This one must not be served.
  Model in_float32() const;
  /// A served model's is read at the first call, which throws InputError if there is none.
  const Vocabulary& vocabulary() const;
  /// The most tokens in one sequence. A server's window counts once the server has been probed.
  std::size_t max_tokens() const;
  /// How far that can be raised, within the model's positions or its server's window.
  std::size_t most_possible_tokens() const;

  /// Whether it is scored from a chat server's likeliest tokens, for want of a tokenizer or of a
  /// server that scores ids. This asks the server, unless `vocabulary` has been called.
  bool scores_by_chat() const;
  /// How its server answered the probe for scoring; null for a local model.
  Json server_behaviour() const;
  /// Whether the server now clearly behaves otherwise than that.
  bool server_differs_from(const Json& behaviour) const;
  /// Null for a local model.
  ServedModel* served() const { return served_.get(); }

  /// What the model takes in this process.
  struct Footprint {
    std::string architecture;
    std::size_t parameters = 0;
    std::size_t bytes = 0;         ///< An estimate for each device, with full batches.
    std::size_t least_bytes = 0;   ///< On a GPU, where batches shrink to fit, this is less.
    std::size_t device_bytes = 0;  ///< All that the machine has, or the smallest of the GPUs.
    bool exceeds_memory = false;
  };
  /// Empty for a served model.
  Footprint footprint() const;
  /// What the machine has free, or the fullest of the GPUs.
  std::size_t free_bytes() const;
  bool fits_in_free_memory() const { return footprint().least_bytes <= free_bytes(); }

  /// For each GPU, which kernels the model runs on. Empty until it has been loaded on one.
  std::vector<KernelReport> kernels() const { return options_.loaded->kernels(source_); }
  /// Which it would run on. This checks them there, without the weights.
  std::vector<KernelReport> try_kernels() const;
  /// How the GPUs, or the processor, multiply its weights.
  std::string products() const;

  /// False if `fingerprint` and `load_scorer` would have to download, or to ask a server.
  bool has_weights_at_hand() const { return !is_served() && checkpoint_->has_weights_at_hand(); }
  /// A hash of the contents of the config, the tokenizer and the weights. A server's weights cannot
  /// be seen, so its URL, the model's name and any extra fields stand in for them.
  const std::string& fingerprint() const;
  /// All that shapes a score besides its tokens: the fingerprint, precision and kind of device;
  /// or how a server answers a probe.
  std::string cache_scope() const;
  /// The same with no download or request: a server is taken to be as it last was. Empty if
  /// unknown.
  std::string presumed_cache_scope() const;

  /// The tokens that the checkpoint says end a reply. It must not be served.
  TokenIds stop_ids() const;

  /// Says on stderr where and how the model is about to run, unless it is loaded already.
  void log_loading() const;
  std::unique_ptr<Scorer> load_scorer() const;
  /// Only a server takes the system prompt here, since other requests come as ids.
  std::unique_ptr<Sampler> load_sampler(const std::optional<std::string>& system_prompt = {}) const;

 private:
  struct Network;

  void open_local();
  LocalModel local_model() const;
  std::shared_ptr<const LocalNetwork> load_network() const;
  Hash128 last_scope_key() const;

  ModelSpec spec_;
  std::string source_;  ///< The folder or name that it was opened with.
  ModelOptions options_;
  bool streams_weights_ = false;
  std::shared_ptr<const Checkpoint> checkpoint_;
  std::shared_ptr<const Network> network_;
  std::shared_ptr<ServedModel> served_;
  Vocabulary vocabulary_;
  mutable std::string fingerprint_;
};

}  // namespace kgprobe
