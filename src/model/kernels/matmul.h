#pragma once

#include <cstddef>

#include "model/kernels/rows.h"

// The float32 matrix product for one core. Its right-hand side is packed into panels: runs of
// `panel_width()` outputs, each stored input by input, so the inner loop reads memory in order.
namespace kgprobe {

/// A divisor of 64 that depends on the processor's vector registers.
std::size_t panel_width();

/// The floats that packed weights take. Output n, if it starts a panel, starts at n * inputs.
std::size_t packed_size(std::size_t outputs, std::size_t inputs);

/// Packs [outputs, inputs], as linear layers and attention keys are stored.
void pack_by_output(Rows weights, float* packed);
/// Packs [inputs, outputs], as attention values are stored.
void pack_by_input(Rows weights, float* packed);

enum class Write { kReplace, kAdd };

/// out (+)= x [rows, inputs] times the packed [inputs, out.width]. Each sum runs over the inputs in
/// order, whatever the number of rows.
void multiply(Rows x, const float* packed, Rows out, Write write);

}  // namespace kgprobe
