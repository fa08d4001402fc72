#pragma once

#include "model/embedder.h"

namespace kgprobe {

std::unique_ptr<Embedder> load_bert_embedder(const std::string& folder_or_name,
                                             ModelOptions options);

/// Empty for no vectors.
std::vector<double> mean_direction(const std::vector<std::vector<double>>& vectors);

}  // namespace kgprobe
