#pragma once

#include "kgprobe/dataset/record_stream.h"
#include "kgprobe/model/model.h"

namespace kgprobe {

struct FeatureOptions {
  std::optional<ModelSpec> model{};     ///< For perplexity and entropy.
  std::optional<ModelSpec> embedder{};  ///< For similarity.
  ModelOptions model_options{};
  std::vector<std::string> contexts{};  ///< By default, all of a record's.
};

/// Adds `features` and `feature_models`. One that cannot be had is null, with its reason.
RecordStream add_features(RecordStream input, const FeatureOptions& options);

}  // namespace kgprobe
