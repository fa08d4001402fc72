#pragma once

#include "kgprobe/dataset/record.h"

namespace kgprobe {

/// Rewrites a question in AI2's, Hugging Face's or kgprobe's own layout into kgprobe's `question`,
/// `choices`, `answer` and `twins`, and checks them. Other fields stay. A scored record may lack
/// the question and the choices, so that results can be shared without their data set.
void normalise_layout(Record& record);

}  // namespace kgprobe
