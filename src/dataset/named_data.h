#pragma once

#include <string_view>

#include "kgprobe/base/files.h"

namespace kgprobe {

/// Such as "commonsenseqa/dev" and "conceptnet/5.6".
bool is_data_name(std::string_view name);

/// Downloads the named file into the cache unless it is there. A non-empty `mirror` replaces the
/// scheme and host of its address.
Path fetch_named_data(std::string_view name, const Path& cache_folder, std::string_view mirror);

}  // namespace kgprobe
