#pragma once

#include "kgprobe/base/json.h"

namespace kgprobe {

/// Such as "0.1.0".
std::string version();

/// kgprobe's own version and those of its main libraries, by name.
Json library_versions();

}  // namespace kgprobe
