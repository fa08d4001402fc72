#pragma once

#include <array>
#include <string_view>

namespace kgprobe {

constexpr auto kFeatureNames = std::to_array<std::string_view>(
    {"length", "readability", "unique_tokens", "similarity", "rouge2_recall", "rouge2_precision",
     "rouge2_f1", "question_perplexity", "context_perplexity", "question_entropy",
     "context_entropy"});

}  // namespace kgprobe
