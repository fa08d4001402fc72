#pragma once

#include "kgprobe/dataset/record_stream.h"
#include "kgprobe/kscope/meaning_check.h"
#include "kgprobe/kscope/writer.h"

namespace kgprobe {

/// Adds `paraphrases`, up to `wordings` with the original, and `paraphrasing`. A question that has
/// its own keeps them, and gets no more.
RecordStream paraphrase(RecordStream input, const std::shared_ptr<Writer>& writer,
                        const std::shared_ptr<MeaningCheck>& check, std::size_t wordings);

}  // namespace kgprobe
