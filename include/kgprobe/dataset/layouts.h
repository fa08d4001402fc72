#pragma once

#include "kgprobe/dataset/record.h"

namespace kgprobe {

/// Rewrites a question in any of the layouts of docs/records.md into kgprobe's `question`, and
/// either `choices`, `answer` and `twins` or the `answers` of an open one, and checks them. Other
/// fields stay. A scored or sampled record may lack the question and the choices, so that results
/// can be shared without their data set.
void normalise_layout(Record& record);

}  // namespace kgprobe
