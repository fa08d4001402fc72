#pragma once

#include <string>
#include <vector>

#include "kgprobe/dataset/reader.h"

namespace kgprobe {

/// What a header's cells stand for, by their usual names in any case and spacing, or by `given`.
ColumnNames recognise_columns(const std::vector<std::string>& header, const ColumnNames& given);

}  // namespace kgprobe
