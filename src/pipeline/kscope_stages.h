#pragma once

#include "kgprobe/pipeline/settings.h"

// KScope's stages, each with the models that the settings name for it.
namespace kgprobe {

/// With the contexts that come from other files.
RecordStream open_kscope_questions(const Settings& settings);

RecordStream paraphrase_stage(RecordStream records, const Settings& settings);
RecordStream distract_stage(RecordStream records, const Settings& settings);
RecordStream augment_stage(RecordStream records, const Settings& settings);
RecordStream sample_stage(RecordStream records, const Settings& settings, const Model& model,
                          AnswerForm form);
RecordStream features_stage(RecordStream records, const Settings& settings,
                            const std::optional<ModelSpec>& model);

/// Prints each distinct prompt that `sample` would send for the questions as they are.
void print_sampling_prompts(const Settings& settings);

/// A model to sample from. A served one needs no tokenizer here unless its responses are scored.
Model open_probed_model(const ModelSpec& spec, const Settings& settings);
/// Opens the writer, the judge and the embedder, so that a slip in their names costs no work.
void check_helper_models(const Settings& settings);
/// Throws InputError if there is a judge that cannot be trusted with open answers.
void try_judge(const Settings& settings);

}  // namespace kgprobe
