#pragma once

#include <functional>
#include <optional>

#include "kgprobe/acceptance/preview.h"
#include "kgprobe/pipeline/settings.h"

namespace kgprobe {

using PromptVisitor = std::function<void(const Record&, const PreviewedPrompt&, bool is_cached)>;

/// Visits each distinct prompt of a run once. It downloads no weights, and so takes a model whose
/// weights are not here to have no cached scores.
void visit_prompts(const Settings& settings, const Model& model, const std::optional<Graph>& graph,
                   const PromptVisitor& visit);

}  // namespace kgprobe
