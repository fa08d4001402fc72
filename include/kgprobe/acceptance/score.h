#pragma once

#include "kgprobe/acceptance/prompter.h"
#include "kgprobe/dataset/record_stream.h"
#include "kgprobe/model/score_queue.h"

namespace kgprobe {

/// The `score` stage: adds `model` and `base`, and in a lower precision `base_check`. The model and
/// its queue must outlive the stream.
RecordStream score(RecordStream input, const Model& model, ScoreQueue& queue,
                   const PromptOptions& options);

}  // namespace kgprobe
