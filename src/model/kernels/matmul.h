#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "model/kernels/arithmetic.h"
#include "model/kernels/rows.h"

// The matrix product for one core. It works on *words* of 32 bits, each of which holds one, two or
// four numbers, so every precision has the same layout and loop. Words are stored as floats.
namespace kgprobe {

/// A divisor of 64 that depends on the processor's vector registers.
std::size_t panel_width();
/// That many outputs, filled up to what a product of floats writes without a copy. It is within
/// their panels.
std::size_t fastest_width(std::size_t outputs);

/// The rows that one pass over a panel multiplies.
constexpr std::size_t kTileRows = 6;

/// How many rows to take at a time, in whole tiles and about `most`, so that no short run is left.
constexpr std::size_t even_share(std::size_t rows, std::size_t most) {
  const std::size_t runs = rows > most ? (rows + most - 1) / most : 1;
  return (rows + (runs * kTileRows) - 1) / (runs * kTileRows) * kTileRows;
}

/// The right-hand side: runs of `panel_width()` outputs, each stored word by word, so that the
/// inner loop reads memory in order. The values for each output fill whole panels too.
struct Panels {
  const float* words = nullptr;
  std::size_t depth = 0;  ///< Words for each output.
  Arithmetic arithmetic = Arithmetic::kFloat32;
  const float* bias = nullptr;    ///< May be null.
  const float* scales = nullptr;  ///< In int8, what one step of each output's weights is worth.
  const std::int32_t* sums = nullptr;  ///< In int8, each output's weights, summed.

  /// In int8, further inputs that are multiplied in float32, as panels of their own.
  const float* exact = nullptr;
  std::size_t exact_depth = 0;

  /// Without the outputs before this one, which starts a panel.
  Panels from(std::size_t output) const {
    const auto moved = [&](const auto* values) { return values ? values + output : nullptr; };
    return {words + (output * depth),
            depth,
            arithmetic,
            moved(bias),
            moved(scales),
            moved(sums),
            exact + (output * exact_depth),
            exact_depth};
  }
};

void transpose(Rows from, float* to, std::size_t to_stride);

// These lay words out as panels. The last panel is filled up with zeros.

/// The words that packed weights take. Output n, if it starts a panel, starts at n * depth.
std::size_t packed_size(std::size_t outputs, std::size_t depth);

/// Packs [outputs, depth], as linear layers and attention keys are stored.
void pack_by_output(Rows weights, float* packed);
/// Packs [depth, outputs], as attention values are stored.
void pack_by_input(Rows weights, float* packed);

/// The left-hand side, in the form that the panels' arithmetic takes; see quantisation.h.
struct Operand {
  Rows words;
  const float* scales = nullptr;  ///< In int8, what one step of each row is worth.

  Rows exact{};  ///< In int8, the inputs that go with `Panels::exact`.

  Operand rows(std::size_t first, std::size_t count) const {
    return {words.rows(first, count), scales != nullptr ? scales + first : nullptr,
            exact.rows(first, count)};
  }
};

enum class Write { kReplace, kAdd };

/// What the step after a product will read. The product asks for it on the way, since its
/// arithmetic hides the wait for memory.
using WantedNext = std::initializer_list<Rows>;

/// out (+)= x times the first out.width outputs, plus their bias. Each sum runs over the inputs in
/// order, whatever the number of rows.
void multiply(const Operand& x, const Panels& panels, Rows out, Write write,
              WantedNext wanted = {});

}  // namespace kgprobe
