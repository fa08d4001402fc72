#pragma once

#include "kgprobe/model/embedder.h"
#include "kgprobe/model/score_cache.h"

namespace kgprobe {

/// A text that is compared with several others, and embedded only if some result is not cached.
struct ComparedText {
  std::string text;
  std::optional<std::vector<double>> embedding{};
};

/// The cosine of two texts under an embedder. Thread-safe.
class Similarity {
 public:
  Similarity(const ModelSpec& embedder, const ModelOptions& options);

  /// NaN if a text has no tokens.
  double between(ComparedText& first, const std::string& second);
  std::string name() const { return embedder_->name(); }

 private:
  ScoreCache cache_;
  std::shared_ptr<Embedder> embedder_;
  std::string scope_;
};

}  // namespace kgprobe
