#pragma once

#include "engine/runner.h"
#include "studies/kscope/meaning_check.h"
#include "studies/kscope/writer.h"

namespace kgprobe {

/// Adds `paraphrases`, up to `wordings` with the original, and `paraphrasing`. A question that has
/// its own keeps them, and gets no more.
RecordChange paraphrase(const std::shared_ptr<Writer>& writer,
                        const std::shared_ptr<MeaningCheck>& check, std::size_t wordings);

}  // namespace kgprobe
