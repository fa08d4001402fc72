#pragma once

#include "model/runtime.h"

namespace kgprobe {

/// A text that is compared with several others, and embedded only if some result is not cached.
struct ComparedText {
  std::string text;
  std::optional<std::vector<double>> embedding{};
};

/// The cosine of two texts under an embedder. Thread-safe.
class Similarity {
 public:
  explicit Similarity(Runtime& embedder)
      : runtime_(&embedder), scope_("similarity " + embedder.embedder().cache_scope()) {}

  /// NaN if a text has no tokens.
  double between(ComparedText& first, const std::string& second) const;
  std::string name() const { return runtime_->embedder().name(); }

 private:
  Runtime* runtime_;
  std::string scope_;
};

}  // namespace kgprobe
