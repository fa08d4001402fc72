#pragma once

#include "plot/figure.h"
#include "report/table.h"

namespace kgprobe {

/// Drawn from KScope's tables, so that the two always agree.
std::vector<plot::Figure> kscope_figures(std::span<const Table> tables);

}  // namespace kgprobe
