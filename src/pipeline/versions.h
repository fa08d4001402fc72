#pragma once

#include "kgprobe/base/json.h"

namespace kgprobe {

/// kgprobe's own version and those of its main libraries, by name.
Json library_versions();

}  // namespace kgprobe
