#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "kgprobe/model/checkpoint.h"
#include "kgprobe/model/scorer.h"

namespace kgprobe {

struct ModelOptions {
  std::string device = "auto";  ///< "auto", "cpu", "cuda" or "cuda:N".
  std::string dtype = "auto";   ///< "float32" or "bfloat16"; "auto" is the latter on a GPU.
  std::optional<std::size_t> threads{};       ///< By default, one for each core at hand.
  std::optional<std::size_t> batch_tokens{};  ///< By default, chosen for the device.
  std::optional<std::size_t> max_tokens{};    ///< By default, the length the model was trained on.
  std::optional<Path> cache_folder{};         ///< Where the weights' checksums are remembered.
  bool stock_kernels = false;  ///< Runs the GPU's code on a CPU, so that it can be tested there.
};

struct T5Config;

/// A language model. Opening one reads its config and tokenizer, but not yet its weights.
///
///     Model model("google/flan-t5-small", {});
///     ScoreRequest request{.prompt = model.tokenizer().encode("Is ice cold?"),
///                          .targets = {model.tokenizer().encode("yes")}};
///     request.prompt.push_back(model.eos_id());
///     double logprob = model.load_scorer()->score({&request, 1})[0][0];
class Model {
 public:
  /// Throws InputError for a model or a device that cannot be used.
  Model(const std::string& folder_or_name, ModelOptions options);

  const std::string& name() const { return checkpoint_.name(); }
  const std::string& device() const { return options_.device; }
  const std::string& dtype() const { return options_.dtype; }
  const Tokenizer& tokenizer() const { return *tokenizer_; }
  TokenId eos_id() const;
  /// The most tokens that a prompt or a target may have.
  std::size_t max_tokens() const;

  /// False if `fingerprint` and `load_scorer` would have to download.
  bool has_weights_at_hand() const { return checkpoint_.has_weights_at_hand(); }
  /// A hash of the contents of the config, the tokenizer and the weights.
  const std::string& fingerprint() const;
  /// All that shapes a score besides its tokens: the fingerprint, precision and kind of device.
  std::string cache_scope() const;

  std::unique_ptr<Scorer> load_scorer() const;

 private:
  ModelOptions options_;
  Checkpoint checkpoint_;
  std::shared_ptr<const T5Config> config_;
  Path tokenizer_file_;
  std::unique_ptr<Tokenizer> tokenizer_;
  mutable std::string fingerprint_;
};

std::size_t gpu_count();
/// Such as "2.10.0".
std::string libtorch_version();
/// The vector instructions that the CPU kernels use on this processor, such as "AVX2".
std::string vector_instructions();

}  // namespace kgprobe
