#pragma once

#include <string>

#include "kgprobe/base/json.h"

namespace kgprobe {

/// The list or the object in one cell: as JSON, as Python or numpy print it, or as "(A) one (B)
/// other". A null value if it is none of these.
Json list_in_cell(const std::string& cell);

}  // namespace kgprobe
