#pragma once

#include "engine/run.h"
#include "engine/runner.h"
#include "engine/study.h"
#include "studies/kscope/meaning_check.h"
#include "studies/kscope/settings.h"
#include "studies/kscope/writer.h"

namespace kgprobe {

std::vector<Stage> kscope_stages();

/// With the contexts that come from other files.
RecordStream with_borrowed_contexts(RecordStream records, const Settings& settings);
/// For the run's first form, if it has both.
SampleOptions sample_options(const Run& run);
/// A writer or a judge.
std::unique_ptr<Responder> open_helper(const ModelSpec& spec, const Run& run);

Study kscope_study();

/// Adds `paraphrases`, up to `wordings` with the original, and `paraphrasing`. A question that has
/// its own keeps them, and gets no more.
RecordChange paraphrase(const std::shared_ptr<Writer>& writer,
                        const std::shared_ptr<MeaningCheck>& check, std::size_t wordings);

/// Gives each question that has only `answers` its `choices`, `answer` and `distraction`. The wrong
/// choices are its own `distractors`, or else up to `count` from the writer.
RecordChange distract(const std::shared_ptr<Writer>& writer,
                      const std::shared_ptr<MeaningCheck>& check, std::size_t count);

/// Adds `features` and `feature_models`, for those contexts or else for all. The model gives
/// perplexity and entropy, and the embedder similarity; either may be null. A feature that cannot
/// be had is null, with its reason.
RecordChange add_features(Runtime* model, Runtime* embedder, std::vector<std::string> contexts);

// Contexts that are made of a question's other knowledge: its passages and evidence, under the
// names of the conditions that put them in one prompt, and any context in one of the user's
// framings.
/// With each framed name's plain one. A framing that none has applies to all but rewrites.
std::vector<std::string> with_framings(std::vector<std::string> names, const Framings& framings);
std::string without_framing(const std::string& name, const Framings& framings);

/// The condition of that name, if it has one prompt.
std::optional<Condition> condition_for_context(const std::string& name);

/// Adds those of the names that can be supplied to `contexts`. With no names, each retriever's
/// first five passages, or failing any other context the right answer's evidence.
RecordStream supply_contexts(RecordStream records, std::vector<std::string> names, const Run& run);

}  // namespace kgprobe
