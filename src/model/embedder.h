#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "kgprobe/model/model.h"

namespace kgprobe {

/// Turns a text into one vector.
class Embedder {
 public:
  virtual ~Embedder() = default;

  /// The mean of the unit vectors of the text's chunks; empty if it has no tokens. Thread-safe.
  virtual std::vector<double> embed(std::string_view text) = 0;
  /// All that shapes a vector besides its text.
  virtual std::string cache_scope() const = 0;
  virtual std::string name() const = 0;
};

/// A BERT sentence encoder in float32, or an OpenAI-compatible embeddings endpoint. Throws
/// InputError for one that cannot be used.
std::unique_ptr<Embedder> open_embedder(const ModelSpec& spec, const ModelOptions& options);

std::unique_ptr<Embedder> load_bert_embedder(const std::string& folder_or_name,
                                             ModelOptions options);

/// Empty for no vectors.
std::vector<double> mean_direction(const std::vector<std::vector<double>>& vectors);

}  // namespace kgprobe
