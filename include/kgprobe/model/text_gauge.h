#pragma once

#include <mutex>
#include <string>

#include "kgprobe/model/model.h"
#include "kgprobe/model/score_cache.h"

namespace kgprobe {

/// How well a model predicts a text on its own. What is NaN has a reason.
struct Surprise {
  double perplexity = NAN;
  double entropy = NAN;
  std::string reason{};
  bool is_cut = false;  ///< Only the text's start was read.
};

/// Measures texts by way of the cache, and loads the model at the first one that it lacks.
/// Thread-safe.
class TextGauge {
 public:
  /// A server that cannot score is no error here: every measure then gives that as its reason.
  TextGauge(const ModelSpec& spec, const ModelOptions& options);

  Surprise measure(std::string_view text);
  const std::string& name() const { return name_; }

 private:
  Scorer& scorer(const Model& model);

  std::string name_;
  std::optional<Model> model_;
  std::string scope_;
  std::unique_ptr<ScoreCache> cache_;
  std::mutex loading_;
  std::unique_ptr<Scorer> scorer_;
};

}  // namespace kgprobe
