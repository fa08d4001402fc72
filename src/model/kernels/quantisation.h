#pragma once

#include <cstdint>
#include <span>

#include "model/kernels/matmul.h"

// Turns rows of floats into the words that a product in lower precision takes.
namespace kgprobe {

constexpr std::size_t bfloat16_words(std::size_t numbers) { return (numbers + 1) / 2; }

/// Rounds to the nearest bfloat16, two to a word, and fills up a row's last word with a zero.
Rows round_to_bfloat16(Rows x, Scratch& memory);
/// The same, but a word's two numbers are from one column.
Rows round_row_pairs(Rows x, Scratch& memory);

/// The rows that are rotated and quantised have a multiple of this many numbers.
constexpr std::size_t kRotationBlock = 64;

/// A Hadamard transform of each run of a power of two blocks, the longest first. It spreads a large
/// number over its run, and multiplies lengths by `rotation_gain`.
void rotate_blocks(std::span<float> x);
float rotation_gain(std::size_t column, std::size_t width);

/// VNNI multiplies unsigned bytes by signed ones, so activations are raised by this much.
constexpr std::int32_t kUnsignedOffset = 128;

/// Without VNNI, a group of this many words is summed in two 16-bit halves, one for the first two
/// bytes of each word and one for the last two. Both sides' steps are coarse enough that neither
/// can overflow. A word before each group of weights starts the halves at what cancels the offset.
constexpr std::size_t kGroupWords = 8;

enum class Side { kActivations, kWeights };

/// The words that `quantise` writes for that many numbers.
constexpr std::size_t quantised_words(std::size_t numbers, Side side, Arithmetic arithmetic) {
  const std::size_t words = numbers / 4;
  const bool has_starts = side == Side::kWeights && arithmetic == Arithmetic::kInt8InShorts;
  return has_starts ? words + (words / kGroupWords) : words;
}

struct Quantised {
  float scale = 0;       ///< What a step is worth. Not finite unless all the numbers are.
  std::int32_t sum = 0;  ///< Of the steps.
};

/// Rounds to steps from -127 to 127.
Quantised quantise(std::span<const float> x, Side side, Arithmetic arithmetic, float* words);

/// The first panel's bfloat16 weights as floats. Valid until this thread's next call.
const float* widened(const Panels& panels, std::size_t panel);

}  // namespace kgprobe
