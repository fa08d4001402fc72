#pragma once

#include <optional>
#include <vector>

#include "kgprobe/acceptance/planner.h"
#include "kgprobe/dataset/reader.h"
#include "kgprobe/pipeline/settings.h"

// Opens what the settings name, downloading named data as needed.
namespace kgprobe {

/// The standard input, if the settings name no questions.
std::vector<RecordFile> question_files(const Settings& settings);
RecordStream open_questions(const Settings& settings);

/// Throws InputError if the settings name no graph.
Path graph_file(const Settings& settings);
Graph open_graph(const Settings& settings);
std::optional<Graph> open_graph_if_named(const Settings& settings);

/// Reads each model's config and tokenizer. Throws InputError if there is none, or with
/// `checks_prompts` if one cannot take the prompt settings.
std::vector<Model> open_models(const Settings& settings, bool checks_prompts = true);

/// The graph, if any, must outlive the planner.
Planner make_planner(const Settings& settings, const std::optional<Graph>& graph);

}  // namespace kgprobe
