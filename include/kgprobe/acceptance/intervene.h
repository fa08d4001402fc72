#pragma once

#include "kgprobe/acceptance/planner.h"
#include "kgprobe/acceptance/prompter.h"
#include "kgprobe/dataset/record_stream.h"
#include "kgprobe/model/score_queue.h"

namespace kgprobe {

/// The `intervene` stage: adds `intervention`, `statements` and `conditions`, and in a lower
/// precision `statements_check`.
///
/// A lift means something only against a base from the same model and settings. So options that are
/// unset follow each record's `model`, and a record that was scored otherwise is refused.
///
/// The model and its queue must outlive the stream.
RecordStream intervene(RecordStream input, const Model& model, ScoreQueue& queue,
                       const PromptOptions& options, Planner planner);

}  // namespace kgprobe
