#pragma once

#include "kgprobe/dataset/record_stream.h"

namespace kgprobe {

/// The `export` stage: keeps only what a report needs, which is ids, settings and scores, and
/// rounds the scores. No question, choice, statement or passage text is left, nor any field of the
/// user's.
RecordStream export_scores(RecordStream input);

}  // namespace kgprobe
