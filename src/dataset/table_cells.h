#pragma once

#include <string>

#include "kgprobe/dataset/record.h"

namespace kgprobe {

/// The list in one cell: as JSON, as Python or numpy print it, or as "(A) one (B) other". A null
/// value if it is none of these.
Json list_in_cell(const std::string& cell);

}  // namespace kgprobe
