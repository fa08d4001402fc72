#pragma once

#include "coverage/populations.h"

// Each draws that many studies of each size, prints a table, and returns whether all is in bounds.
namespace kgprobe {

bool intervals_cover(const Populations& populations, std::size_t studies);
bool false_findings_are_rare(const Populations& populations, std::size_t studies);

}  // namespace kgprobe
