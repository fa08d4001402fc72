#pragma once

#include "engine/runner.h"
#include "prompt/prompter.h"

namespace kgprobe {

constexpr const char* kBaseCheckField = "base_check";

/// The `score` stage: adds `model` and `base`. The runtime must outlive the stream.
RecordStream score(RecordStream input, Runtime& runtime, const PromptOptions& options);

/// Whether a server refused the record's base prompt. Later stages then add only their settings.
inline bool is_base_unmeasured(const Record& record) {
  return member(member(record.fields, "base"), "unmeasured").is_string();
}

}  // namespace kgprobe
