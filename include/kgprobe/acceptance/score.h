#pragma once

#include "kgprobe/acceptance/prompter.h"
#include "kgprobe/dataset/record_stream.h"
#include "kgprobe/model/score_queue.h"

namespace kgprobe {

/// The `score` stage: adds `model` and `base`, and in a lower precision `base_check`. The model and
/// its queue must outlive the stream.
RecordStream score(RecordStream input, const Model& model, ScoreQueue& queue,
                   const PromptOptions& options);

/// Whether a server refused the record's base prompt. Later stages then add only their settings.
inline bool is_base_unmeasured(const Record& record) {
  return member(member(record.fields, "base"), "unmeasured").is_string();
}

}  // namespace kgprobe
