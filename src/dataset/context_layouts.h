#pragma once

#include "kgprobe/dataset/record.h"

namespace kgprobe {

/// Rewrites a question of PubMedQA, HotpotQA, Natural Questions or Hemonc into kgprobe's fields,
/// with its `contexts`. Any other stays as it is.
void lift_contexts(Record& record);

}  // namespace kgprobe
