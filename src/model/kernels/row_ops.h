#pragma once

#include <cmath>
#include <limits>
#include <span>

#include "model/kernels/activation.h"
#include "model/kernels/rows.h"

// Vectorised operations on rows. Spans of one call have the same length.
namespace kgprobe {

float dot_product(std::span<const float> x, const float* other);

void rms_norm_row(std::span<const float> x, const float* gain, float epsilon, float* out);
void layer_norm_row(std::span<const float> x, const float* gain, const float* bias, float epsilon,
                    float* out);

/// out = (x - centre) * factors.
void rescale_row(std::span<const float> x, const float* centre, const float* factors, float* out);

/// out = activation(x). If x is twice as wide, its second half multiplies that of its first.
void activate_rows(Rows x, Activation activation, Rows out);

/// x = cap * tanh(x / cap).
void soft_cap_row(std::span<float> x, float cap);

/// Turns each pair (x[i], x[i + half]) and scales it. `angles` holds the cosines, then the sines.
void rotate_row(std::span<float> x, const float* angles, float factor);

struct SoftmaxRow {
  std::span<float> x;
  const float* offsets = nullptr;  ///< May be null.
};

/// x = softmax(x + offsets) for each. They may differ in length.
void softmax_rows(std::span<const SoftmaxRow> rows);

/// The log of a sum of exponentials, taken in pieces.
struct LogSumExp {
  float largest = std::numeric_limits<float>::lowest();
  double sum = 0;  ///< Of exp(x - largest).

  void add(std::span<const float> x);
  double value() const { return largest + std::log(sum); }
};

}  // namespace kgprobe
