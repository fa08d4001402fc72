#pragma once

#include <cstddef>

#include "model/kernels/rows.h"

// Lays words out as the panels of matmul.h. The last panel is filled up with zeros.
namespace kgprobe {

/// The words that packed weights take. Output n, if it starts a panel, starts at n * depth.
std::size_t packed_size(std::size_t outputs, std::size_t depth);

/// Packs [outputs, depth], as linear layers and attention keys are stored.
void pack_by_output(Rows weights, float* packed);
/// Packs [depth, outputs], as attention values are stored.
void pack_by_input(Rows weights, float* packed);

}  // namespace kgprobe
