#pragma once

#include <vector>

#include "dataset/reader.h"
#include "engine/settings.h"

// Opens the inputs and the output that the settings name, downloading named data as needed.
namespace kgprobe {

/// The standard input, if the settings name no questions.
std::vector<RecordFile> question_files(const Settings& settings);
/// All of them.
RecordStream read_questions(const Settings& settings);
/// Only the shard's, if the settings name one.
RecordStream open_questions(const Settings& settings);
/// The same with their variants, which are numbered before the shard is taken.
RecordStream open_variants(const Settings& settings);

/// Those of the report, with each labelled file of questions under its data set's name.
Labels run_labels(const Settings& settings);

/// The records of a study's last stage, from files and run folders, without the fields that no
/// report reads.
RecordStream open_results(const Settings& settings);

/// To the settings' output, or else the standard one.
void write_records(const RecordStream& records, const Settings& settings);
/// Empty if the settings name none.
Path output_folder(const Settings& settings);

/// Throws InputError if the settings name no graph.
Path graph_file(const Settings& settings);
Graph open_graph(const Settings& settings);

ModelOptions model_options(const Settings& settings);
/// Throws InputError if the settings name no model.
void require_models(const Settings& settings);
/// Throws InputError unless they name exactly one.
const ModelSpec& only_model(const Settings& settings);

}  // namespace kgprobe
