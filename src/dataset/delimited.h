#pragma once

#include <string>
#include <vector>

#include "kgprobe/base/line_reader.h"

namespace kgprobe {

struct DelimitedRow {
  std::vector<std::string> cells;  ///< Trimmed, and without empty ones at the end.
  std::string origin;
};

/// The rows of a CSV or TSV file but the blank ones, from `first_line` on, which `lines` has just
/// returned. The separator is a tab, a comma or a semicolon: whichever divides the rows most
/// evenly.
std::vector<DelimitedRow> read_delimited(LineReader& lines, const std::string& first_line);

}  // namespace kgprobe
