#pragma once

#include "engine/runner.h"
#include "knowledge/planner.h"
#include "prompt/prompter.h"

namespace kgprobe {

constexpr const char* kStatementsCheckField = "statements_check";

/// The `intervene` stage: adds `intervention`, `statements` and `conditions`.
///
/// A lift means something only against a base from the same model and settings. So options that are
/// unset follow each record's `model`, and a record that was scored otherwise is refused.
///
/// The runtime must outlive the stream.
RecordStream intervene(RecordStream input, Runtime& runtime, const PromptOptions& options,
                       Planner planner);

}  // namespace kgprobe
