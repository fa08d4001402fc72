#pragma once

#include <optional>
#include <vector>

#include "kgprobe/acceptance/planner.h"
#include "kgprobe/dataset/reader.h"
#include "kgprobe/pipeline/settings.h"

// Opens the inputs and the output that the settings name, downloading named data as needed.
namespace kgprobe {

/// The standard input, if the settings name no questions.
std::vector<RecordFile> question_files(const Settings& settings);
/// Only the shard's, if the settings name one.
RecordStream open_questions(const Settings& settings);
/// The same with their variants, which are numbered before the shard is taken.
RecordStream open_variants(const Settings& settings);

/// The records of `intervene`, from files and run folders, without the fields that no report reads.
RecordStream open_results(const Settings& settings);
std::vector<Unit> read_units(const RecordStream& records, Results& results);

/// To the settings' output, or else the standard one.
void write_records(const RecordStream& records, const Settings& settings);
/// Empty if the settings name none.
Path output_folder(const Settings& settings);

/// Throws InputError if the settings name no graph.
Path graph_file(const Settings& settings);
Graph open_graph(const Settings& settings);
std::optional<Graph> open_graph_if_named(const Settings& settings);
/// The same, and says how many choices have a path. Throws InputError if none has, and one is
/// needed.
std::optional<Graph> open_graph_for_run(const Settings& settings);

ModelOptions model_options(const Settings& settings);
/// Throws InputError if the settings name no model.
void require_models(const Settings& settings);
/// Throws InputError unless they name exactly one.
const ModelSpec& only_model(const Settings& settings);

/// Reads each model's config and tokenizer. Throws InputError if there is none, or with
/// `checks_prompts` if one cannot take the prompt settings.
std::vector<Model> open_models(const Settings& settings, bool checks_prompts = true);

Model open_one_model(const Settings& settings, bool checks_prompts);

/// With a graph, which must outlive the stream, adds `ground` and `extract-paths`.
RecordStream with_evidence(RecordStream questions, const Settings& settings,
                           const std::optional<Graph>& graph);
/// The graph, if any, must outlive the planner.
Planner make_planner(const Settings& settings, const std::optional<Graph>& graph);

}  // namespace kgprobe
