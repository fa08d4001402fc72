#pragma once

#include "model/runtime.h"

namespace kgprobe {

/// How well a model predicts a text on its own. What is NaN has a reason.
struct Predictability {
  double perplexity = NAN;
  double entropy = NAN;
  std::string reason{};
  bool is_cut = false;  ///< Only the text's start was read.
};

/// Thread-safe.
class PerplexityMeter {
 public:
  /// A server that cannot score is no error here: every measure then gives that as its reason.
  explicit PerplexityMeter(Runtime& runtime);

  Predictability measure(std::string_view text) const;
  const std::string& name() const { return runtime_->model().name(); }

 private:
  Runtime* runtime_;
  std::string scope_;  ///< Empty if it cannot score.
};

}  // namespace kgprobe
