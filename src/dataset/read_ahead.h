#pragma once

#include "dataset/record_stream.h"

namespace kgprobe {

/// The same records, a few hundred of which another thread reads while the last ones are in use. An
/// error in the input may come before the records that preceded it.
RecordStream read_ahead(RecordStream input);

}  // namespace kgprobe
