#pragma once

#include "dataset/record_stream.h"

namespace kgprobe {

/// Holds back the first few sampled records, and throws InputError if nearly all their responses
/// are invalid: a model that misses the format would otherwise be found to know nothing.
RecordStream check_format(RecordStream sampled);

}  // namespace kgprobe
